# ctest reads this under `instrlower cov --per-test`. It gives each test its name in INSTRLOWER_TEST,
# and adds the test to the roster, whose format is in roster.rs.

# A ctest that is part of a test leaves that test's name alone.
if(COMMAND _instrlower_announce OR NOT "$ENV{INSTRLOWER_TEST}" STREQUAL ""
   OR CMAKE_VERSION VERSION_LESS 3.18)
  return()
endif()
cmake_policy(VERSION 3.18...3.31)

function(_instrlower_announce word name detail)
  string(HEX "${name}" name)
  string(HEX "${detail}" detail)
  file(APPEND "$ENV{INSTRLOWER_PER_TEST}/roster/tests" "${word} ${name} ${detail}\n")
endfunction()

# CMake keeps the command that this replaces as _add_test.
function(add_test)
  # ${ARGV} would drop empty arguments, and split others at semicolons.
  set(arguments "")
  set(gtest_filter "")
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE ${last})
    string(APPEND arguments " \"\${ARGV${index}}\"")
    if("${ARGV${index}}" MATCHES "^--gtest_filter=(.*)")
      set(gtest_filter "${CMAKE_MATCH_1}")
    endif()
  endforeach()
  cmake_language(EVAL CODE "_add_test(${arguments})")

  # ctest adds each ENVIRONMENT to the earlier ones, so this and the project's own both hold.
  string(REPLACE ";" "\\;" name "${ARGV0}")
  _set_tests_properties("${ARGV0}" PROPERTIES ENVIRONMENT "INSTRLOWER_TEST=${name}")
  _instrlower_announce(ctest "${ARGV0}" "${gtest_filter}")
endfunction()

# It also notes which tests need which. CMake generates a call for one test at a time.
function(set_tests_properties)
  set(arguments "")
  set(property "")
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE ${last})
    string(APPEND arguments " \"\${ARGV${index}}\"")
    if(property MATCHES "^(FIXTURES_SETUP|FIXTURES_REQUIRED|DEPENDS)$")
      foreach(item IN LISTS ARGV${index})
        if(property STREQUAL "FIXTURES_SETUP")
          _instrlower_announce(provides "${ARGV0}" "FIXTURE ${item}")
        elseif(property STREQUAL "FIXTURES_REQUIRED")
          _instrlower_announce(needs "${ARGV0}" "FIXTURE ${item}")
        else()
          _instrlower_announce(needs "${ARGV0}" "DEPENDS ${item}")
        endif()
      endforeach()
    endif()
    set(property "${ARGV${index}}")
  endforeach()
  cmake_language(EVAL CODE "_set_tests_properties(${arguments})")
endfunction()
