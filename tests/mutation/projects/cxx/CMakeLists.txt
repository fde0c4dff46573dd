cmake_minimum_required(VERSION 3.19)
project(calc CXX)
enable_testing()
find_package(GTest REQUIRED)
include(GoogleTest)

set(CMAKE_CXX_STANDARD 17)
include_directories(include)
add_compile_definitions(MAX_DEPTH=4)

add_library(lexer SHARED src/lexer.cpp)
file(GLOB functions CONFIGURE_DEPENDS src/functions/*.cpp)
add_library(calc OBJECT src/parser.cpp src/registry.cpp src/series.cpp src/units.cpp ${functions})
target_link_libraries(calc PUBLIC lexer Threads::Threads)

add_executable(evaluate src/evaluate.cpp)
target_link_libraries(evaluate calc)

add_executable(tests tests/tests.cpp)
target_link_libraries(tests calc GTest::gtest_main)
target_compile_definitions(tests PRIVATE EVALUATE="$<TARGET_FILE:evaluate>")
gtest_discover_tests(tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} NO_PRETTY_VALUES DISCOVERY_TIMEOUT 20)
