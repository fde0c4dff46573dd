// qemu has no seccomp.
// UNSUPPORTED: qemu

// RUN: %clang_tuned %frontend %s %runtime -o %t
// DEFINE: %{pool} = %check --modes pool

// The runtime makes only the system calls that the manual lists.
// RUN: %check --modes pool,store --runs 2 --files 4 tick=6000000 -- %t only-listed %S/../../../docs/runtime.md

// Whatever these answer, threads do not share a slab.
// RUN: %check tick=3000000 -- %t fail gettid 1
// RUN: %check tick=3000000 -- %t fail getpid 1
// RUN: %check tick=3000000 -- %t fail clock_gettime 22
// RUN: %check tick=3000000 -- %t fail rt_sigprocmask 1

// Without locks, each thread makes a file, which survives a kill and which nobody reuses.
// RUN: %{pool} --warning "no locks available; no count is lost" --status=-9 --runs 2 --files 9 \
// RUN:   tick=6000000 -- %t exec-failing fcntl 37
// RUN: %{pool} --warning "cannot lock a file" --status=-9 tick=3000000 -- %t exec-failing fcntl 11
// RUN: %{pool} --warning "cannot lock a file" --status=-9 tick=3000000 -- %t exec-failing fstatfs 38
// RUN: env LLVM_PROFILE_FILE=%t.profiles/pool/p%%c.profraw %t none
// RUN: %counts %t.profiles/pool --files 8 tick=6000000

// Each fallback names its cure.
// RUN: %{pool} --warning "permission denied; counts stay in memory.*let the process write" \
// RUN:   --files 1 tick=3000000 -- %t fail openat 13
// RUN: %{pool} --warning "counts stay in memory.*allow the runtime's system calls" tick=3000000 \
// RUN:   -- %t fail mremap 38
// RUN: %check --modes plain,pool --warning "cannot follow the constructors.*allow mprotect" tick=0 -- %t early mprotect 1

#include "support.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

COUNTED(tick)

#define CALL(name) {#name, SYS_##name}
static const struct {
  const char *name;
  int number;
} calls[] = {
    CALL(clock_gettime), CALL(close),     CALL(fallocate), CALL(fcntl),          CALL(fstatfs),
    CALL(getpid),        CALL(gettid),    CALL(linkat),    CALL(mkdirat),        CALL(mmap),
    CALL(mremap),        CALL(munmap),    CALL(nanosleep), CALL(newfstatat),     CALL(openat),
    CALL(renameat2),     CALL(unlinkat),  CALL(write),     CALL(rt_sigprocmask),
    CALL(mprotect),      CALL(prctl),
};
// What glibc needs to run threads and to exit.
static const int own_calls[] = {SYS_futex, SYS_exit, SYS_exit_group, SYS_madvise};

static struct sock_filter filter[64] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
static unsigned short length = 1;

static void answer(int number, unsigned action) {
  filter[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1);
  filter[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action);
}

static void answer_the_rest(unsigned action) {
  filter[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action);
  ENSURE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  struct sock_fprog program = {length, filter};
  ENSURE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0);
}

static void fail(const char *name, int error) {
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
    if (strcmp(calls[i].name, name) == 0)
      answer(calls[i].number, SECCOMP_RET_ERRNO | error);
  ENSURE(length > 1);
  answer_the_rest(SECCOMP_RET_ALLOW);
}

static void allow_only_those_in(const char *path) {
  static char manual[1 << 16];
  ENSURE(read(open(path, O_RDONLY), manual, sizeof manual - 1) > 0);
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
    if (strstr(strstr(manual, "## System calls"), calls[i].name))
      answer(calls[i].number, SECCOMP_RET_ALLOW);
  for (size_t i = 0; i < sizeof own_calls / sizeof *own_calls; i++)
    answer(own_calls[i], SECCOMP_RET_ALLOW);
  answer_the_rest(SECCOMP_RET_KILL_PROCESS);
}

// Every thread has claimed before any counts much, or ends.
UNCOUNTED static void *work(void *unused) {
  meet(), meet();
  tick();
  meet();
  repeat(999999, tick);
  return NULL;
}

static void before_constructors(int argc, char **argv) { SCENARIO("early") fail(argv[2], atoi(argv[3])); }
__attribute__((section(".preinit_array"), used)) static void (*preinit)(int, char **) = before_constructors;

int main(int argc, char **argv) {
  SCENARIO("early") return 0;
  SCENARIO("exec-failing") fail(argv[2], atoi(argv[3])), execl(argv[0], argv[0], "kill", NULL);
  expect_at_meeting(4);
  pthread_t threads[] = {start(work), start(work), start(work)};
  meet();
  SCENARIO("fail") fail(argv[2], atoi(argv[3]));
  SCENARIO("only-listed") allow_only_those_in(argv[2]);
  meet(), meet();
  for (int i = 0; i < 3; i++)
    join(threads[i]);
  SCENARIO("kill") raise(SIGKILL);
}
