# Installs this build, and builds and runs an example against the installation alone. A wheel's
# copy of the library is tried from Python instead.
if(NOT IRONSAND_PYTHON)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
  if(IRONSAND_SANITIZERS)
    set(flags -fsanitize=${IRONSAND_SANITIZERS})
  endif()
  add_test(NAME install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
  add_test(NAME find_package
           COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/client
                   ${CMAKE_CURRENT_BINARY_DIR}/client --build-generator ${CMAKE_GENERATOR}
                   --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_FLAGS=${flags}
                   -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                   --test-command client)
  set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
  set_tests_properties(find_package PROPERTIES FIXTURES_REQUIRED installed
                       ENVIRONMENT IRONSAND_CACHE=${PROJECT_BINARY_DIR}/kernel-cache)
endif()
