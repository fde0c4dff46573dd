cmake_minimum_required(VERSION 3.21)
project(primes C)

find_package(InstrLower REQUIRED)
find_package(Threads REQUIRED)

add_library(primes primes.c)
add_executable(count-primes main.c)
target_link_libraries(count-primes PRIVATE primes Threads::Threads)

enable_testing()
add_test(NAME below-100000 COMMAND count-primes 100000)
set_tests_properties(below-100000 PROPERTIES PASS_REGULAR_EXPRESSION "^9592\n")

option(TRAIN "Build to record a profile for PGO, and not coverage")
set(PROFILE "" CACHE FILEPATH "Optimise with this profile, and count nothing")

foreach(target primes count-primes)
  if(PROFILE)
    instrlower_use_profile(${target} "${PROFILE}")
  elseif(TRAIN)
    instrlower_instrument(${target} PGO THREADS)
  else()
    instrlower_instrument(${target} COVERAGE THREADS)
  endif()
endforeach()

if(NOT PROFILE AND NOT TRAIN)
  instrlower_coverage_report(coverage TARGETS primes count-primes COMMAND ${CMAKE_CTEST_COMMAND})
endif()
