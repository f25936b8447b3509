# The package `XRT`, with the variables and targets that XRT's own gives.
get_filename_component(XRT_ROOT "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(XRT_CMAKE_DIR "${CMAKE_CURRENT_LIST_DIR}")
set(XRT_INCLUDE_DIRS "${XRT_ROOT}/include")
set(XRT_LINK_DIRS "${XRT_ROOT}/lib")
set(XRT_COREUTIL_LIBRARIES XRT::xrt_coreutil)
set(XRT_CORE_LIBRARIES XRT::xrt_core XRT::xrt_coreutil)

foreach(library xrt_coreutil xrt_core)
  if(NOT TARGET XRT::${library})
    # CMake refuses SHARED before `project()`, which is where some projects look for XRT.
    add_library(XRT::${library} UNKNOWN IMPORTED)
    set_target_properties(XRT::${library} PROPERTIES
                          IMPORTED_LOCATION "${XRT_LINK_DIRS}/libxrt_coreutil.so"
                          INTERFACE_INCLUDE_DIRECTORIES "${XRT_INCLUDE_DIRS}")
  endif()
endforeach()
