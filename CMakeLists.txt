# Builds instrlower with cargo, for the clang release that is this build's compiler.
cmake_minimum_required(VERSION 3.21...3.31)

file(STRINGS Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(InstrLower VERSION ${version} LANGUAGES NONE
        DESCRIPTION "Fast, exact coverage and PGO counters for clang and rustc")

# As part of a C++-only project, enabling C would bring in some other compiler.
if(NOT CMAKE_C_COMPILER_LOADED AND NOT CMAKE_CXX_COMPILER_LOADED)
  enable_language(C)
endif()

include(cmake/InstrLower.cmake)
include(cmake/BuildWithCargo.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/InstallAndPackage.cmake)
endif()
