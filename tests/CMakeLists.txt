# One executable for each folder of C++ tests.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder ${folders})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
    continue()
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${folder}_tests PRIVATE ironsand ironsand_internal GTest::gmock
                        GTest::gtest_main)
  # Optimising the tests' own code takes longer than running it.
  target_compile_options(${folder}_tests PRIVATE -O0)
  ironsand_warnings(${folder}_tests)
  ironsand_unity(${folder}_tests)
  add_test(NAME ${folder} COMMAND ${folder}_tests --gtest_brief=1)
  set_tests_properties(${folder} PROPERTIES TIMEOUT 600
                       ENVIRONMENT IRONSAND_CACHE=${PROJECT_BINARY_DIR}/kernel-cache)
endforeach()
