if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Finds a fmt or Highway outside the system's folders. auditwheel copies them, and drops this path.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

find_program(IRONSAND_CCACHE ccache)
if(IRONSAND_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER AND NOT DEFINED ENV{CI})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${IRONSAND_CCACHE})
endif()

# A fused multiply-add that the source did not ask for would make results depend on the target.
add_compile_options(-ffp-contract=off -fno-semantic-interposition)
# The library's own lines reach messages and design files, which must not name this machine's folders.
add_compile_options("-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=ironsand/"
                    "-fmacro-prefix-map=${PROJECT_BINARY_DIR}/=ironsand/build/")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC collects its garbage too eagerly for units this large. This takes a twelfth off the time.
  add_compile_options(--param=ggc-min-heapsize=1000000)
endif()
if(IRONSAND_SANITIZERS)
  add_compile_options(-fsanitize=${IRONSAND_SANITIZERS} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${IRONSAND_SANITIZERS})
  # GCC defines these itself.
  foreach(kind ADDRESS THREAD)
    string(TOLOWER ${kind} name)
    if(CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND IRONSAND_SANITIZERS MATCHES ${name})
      add_compile_definitions(__SANITIZE_${kind}__)
    endif()
  endforeach()
endif()

function(ironsand_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                         $<$<BOOL:${IRONSAND_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC 12 reports these inside std::string, std::optional and std::variant.
    target_compile_options(${target} PRIVATE -Wno-restrict -Wno-maybe-uninitialized
                           -Wno-subobject-linkage)
  else()
    # Clang reports this inside GCC 12's std::stable_sort.
    target_compile_options(${target} PRIVATE -Wno-deprecated-declarations)
  endif()
endfunction()

# Limits what a shared library exports to what the linker's version `script` names.
function(ironsand_exports target script)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

# Compiles the sources of each folder as one unit, or as a few if there are many. Most of the time
# goes into headers, so this is several times faster, at the price that file-local names must differ
# within a folder.
function(ironsand_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  # Highway includes such a file again for each instruction set, so it must be a unit of its own.
  list(FILTER sources EXCLUDE REGEX "_simd\\.cpp$")
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    list(APPEND seen_in_${folder} ${source})
    list(LENGTH seen_in_${folder} count)
    math(EXPR batch "(${count} - 1) / 16")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}_${batch})
  endforeach()
endfunction()

# Precompiled headers save a fifth of the time of a first build, but ccache cannot keep what is
# built with them.
if(IRONSAND_SANITIZERS OR NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(IRONSAND_PRECOMPILES ON)
endif()

# Compiles the common headers once for all the targets of a `group`, which must have the same flags.
function(ironsand_precompile target group)
  if(NOT IRONSAND_PRECOMPILES)
    return()
  endif()
  get_property(first GLOBAL PROPERTY ironsand_first_of_${group})
  if(first)
    target_precompile_headers(${target} REUSE_FROM ${first})
    return()
  endif()
  set_property(GLOBAL PROPERTY ironsand_first_of_${group} ${target})
  target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <deque> <filesystem> <fstream>
                            <functional> <map> <memory> <mutex> <numeric> <optional> <ranges> <set>
                            <span> <string> <thread> <unordered_map> <variant> <vector>
                            <fmt/format.h> <fmt/ranges.h> ${ARGN})
endfunction()
