find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
add_compile_options("-fmacro-prefix-map=${NB_DIR}/=nanobind/")

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE ironsand ironsand_internal)
target_compile_definitions(_core PRIVATE IRONSAND_VERSION="${PROJECT_VERSION}")
# See bindings/thread_exit.cpp.
target_link_options(_core PRIVATE LINKER:--wrap=PyObject_Vectorcall)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
ironsand_exports(_core ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
ironsand_warnings(_core)
ironsand_unity(_core)
add_dependencies(_core ironsand_standins)

nanobind_add_stub(_core_stub MODULE _core OUTPUT _core.pyi INCLUDE_PRIVATE
                  PYTHON_PATH $<TARGET_FILE_DIR:_core> DEPENDS _core)

install(TARGETS _core LIBRARY DESTINATION ironsand)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_core.pyi DESTINATION ironsand)
install(DIRECTORY ironsand DESTINATION . PATTERN __pycache__ EXCLUDE PATTERN _core.pyi EXCLUDE)
install(FILES ironsand.pth DESTINATION .)
add_subdirectory(${PROJECT_SOURCE_DIR}/standins/xrt/python pyxrt)
