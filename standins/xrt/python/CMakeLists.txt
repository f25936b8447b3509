# A domain of its own keeps the exceptions of `ironsand._core` out, since XRT raises RuntimeError.
nanobind_add_module(pyxrt NB_DOMAIN pyxrt NB_SUPPRESS_WARNINGS pyxrt.cpp)
target_include_directories(pyxrt PRIVATE ..)
target_link_libraries(pyxrt PRIVATE xrt_coreutil)
set_target_properties(pyxrt PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
ironsand_exports(pyxrt ${PROJECT_SOURCE_DIR}/python/exports.map)
ironsand_warnings(pyxrt)
install(TARGETS pyxrt LIBRARY DESTINATION ironsand/standins/xrt/python)
add_dependencies(_core pyxrt)
