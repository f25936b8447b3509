# What the library's own sources, the bindings and the tests build against.
add_library(ironsand_internal INTERFACE)
target_include_directories(ironsand_internal INTERFACE ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ironsand_internal INTERFACE fmt::fmt
                      nlohmann_json::nlohmann_json hwy::hwy xxhash_headers Threads::Threads ${CMAKE_DL_LIBS})

add_library(ironsand SHARED)
add_library(ironsand::ironsand ALIAS ironsand)
target_include_directories(ironsand PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(ironsand PUBLIC cxx_std_20)
target_link_libraries(ironsand PRIVATE $<BUILD_INTERFACE:ironsand_internal>)
target_link_options(ironsand PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(ironsand PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                      INSTALL_RPATH "$ORIGIN")
# The build tree has the shape of an installation.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

# The kernel API alone, for a kernel's own unit tests.
add_library(ironsand_aie_api INTERFACE)
add_library(ironsand::aie_api ALIAS ironsand_aie_api)
set_target_properties(ironsand_aie_api PROPERTIES EXPORT_NAME aie_api)
target_compile_features(ironsand_aie_api INTERFACE cxx_std_20)
target_compile_options(ironsand_aie_api INTERFACE -ffp-contract=off -fno-strict-aliasing
                       -fsigned-char -Wno-psabi)
# At -O0, Clang's quick instruction selector loses a bfloat16 that lives across a branch.
target_compile_options(ironsand_aie_api INTERFACE
                       "$<$<CXX_COMPILER_ID:Clang>:SHELL:-mllvm -fast-isel=0>")
set(kernel_include_dirs include include/aie_api/toolchain include/aie_api/toolchain/aie_kernels)
foreach(folder ${kernel_include_dirs})
  target_include_directories(ironsand_aie_api INTERFACE
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}>)
endforeach()
set(kernel_include_dirs ${kernel_include_dirs} PARENT_SCOPE)

# A layer includes only the layers before it; tests/python/test_layers.py holds them to that.
set(layers os core device design compile kernels mlir machine timing runtime report debug
           bundle toolchain algorithms ops graph lm)
if(IRONSAND_PRECOMPILES)
  # An empty library owns the precompiled headers, so that no layer waits for another.
  file(CONFIGURE OUTPUT empty.cpp CONTENT "\n")
  add_library(library_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  target_link_libraries(library_headers PRIVATE ironsand_internal)
  ironsand_precompile(library_headers layers <design/ir.hpp>)
endif()
foreach(layer ${layers})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_library(ironsand_${layer} OBJECT ${sources})
  target_link_libraries(ironsand_${layer} PRIVATE ironsand_internal)
  target_compile_definitions(ironsand_${layer} PRIVATE IRONSAND_VERSION="${PROJECT_VERSION}")
  ironsand_warnings(ironsand_${layer})
  ironsand_unity(ironsand_${layer})
  ironsand_precompile(ironsand_${layer} layers)
  # These mostly run before a call, not during one, and -O1 builds them in two thirds of the time.
  if(layer MATCHES "^(device|design|compile|algorithms|lm|mlir|report|bundle|toolchain)$")
    target_compile_options(ironsand_${layer} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  target_sources(ironsand PRIVATE $<TARGET_OBJECTS:ironsand_${layer}>)
  list(APPEND objects $<TARGET_OBJECTS:ironsand_${layer}>)
  if(layer STREQUAL IRONSAND_LAST_LAYER)
    break()
  endif()
endforeach()

# The loops over lanes and clocks have no fixed length, and -O2 alone leaves those scalar.
target_compile_options(ironsand_machine PRIVATE -ftree-vectorize)

ironsand_embed(ironsand_kernels twin_files.inc ${CMAKE_CURRENT_SOURCE_DIR}/kernels/operators twins/*)
if(TARGET ironsand_bundle)
  ironsand_embed(ironsand_bundle shipped_files.inc ${CMAKE_CURRENT_SOURCE_DIR}/bundle/shipped *)
endif()
if(TARGET ironsand_report)
  file(GLOB page_files CONFIGURE_DEPENDS report/page/*)
  set(page_source ${CMAKE_CURRENT_BINARY_DIR}/report_page.cpp)
  add_custom_command(OUTPUT ${page_source} DEPENDS ${page_files} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DOUTPUT=${page_source}
                             -P ${CMAKE_CURRENT_SOURCE_DIR}/report/page/embed.cmake)
  target_sources(ironsand PRIVATE ${page_source})
endif()

# The version script sets the public symbols apart from the internal ones, and hides all others.
find_program(IRONSAND_CXXFILT NAMES c++filt llvm-cxxfilt REQUIRED)
file(GENERATE OUTPUT objects$<CONFIG>.txt CONTENT "$<JOIN:${objects},\n>\n")
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports$<CONFIG>.map)
add_custom_command(OUTPUT ${exports} DEPENDS ${objects} ${PROJECT_SOURCE_DIR}/cmake/exports.cmake
                   COMMAND ${CMAKE_COMMAND} -DHEADERS=${PROJECT_SOURCE_DIR}/include/ironsand
                           -DOBJECTS=objects$<CONFIG>.txt -DOUTPUT=${exports} -DNM=${CMAKE_NM}
                           -DCXXFILT=${IRONSAND_CXXFILT} -P ${PROJECT_SOURCE_DIR}/cmake/exports.cmake
                   VERBATIM)
target_sources(ironsand PRIVATE ${exports})
ironsand_exports(ironsand ${exports})
