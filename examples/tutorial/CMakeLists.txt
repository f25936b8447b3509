cmake_minimum_required(VERSION 3.22)
project(tutorial CXX)

find_package(ironsand REQUIRED)
add_executable(tutorial tutorial.cpp)
target_link_libraries(tutorial PRIVATE ironsand::ironsand)
