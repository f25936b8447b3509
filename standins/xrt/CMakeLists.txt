# XRT's headers and library, `pyxrt`, and upstream's helpers for hosts, each laid out as theirs are.
set(xrt_root ${root}standins/xrt)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)

# XRT has moved its headers twice, and hosts use all the paths.
function(forward_header path target)
  file(CONFIGURE OUTPUT ${generated}/include/${path} CONTENT "#include \"${target}\"\n")
endfunction()
foreach(name bo device hw_context uuid)
  forward_header(xrt/experimental/xrt_${name}.h ../xrt_${name}.h)
endforeach()
foreach(name bo device elf exception ext hw_context ini kernel module queue system uuid version
             xclbin)
  forward_header(experimental/xrt_${name}.h ../xrt/experimental/xrt_${name}.h)
endforeach()
# These declare classes for Versal and Alveo. An NPU's host may include them, and uses none.
foreach(name aie graph ip)
  forward_header(xrt/xrt_${name}.h xrt_kernel.h)
  forward_header(xrt/experimental/xrt_${name}.h ../xrt_kernel.h)
  forward_header(experimental/xrt_${name}.h ../xrt/xrt_kernel.h)
endforeach()
forward_header(xrt/deprecated/xrt.h ../xrt_bo.h)
forward_header(xrt.h xrt/xrt_bo.h)
forward_header(ert.h xrt/detail/ert.h)
forward_header(xrt_mem.h xrt/detail/xrt_mem.h)
install(DIRECTORY include ${generated}/include DESTINATION ${xrt_root})

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(xrt_coreutil SHARED ${sources})
target_include_directories(xrt_coreutil PUBLIC include)
target_link_libraries(xrt_coreutil PRIVATE ironsand ironsand_internal)
target_compile_options(xrt_coreutil PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(xrt_coreutil PROPERTIES INSTALL_RPATH "$ORIGIN/../../../lib")
ironsand_exports(xrt_coreutil ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
ironsand_warnings(xrt_coreutil)
ironsand_unity(xrt_coreutil)
install(TARGETS xrt_coreutil LIBRARY DESTINATION ${xrt_root}/lib)

# Some link lines name the driver's library too. This is a linker script that stands for ours.
file(CONFIGURE OUTPUT ${generated}/libxrt_core.so CONTENT "INPUT(-lxrt_coreutil)\n")
write_basic_package_version_file(${generated}/xrt-config-version.cmake VERSION 2.26.0
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/libxrt_core.so DESTINATION ${xrt_root}/lib)
install(FILES package/xrt-config.cmake ${generated}/xrt-config-version.cmake
        DESTINATION ${xrt_root}/share/cmake/XRT)
install(FILES package/xrt.pc DESTINATION ${xrt_root}/lib/pkgconfig)
install(FILES package/setup.sh DESTINATION ${xrt_root})
add_dependencies(ironsand_standins xrt_coreutil)

# The rest is reached only through `ironsand env`, which comes with the Python package.
if(NOT IRONSAND_PYTHON)
  return()
endif()

ironsand_require(cxxopts jarro2783/cxxopts v3.2.1)
get_target_property(cxxopts_folders cxxopts::cxxopts INTERFACE_INCLUDE_DIRECTORIES)
string(REGEX REPLACE "\\$<BUILD_INTERFACE:([^>]*)>" "\\1" cxxopts_folders "${cxxopts_folders}")
find_file(CXXOPTS_HEADER cxxopts.hpp HINTS ${cxxopts_folders} REQUIRED)

add_library(test_utils STATIC test_lib/test_utils.cpp)
target_include_directories(test_utils PRIVATE include)
target_link_libraries(test_utils PRIVATE cxxopts::cxxopts)
# Nothing in it is hot, and optimising cxxopts's regular expressions takes three times as long.
target_compile_options(test_utils PRIVATE -O0)
ironsand_warnings(test_utils)
file(GLOB headers CONFIGURE_DEPENDS test_lib/*.h)
set(for_processor ${root}standins/runtime_lib/${CMAKE_SYSTEM_PROCESSOR}/test_lib)
install(TARGETS test_utils ARCHIVE DESTINATION ${for_processor}/lib)
install(FILES ${headers} ${CXXOPTS_HEADER} DESTINATION ${for_processor}/include)
install(FILES test_lib/test_utils.cpp DESTINATION ${for_processor}/src)
install(FILES ${headers} ${CXXOPTS_HEADER} test_lib/test_utils.cpp
        DESTINATION ${root}standins/runtime_lib/test_lib)
add_dependencies(ironsand_standins test_utils)
