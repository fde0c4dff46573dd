// Runs a function one instruction at a time, and prints each distinct raw profile that a signal
// handler would write on the way, after the number of its instruction. Build it without
// instrumentation.

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint64_t __llvm_profile_get_size_for_buffer(void);
int __llvm_profile_write_buffer(char *);

static uint64_t size, instructions;
static char *now, *before;

static void print_if_changed(int signal) {
  if (__llvm_profile_write_buffer(now))
    abort();
  instructions++;
  if (memcmp(now, before, size)) {
    fwrite(&instructions, sizeof instructions, 1, stdout);
    fwrite(now, size, 1, stdout);
    memcpy(before, now, size);
  }
}

__attribute__((naked)) static void flip_trap_flag(void) {
  __asm__("pushfq; xorq $0x100, (%rsp); popfq; ret");
}

void step_through(void (*work)(void)) {
  size = __llvm_profile_get_size_for_buffer();
  now = calloc(size, 1), before = calloc(size, 1);
  fwrite(&size, sizeof size, 1, stdout);
  sigaction(SIGTRAP, &(struct sigaction){.sa_handler = print_if_changed}, NULL);
  flip_trap_flag();
  work();
  flip_trap_flag();
  fflush(stdout);
}
