cmake_minimum_required(VERSION 3.19)
project(ledger C)
enable_testing()
find_package(Threads REQUIRED)

include_directories(include)
add_compile_definitions(FEE_PERMILLE=15)

add_library(checksum SHARED src/checksum.c)
file(GLOB currencies CONFIGURE_DEPENDS src/currencies/*.c)
add_library(ledger OBJECT src/money.c src/date.c src/book.c src/rates.c src/audit.c ${currencies})
target_link_libraries(ledger PUBLIC checksum Threads::Threads)

add_executable(total src/total.c)
target_link_libraries(total ledger)

foreach(suite values books)
  add_executable(test_${suite} tests/${suite}.c)
  target_link_libraries(test_${suite} ledger)
  target_compile_definitions(test_${suite} PRIVATE TOTAL="$<TARGET_FILE:total>")
  file(STRINGS tests/${suite}.c tests REGEX "^TEST")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tests/${suite}.c)
  list(TRANSFORM tests REPLACE "TEST.([a-z_]+).*" "\\1")
  foreach(test ${tests})
    string(REPLACE "_" " " words ${test})
    add_test(NAME "${suite}/${words} (C)" COMMAND test_${suite} ${test}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endforeach()
endforeach()
