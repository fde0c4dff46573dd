# GoogleTest's own samples as a suite of ctest's, for bench/real_suites.py. The last two have a main.
cmake_minimum_required(VERSION 3.19)
project(samples CXX)
enable_testing()
find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources sample[1-8].cc sample[1-8]_unittest.cc)
add_executable(samples ${sources})
target_link_libraries(samples GTest::gtest_main)
gtest_discover_tests(samples NO_PRETTY_VALUES)
