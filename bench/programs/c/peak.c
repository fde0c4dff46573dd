// `peak COMMAND...` prints the command's largest resident size in bytes. A process inherits that
// figure from the one that starts it, so the benchmark's own would hide a smaller one.
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

extern char **environ;

int main(int argc, char **argv) {
  pid_t child;
  int status;
  struct rusage usage;
  if (argc < 2 || posix_spawn(&child, argv[1], NULL, NULL, argv + 1, environ)) return 127;
  if (wait4(child, &status, 0, &usage) < 0) return 127;
  printf("%ld\n", usage.ru_maxrss * 1024);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
