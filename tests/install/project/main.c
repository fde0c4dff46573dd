// `app [exit | fail | kill] [TEXT]` calls each library, prints TEXT and ends as it is told.
#include <signal.h>
#include <stdio.h>
#include <string.h>

int in_archive(int), in_shared(int);
static int (*volatile indirect)(int) = in_archive;

int main(int argc, char **argv) {
  const char *ending = argc > 1 ? argv[1] : "exit";
  for (int n = 0; n < 1000; n++) indirect(n);
  for (int n = 0; n < 70; n++) in_shared(n);
  if (argc > 2) printf("[%s]\n", argv[2]);
  if (!strcmp(ending, "kill")) raise(SIGKILL);
  return !strcmp(ending, "fail");
}
