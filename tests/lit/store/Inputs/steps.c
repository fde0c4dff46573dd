// Takes the steps that its arguments name, in order, and then exits. A step is NAME or NAME=VALUE.
// Only `tick`, `before` and a library's `work` count, so a test can tell the true counts at a glance.
#include "support.h"
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

int __llvm_profile_write_file(void), __llvm_profile_dump(void), __llvm_profile_write_buffer(char *);
int __llvm_profile_set_file_object(FILE *, int);
void __llvm_profile_reset_counters(void), __llvm_profile_set_filename(const char *);
void __llvm_profile_initialize_file(void);
const char *__llvm_profile_get_filename(void), *__llvm_profile_get_path_prefix(void);
uint64_t __llvm_profile_get_size_for_buffer(void);

COUNTED(tick)
COUNTED(before)

#ifdef UNUSED_COUNTERS
#define TEXT(number) #number
#define RESERVE(counters)                                                                          \
  __asm__(".pushsection __llvm_prf_cnts, \"aw\"\n .zero 8 * " TEXT(counters) "\n .popsection");
RESERVE(UNUSED_COUNTERS)
#endif

// Another object may have this.
__attribute__((weak)) void other(void);

static void *library;
static void (*work)(void);

UNCOUNTED static void ticks(long count) {
  while (count--) {
    tick();
    if (work)
      work();
  }
}

static pid_t last_thread;

UNCOUNTED static void *tick_and_end(void *unused) {
  last_thread = gettid();
  errno = EDOM;
  ticks(100);
  ENSURE(errno == EDOM);
  return NULL;
}

UNCOUNTED static void *tick_and_block(void *unused) {
  tick_and_end(NULL);
  meet();
  sleep_forever();
  return NULL;
}

UNCOUNTED static void run_brief_thread(void) {
  join(start(tick_and_end));
  // The kernel may still know a thread for a moment after it has been joined.
  while (syscall(SYS_tgkill, getpid(), last_thread, 0) == 0)
    usleep(100);
}

// Gives this answer to the system call, and allows all others.
UNCOUNTED static void filter(int call, unsigned answer) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, answer),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  ENSURE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  ENSURE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
}

UNCOUNTED static void forbid_opening(unsigned answer) {
  filter(SYS_openat, answer), filter(SYS_openat2, answer);
#ifdef SYS_open
  filter(SYS_open, answer), filter(SYS_creat, answer);
#endif
}

UNCOUNTED static void write_buffer(const char *path) {
  size_t size = __llvm_profile_get_size_for_buffer();
  char *buffer = malloc(size);
  ENSURE(__llvm_profile_write_buffer(buffer) == 0);
  ENSURE(write(creat(path, 0666), buffer, size) == size);
}

// Returns the step after which this process goes on.
UNCOUNTED static char **fork_and_wait(char **step, const char *how) {
  pid_t child = strcmp(how, "raw") == 0 ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
  if (child == 0)
    return step;
  int status;
  ENSURE(waitpid(child, &status, 0) == child && (status == 0 || status == SIGKILL));
  for (int depth = 1; depth > 0;) {
    step++;
    depth += !strcmp(*step, "fork") - !strcmp(*step, "end");
  }
  return step;
}

UNCOUNTED static void outlive_parent(void) {
  pid_t parent = getpid();
  if (fork())
    exit(0);
  while (getppid() == parent)
    usleep(100);
}

#define STEP(text) else if (strlen(text) == length && strncmp(*step, text, length) == 0)

// Optimising it would take most of the time of a build.
UNCOUNTED __attribute__((optnone)) int main(int argc, char **argv) {
  for (char **step = argv + 1; *step; step++) {
    size_t length = strcspn(*step, "=");
    char *value = *step + length + ((*step)[length] == '='), byte;
    long number = atol(value);
    if (length == 0)
      abort();

    // Counting. Each thread ticks 100 times. Once a library is loaded, a tick calls `work` too.
    STEP("ticks") ticks(number);
    STEP("before") while (number--) before();
    STEP("other") while (number--) other();
    STEP("blocked-threads") for (expect_at_meeting(2); number--; meet()) start(tick_and_block);
    STEP("brief-threads") while (number--) run_brief_thread();
    STEP("load") ENSURE((library = dlopen(value, RTLD_NOW)) && (work = dlsym(library, "work")));
    STEP("unload") work = NULL, dlclose(library);

    // Processes. A child takes the steps from `fork` to its `end`, while the parent waits.
    STEP("fork") step = fork_and_wait(step, value);
    STEP("end") exit(0);
    STEP("outlive-parent") outlive_parent();
    STEP("daemon") ENSURE(daemon(1, 1) == 0);
    STEP("kill") raise(SIGKILL);
    STEP("_exit") _exit(0);
    STEP("exec") execlp(value, value, NULL), abort();
    STEP("putenv") putenv(value);
    STEP("restart") *step = argv[0], execv(argv[0], step), abort();
    STEP("run") ENSURE(system(value) == 0);
    // Prints a line, and waits for the end of the input.
    STEP("wait") ENSURE(write(1, "\n", 1) == 1 && read(0, &byte, 1) == 0);

    // Sandboxes.
    STEP("setuid") ENSURE(setgid(number) == 0 && setuid(number) == 0);
    STEP("chroot") ENSURE(chroot(value) == 0 && chdir("/") == 0);
    STEP("chdir") ENSURE(chdir(value) == 0);
    STEP("close-all") for (int descriptor = 0; descriptor < 1024; descriptor++) close(descriptor);
    STEP("expect-no-descriptors") for (int n = 3; n < 1024; n++) ENSURE(fcntl(n, F_GETFD) == -1);
    STEP("opening-fails") forbid_opening(SECCOMP_RET_ERRNO | EPERM);
    STEP("opening-kills") forbid_opening(SECCOMP_RET_KILL_PROCESS);
    STEP("locking-fails") {
      filter(SYS_fcntl, SECCOMP_RET_ERRNO | ENOLCK), filter(SYS_flock, SECCOMP_RET_ERRNO | ENOLCK);
    }

    // Calls to the profile runtime. A number is the result that is expected.
    STEP("write") ENSURE(__llvm_profile_write_file() == number);
    STEP("dump") ENSURE(__llvm_profile_dump() == number);
    STEP("reset") __llvm_profile_reset_counters();
    STEP("buffer") write_buffer(value);
    STEP("set-filename") __llvm_profile_set_filename(value);
    STEP("initialize-file") __llvm_profile_initialize_file();
    STEP("set-file-object") ENSURE(__llvm_profile_set_file_object(fopen(value, "w+b"), 0) == 0);
    STEP("expect-filename") ENSURE(strcmp(__llvm_profile_get_filename(), value) == 0);
    STEP("expect-prefix") ENSURE(strcmp(__llvm_profile_get_path_prefix() ?: "", value) == 0);
    else abort();
  }
}
