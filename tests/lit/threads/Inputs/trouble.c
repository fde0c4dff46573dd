// Counts 3,000 ticks, on three threads at once, after making the trouble that its argument names.
#include "support.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

int __llvm_profile_is_continuous_mode_enabled(void);

COUNTED(tick)

UNCOUNTED static void *tick_and_sleep(void *exits) {
  errno = EDOM;
  for (int i = 0; i < 1000; i++)
    tick();
  ENSURE(errno == EDOM);
  meet();
  if (exits)
    exit(0);
  sleep_forever();
  return NULL;
}

static rlim_t limit(int resource, rlim_t value) {
  struct rlimit old;
  getrlimit(resource, &old);
  ENSURE(setrlimit(resource, &(struct rlimit){value, old.rlim_max}) == 0);
  return old.rlim_cur;
}

static pid_t ticked_once;
static void *tick_once(void *unused) {
  ticked_once = gettid();
  tick();
  return NULL;
}

UNCOUNTED static void *tick_when_told(void *unused) {
  meet();
  return tick_and_sleep(NULL);
}

// Answers O_TMPFILE as NFS does.
static void refuse_unnamed_files(void) {
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_TMPFILE & ~O_DIRECTORY, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EOPNOTSUPP),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  ENSURE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  ENSURE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){6, filter}) == 0);
  ENSURE(open(".", O_TMPFILE | O_RDWR, 0600) == -1 && errno == EOPNOTSUPP);
}

int main(int argc, char **argv) {
  // Otherwise LLVM's runtime has made the directory, and left an error from that.
  ENSURE(errno == 0 || !__llvm_profile_is_continuous_mode_enabled());
  SCENARIO("no-descriptor") limit(RLIMIT_NOFILE, 0);
  SCENARIO("no-descriptor-for-exiting-thread") limit(RLIMIT_NOFILE, 0);
  SCENARIO("file-size-limit") limit(RLIMIT_FSIZE, 0);
  SCENARIO("no-unnamed-files") refuse_unnamed_files();
  SCENARIO("nobody-listens") {
    int ends[2];
    ENSURE(pipe(ends) == 0);
    dup2(ends[1], 2), close(ends[0]);
    limit(RLIMIT_NOFILE, 0);
  }
  SCENARIO("no-descriptor-in-child") {
    repeat(7, tick);
    rlim_t old = limit(RLIMIT_NOFILE, 0);
    pid_t child = fork();
    if (child)
      return wait_for(child), 0;
    limit(RLIMIT_NOFILE, old);
  }
  SCENARIO("no-descriptor-for-a-while") {
    rlim_t old = limit(RLIMIT_NOFILE, 0);
    join(start(tick_once));
    while (syscall(SYS_tgkill, getpid(), ticked_once, 0) == 0)
      usleep(100);
    limit(RLIMIT_NOFILE, old);
  }
  SCENARIO("no-memory") {
    expect_at_meeting(2);
    start(tick_when_told);
    rlim_t old = limit(RLIMIT_AS, 0);
    meet(), meet();
    limit(RLIMIT_AS, old);
    pthread_barrier_destroy(&meeting);
  }

  expect_at_meeting(3);
  start(tick_and_sleep);
  pthread_t last;
  int last_exits = strcmp(argv[1], "no-descriptor-for-exiting-thread") == 0;
  pthread_create(&last, NULL, tick_and_sleep, last_exits ? &last : NULL);
  repeat(1000, tick);
  meet();
  if (last_exits)
    sleep_forever();
  SCENARIO("then-run") ENSURE(system(argv[2]) == 0);
  SCENARIO("no-unnamed-files") raise(SIGKILL);
  SCENARIO("no-descriptor-for-a-while") raise(SIGKILL);
}
