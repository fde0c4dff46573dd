# CMake reads this when it configures under `instrlower cov --per-test`. It has each CTestTestfile.cmake
# that is then written start by including ctest.cmake.

get_property(_instrlower_is_probe GLOBAL PROPERTY IN_TRY_COMPILE)
if(_instrlower_is_probe OR COMMAND _instrlower_hook_tests OR CMAKE_VERSION VERSION_LESS 3.19)
  return()
endif()

function(_instrlower_hook_tests directory)
  # The build directory must work without ours, so the test files include a file of its own.
  set(hook "${CMAKE_BINARY_DIR}/CMakeFiles/instrlower-tests.cmake")
  if(NOT EXISTS "${hook}")
    file(WRITE "${hook}" [[
if(DEFINED ENV{INSTRLOWER_PER_TEST})
  include("$ENV{INSTRLOWER_PER_TEST}/ctest.cmake" OPTIONAL)
endif()
]])
  endif()
  get_property(others DIRECTORY "${directory}" PROPERTY TEST_INCLUDE_FILES)
  set_property(DIRECTORY "${directory}" PROPERTY TEST_INCLUDE_FILES "${hook}" ${others})
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _instrlower_hook_tests("${child}")
  endforeach()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _instrlower_hook_tests "${CMAKE_SOURCE_DIR}")
