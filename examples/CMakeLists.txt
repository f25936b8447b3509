# Each example checks itself, so each is also a test.
file(GLOB sources CONFIGURE_DEPENDS cpp/*.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name} PRIVATE ironsand::ironsand)
  target_compile_options(example_${name} PRIVATE -O0)
  ironsand_warnings(example_${name})
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES
                       ENVIRONMENT "IRONSAND_CACHE=${PROJECT_BINARY_DIR}/kernel-cache;IRONSAND_STRICT=1")
endforeach()
