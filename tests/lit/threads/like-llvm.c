// One test for each row of the manual's table of the profile runtime's functions, beside calls.c and
// started-by-hand.c.

// RUN: %build_three_ways %s
// DEFINE: %{merged} = --patterns env/p%%m.profraw
// DEFINE: %{pool} = --patterns env/p%%m%%c.profraw
// DEFINE: %{both_merged} = --patterns env/p%%m.profraw,env/p%%m%%c.profraw

// What has been written or dumped is safe from a reset.
// RUN: %like_llvm %{both_merged} env=107 -- dump-and-reset
// RUN: %like_llvm %{both_merged} --runs 2 env=214 -- write-and-reset
// RUN: %like_llvm %{merged} env=100 -- dump-and-go-on
// RUN: %like_llvm %{pool} env=107 -- dump-and-go-on

// RUN: %like_llvm --patterns env/p.profraw -- set-dumped
// RUN: %like_llvm %{pool} env=100 -- set-dumped

// A constructor's name outranks the environment's, and its file is emptied as the first one is.
// RUN: %like_llvm --runs 2 chosen=107 -- early-name chosen/p.profraw
// RUN: %like_llvm --status=-9 chosen=107 -- early-name chosen/p%%c.profraw kill
// RUN: %like_llvm --runs 2 --patterns env/p%%c.profraw env=107 -- early-name env/p.profraw

// RUN: %like_llvm --patterns env/p.profraw,env/p%%c.profraw,env/%%h%%m%%c env=100 -- get-names

// RUN: %like_llvm --patterns env/p.profraw second=107 -- initialize-again second/p.profraw
// RUN: %like_llvm %{pool} --warning "threads were counting" env=100 second=7 -- initialize-again second/p.profraw
// RUN: %like_llvm %{pool} env=107 -- initialize-again env/p%%m%%c.profraw

// RUN: %like_llvm --patterns env/p.profraw --runs 2 given=214 -- file-object
// RUN: %like_llvm %{pool} --runs 2 --warning "only at exit" env=200 given=14 -- file-object
// RUN: %like_llvm %{pool} --warning "only at exit" env=100 given=10 -- file-object fork
// RUN: %like_llvm %{pool} env=107 -- file-object-refused

// RUN: %like_llvm --patterns env/p.profraw env=107 -- read-counters
// RUN: %like_llvm --patterns env/p.profraw env=207 -- merge-buffer
// RUN: %like_llvm env=100 -- describe

// By hand, continuous mode only stops the writing.
// RUN: %like_llvm --patterns env/p.profraw -- enable-continuous

#include "ticks.h"
#include <stdint.h>
#include <sys/stat.h>

int __llvm_profile_write_file(void), __llvm_profile_dump(void), __llvm_profile_write_buffer(char *);
int __llvm_profile_set_file_object(FILE *, int), __llvm_profile_is_continuous_mode_enabled(void);
int __llvm_profile_check_compatibility(const char *, uint64_t);
int __llvm_profile_merge_from_buffer(const char *, uint64_t);
void __llvm_profile_reset_counters(void), __llvm_profile_set_filename(const char *);
void __llvm_profile_initialize_file(void), __llvm_profile_set_dumped(void);
void __llvm_profile_set_page_size(unsigned), __llvm_profile_enable_continuous_mode(void);
const char *__llvm_profile_get_filename(void), *__llvm_profile_get_path_prefix(void);
uint64_t *__llvm_profile_begin_counters(void), *__llvm_profile_end_counters(void);
uint64_t __llvm_profile_get_size_for_buffer(void);
uint64_t __llvm_profile_get_magic(void), __llvm_profile_get_version(void);

UNCOUNTED __attribute__((constructor)) static void early(int argc, char **argv) {
  SCENARIO("early-name") {
    // Under %c, LLVM's runtime copies these into its file.
    for (int i = 0; i < 7; i++)
      tick();
    __llvm_profile_set_filename(argv[2]);
  }
}

static int counters_at(uint64_t count) {
  int found = 0;
  for (uint64_t *counter = __llvm_profile_begin_counters(); counter < __llvm_profile_end_counters();)
    found += *counter++ == count;
  return found;
}

UNCOUNTED int main(int argc, char **argv) {
  SCENARIO("dump-and-reset") __llvm_profile_reset_counters();
  ticks(100);
  SCENARIO("dump-and-reset") {
    __llvm_profile_dump(), __llvm_profile_reset_counters();
    ticks(7);
    __llvm_profile_dump();
  }
  SCENARIO("write-and-reset") __llvm_profile_write_file(), __llvm_profile_reset_counters(), ticks(7);
  SCENARIO("dump-and-go-on") __llvm_profile_dump(), ticks(7);
  SCENARIO("set-dumped") __llvm_profile_set_dumped();
  SCENARIO("early-name") if (argc > 3) raise(SIGKILL);
  SCENARIO("get-names") printf("%s %s\n", __llvm_profile_get_filename(), __llvm_profile_get_path_prefix());
  SCENARIO("initialize-again") {
    mkdir("second", 0777);
    setenv("LLVM_PROFILE_FILE", argv[2], 1);
    __llvm_profile_initialize_file();
    ticks(7);
  }
  SCENARIO("file-object") {
    mkdir("given", 0777);
    FILE *file = fdopen(open("given/p.profraw", O_RDWR | O_CREAT, 0666), "r+b");
    ENSURE(__llvm_profile_set_file_object(file, 1) == 0);
    ticks(7);
    if (argc > 2) {
      pid_t child = fork();
      child ? wait_for(child) : repeat(3, tick);
    }
  }
  SCENARIO("file-object-refused") ENSURE(__llvm_profile_set_file_object(tmpfile(), 0) == 1), ticks(7);
  SCENARIO("read-counters") ENSURE(counters_at(100) == 1), ticks(7), ENSURE(counters_at(107) == 1);
  SCENARIO("merge-buffer") {
    uint64_t size = __llvm_profile_get_size_for_buffer();
    char *buffer = malloc(size);
    ENSURE(__llvm_profile_write_buffer(buffer) == 0);
    ticks(7);
    ENSURE(__llvm_profile_check_compatibility(buffer, size) == 0);
    ENSURE(__llvm_profile_merge_from_buffer(buffer, size) == 0);
  }
  SCENARIO("describe") {
    printf("%lx %lx %d\n", __llvm_profile_get_magic(), __llvm_profile_get_version(),
           __llvm_profile_is_continuous_mode_enabled());
  }
  SCENARIO("enable-continuous") __llvm_profile_set_page_size(getpagesize()), __llvm_profile_enable_continuous_mode();
}
