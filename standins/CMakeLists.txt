# What takes the place of AMD's toolchain and runtime. Each folder adds its targets to this one.
add_custom_target(ironsand_standins ALL)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
