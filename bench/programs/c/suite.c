// A test program over generated functions, for bench/per_test.py.
//
//   PLAN CALLS one TEST   runs that test
//   PLAN CALLS all TESTS  switches to each of the first TESTS, and prints a switch's mean seconds
//
// PLAN has a row of function numbers for each test, which calls the first CALLS of them.
#include <fcntl.h>
#include <instrlower.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_FUNCTIONS = 20000, ROW = MAX_FUNCTIONS / 100 };

extern int (*const functions[])(int, int *);
extern const int function_count;

static void fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

static void run_test(int plan, int calls, int test) {
  static int memory[MAX_FUNCTIONS];
  uint16_t row[ROW];
  if (calls > ROW || pread(plan, row, sizeof row, test * sizeof row) != sizeof row)
    fail("the plan lacks that test");
  // Given an even number, no function calls another.
  for (int i = 0; i < calls; i++) functions[row[i] % function_count](2, memory);
}

static void run_all(int plan, int calls, int tests) {
  double seconds = 0;
  for (int test = 0; test < tests; test++) {
    char name[32];
    snprintf(name, sizeof name, "test%d", test);
    double start = now();
    instrlower_test(name);
    seconds += now() - start;
    run_test(plan, calls, test);
  }
  instrlower_test(NULL);
  printf("switch: %.9f\n", seconds / tests);
}

int main(int argc, char **argv) {
  if (argc != 5) fail("usage: see the top of bench/programs/c/suite.c");
  int plan = open(argv[1], O_RDONLY), calls = atoi(argv[2]);
  if (strcmp(argv[3], "all") == 0)
    run_all(plan, calls, atoi(argv[4]));
  else
    run_test(plan, calls, atoi(argv[4]));
}
