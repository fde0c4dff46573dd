// Runs a function one instruction at a time, and prints each distinct raw profile that a signal
// handler would write on the way, after its `position` and the value of `progress`.
// With KILL_AT=N in the environment, it dies of SIGKILL at its Nth own instruction instead.
// Build it without instrumentation.

#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

uint64_t __llvm_profile_get_size_for_buffer(void);
int __llvm_profile_write_buffer(char *);

// A program may keep a record here of how far it has got. A change of it makes a profile distinct.
volatile uint64_t progress;

// Only the executable's own instructions are the same in each run. How many the C library takes to
// copy memory depends on where the stack is.
static struct { uint64_t instructions, own_instructions; } position;

static void advance(ucontext_t *context) {
  extern char __executable_start[], etext[];
  char *next = (char *)context->uc_mcontext.gregs[REG_RIP];
  position.instructions++;
  position.own_instructions += __executable_start <= next && next < etext;
}

static uint64_t size, progress_before, fatal_instruction;
static char *now, *before;

static void print_if_changed(int signal, siginfo_t *info, void *context) {
  if (__llvm_profile_write_buffer(now))
    abort();
  advance(context);
  if (memcmp(now, before, size) || progress != progress_before) {
    progress_before = progress;
    fwrite(&position, sizeof position, 1, stdout);
    fwrite(&progress_before, sizeof progress_before, 1, stdout);
    fwrite(now, size, 1, stdout);
    memcpy(before, now, size);
  }
}

static void die_if_due(int signal, siginfo_t *info, void *context) {
  advance(context);
  if (position.own_instructions == fatal_instruction)
    raise(SIGKILL);
}

__attribute__((naked)) static void flip_trap_flag(void) {
  __asm__("pushfq; xorq $0x100, (%rsp); popfq; ret");
}

void step_through(void (*work)(void)) {
  size = __llvm_profile_get_size_for_buffer();
  now = calloc(size, 1), before = calloc(size, 1);
  fwrite(&size, sizeof size, 1, stdout);
  fatal_instruction = atol(getenv("KILL_AT") ?: "0");
  struct sigaction action = {.sa_flags = SA_SIGINFO};
  action.sa_sigaction = fatal_instruction ? die_if_due : print_if_changed;
  sigaction(SIGTRAP, &action, NULL);
  flip_trap_flag();
  work();
  flip_trap_flag();
  fflush(stdout);
}
