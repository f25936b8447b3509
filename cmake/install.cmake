include(CMakePackageConfigHelpers)

# The library finds the kernel headers at ../include, so `lib` is not left to GNUInstallDirs.
if(IRONSAND_PYTHON)
  set(root ironsand/)
else()
  set(root "")  # not ".", which the exported targets would count as a folder
endif()

install(TARGETS ironsand EXPORT ironsand-targets
        LIBRARY DESTINATION ${root}lib
        INCLUDES DESTINATION ${root}include)
list(TRANSFORM kernel_include_dirs PREPEND "${root}")
install(TARGETS ironsand_aie_api EXPORT ironsand-targets INCLUDES DESTINATION ${kernel_include_dirs})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ DESTINATION ${root}include)
install(EXPORT ironsand-targets NAMESPACE ironsand:: FILE ironsand-config.cmake
        DESTINATION ${root}lib/cmake/ironsand)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/ironsand-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/ironsand-config-version.cmake
        DESTINATION ${root}lib/cmake/ironsand)
