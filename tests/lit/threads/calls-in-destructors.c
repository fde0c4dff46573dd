// A destructor finds all the counts, although the profile has been written. What it counts is saved
// once, whatever it calls.

// RUN: %build_three_ways %s
// DEFINE: %{ordinary} = %like_llvm --patterns env/p.profraw,env/p%%m.profraw
// RUN: %{ordinary} env=100 buffer=100 -- late buffer
// RUN: %{ordinary} env=100 buffer=100 -- early buffer
// RUN: %{ordinary} env=100 named=107 -- late tick name write
// RUN: %{ordinary} env=100 named=107 -- early tick name write
// RUN: %{ordinary} env=207 -- late tick write
// RUN: %{ordinary} env=100 named=7 -- late tick reset tick name dump
// RUN: %{ordinary} env=100 -- late read

// LLVM's runtime drops the last ticks of each of these.
// RUN: rm -rf %t.cwd && mkdir %t.cwd && cd %t.cwd
// DEFINE: %{check} = %check --modes plain,merged
// RUN: %{check} tick=114 -- %t.threads late tick buffer tick
// RUN: %{check} tick=114 -- %t.threads early tick buffer tick
// RUN: %{check} tick=114 -- %t.share early tick buffer tick
// RUN: %{check} tick=214 -- %t.threads early tick write tick
// RUN: %{check} tick=214 -- %t.share late tick write tick
// RUN: %{check} tick=107 -- %t.threads late tick reset tick
// RUN: %{check} tick=107 -- %t.share early tick reset tick buffer

#include "ticks.h"
#include <stdint.h>
#include <sys/stat.h>

int __llvm_profile_write_file(void), __llvm_profile_dump(void), __llvm_profile_write_buffer(char *);
void __llvm_profile_reset_counters(void), __llvm_profile_set_filename(const char *);
uint64_t *__llvm_profile_begin_counters(void), *__llvm_profile_end_counters(void);
uint64_t __llvm_profile_get_size_for_buffer(void);

static char **arguments;

UNCOUNTED static void take_steps(void) {
  for (char **argv = arguments + 1; argv[1]; argv++) {
    SCENARIO("tick") repeat(7, tick);
    SCENARIO("name") mkdir("named", 0777), __llvm_profile_set_filename("named/p.profraw");
    SCENARIO("write") ENSURE(__llvm_profile_write_file() == 0);
    SCENARIO("dump") ENSURE(__llvm_profile_dump() == 0);
    SCENARIO("reset") __llvm_profile_reset_counters();
    SCENARIO("read") {
      uint64_t *counter = __llvm_profile_begin_counters();
      while (*counter != 100)
        ENSURE(++counter < __llvm_profile_end_counters());
    }
    SCENARIO("buffer") {
      uint64_t size = __llvm_profile_get_size_for_buffer();
      char *buffer = malloc(size);
      ENSURE(__llvm_profile_write_buffer(buffer) == 0);
      mkdir("buffer", 0777);
      ENSURE(write(creat("buffer/p.profraw", 0666), buffer, size) == size);
    }
  }
}

// A constructor's exit handler runs when the destructors of static objects do.
UNCOUNTED __attribute__((constructor)) static void early(int argc, char **argv) {
  arguments = argv;
  SCENARIO("early") atexit(take_steps);
}

UNCOUNTED __attribute__((destructor)) static void late(void) {
  char **argv = arguments;
  SCENARIO("late") take_steps();
}

int main(void) { ticks(100); }
