# A program, a static library and a shared one. Each test adds its own calls in calls.cmake.
cmake_minimum_required(VERSION 3.21)
project(user C CXX)
find_package(InstrLower REQUIRED)

add_library(archive STATIC archive.c)
add_library(user::archive ALIAS archive)
add_library(shared SHARED shared.cpp)
add_executable(app main.c)
target_link_libraries(app archive shared)

include(calls.cmake)
