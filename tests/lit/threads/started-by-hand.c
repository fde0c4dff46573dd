// A program that defines __llvm_profile_runtime starts the runtime itself, or not at all.

// RUN: %build_three_ways %s

// RUN: %like_llvm -- never
// RUN: %like_llvm env=107 -- initialize
// RUN: %like_llvm env=107 -- initialize-file-and-register
// RUN: %like_llvm --patterns env/p.profraw -- initialize-file
// RUN: %like_llvm --patterns env/p%%c.profraw --status=-9 env=107 -- initialize-file kill
// RUN: %like_llvm chosen=107 -- name-first
// RUN: %like_llvm env=107 -- directory-mode

// LLVM's runtime drops what is counted after its write. Here that follows as a second profile.
// RUN: %check --modes plain,merged tick=108 -- %t.threads handler-first

#include "ticks.h"
#include <sys/stat.h>

int __llvm_profile_runtime;

void __llvm_profile_initialize(void), __llvm_profile_initialize_file(void);
void __llvm_profile_set_filename(const char *), __llvm_profile_set_dir_mode(unsigned);
int __llvm_profile_register_write_file_atexit(void);

int main(int argc, char **argv) {
  repeat(7, tick);
  SCENARIO("initialize") __llvm_profile_initialize();
  SCENARIO("handler-first") atexit(tick), __llvm_profile_initialize();
  SCENARIO("initialize-file") __llvm_profile_initialize_file();
  SCENARIO("initialize-file-and-register") {
    __llvm_profile_initialize_file();
    ENSURE(__llvm_profile_register_write_file_atexit() == 0);
  }
  SCENARIO("name-first") __llvm_profile_set_filename("chosen/p.profraw"), __llvm_profile_initialize();
  SCENARIO("directory-mode") {
    struct stat status;
    __llvm_profile_set_dir_mode(0700);
    __llvm_profile_initialize();
    ENSURE(stat("env", &status) == 0 && (status.st_mode & 0777) == 0700);
  }
  ticks(100);
  if (argc > 2)
    raise(SIGKILL);
}
