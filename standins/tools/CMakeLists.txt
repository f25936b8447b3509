# One program is all the commands. The install tree has a short script for each, which names it.
add_executable(ironsand_tools main.cpp)
target_link_libraries(ironsand_tools PRIVATE ironsand ironsand_internal)
set_target_properties(ironsand_tools PROPERTIES OUTPUT_NAME ironsand-tools
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/standins/bin
                      INSTALL_RPATH "$ORIGIN/../../lib")
ironsand_warnings(ironsand_tools)
add_dependencies(ironsand_standins ironsand_tools)

install(TARGETS ironsand_tools RUNTIME DESTINATION ${root}standins/bin)
install(PROGRAMS xrt-smi DESTINATION ${root}standins/xrt/bin)
