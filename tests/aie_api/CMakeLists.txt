# The headers alone, as in a kernel's own unit test. The device is chosen when compiling, and each
# family of compilers has its own bfloat16, so the tests are built more than once.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)

function(aie_api_test name)
  add_executable(${name}_tests ${ARGN})
  target_link_libraries(${name}_tests PRIVATE ironsand::aie_api GTest::gtest_main)
  target_compile_options(${name}_tests PRIVATE -O0 -DAIE_API_EMULATE_BFLOAT16_MMUL_WITH_BFP16)
  ironsand_warnings(${name}_tests)
  ironsand_unity(${name}_tests)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1)
endfunction()

aie_api_test(aie_api ${sources})
aie_api_test(aie_api_npu1 device_test.cpp)
target_compile_definitions(aie_api_npu1_tests PRIVATE __AIE_ARCH__=20)

find_program(IRONSAND_KERNEL_CLANG NAMES clang++-19 clang++-20 clang++-21)
if(IRONSAND_KERNEL_CLANG AND NOT IRONSAND_SANITIZERS AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE includes)
  string(JOIN "" includes ${includes})
  file(CONFIGURE OUTPUT with_clang.cpp CONTENT "${includes}" @ONLY)
  add_custom_command(
    OUTPUT with_clang.o
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${IRONSAND_KERNEL_CLANG} -std=c++20 -fPIC -w
            "$<TARGET_PROPERTY:aie_api_tests,COMPILE_OPTIONS>" -O1
            "-I$<JOIN:$<TARGET_PROPERTY:aie_api_tests,INCLUDE_DIRECTORIES>,;-I>"
            -MD -MF with_clang.d -c with_clang.cpp -o with_clang.o
    DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/with_clang.cpp
    DEPFILE with_clang.d
    COMMAND_EXPAND_LISTS VERBATIM)
  aie_api_test(aie_api_clang with_clang.o)
  set_target_properties(aie_api_clang_tests PROPERTIES LINKER_LANGUAGE CXX)
endif()
