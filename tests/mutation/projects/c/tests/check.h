// Runs the test that the first argument names.
#pragma once
#include <stdio.h>
#include <string.h>

struct test {
  const char *name;
  void (*run)(void);
};

extern const struct test __start_tests[], __stop_tests[];
static int failures;

#define TEST(name) \
  static void name(void); \
  __attribute__((used, section("tests"))) static const struct test name##_test = {#name, name}; \
  static void name(void)

#define CHECK(condition) ((condition) ? 0 : (puts(#condition), failures++))
#define CHECK_TEXT(actual, expected) CHECK(strcmp(actual, expected) == 0)

static int run_test(const char *name) {
  for (const struct test *test = __start_tests; test < __stop_tests; test++) {
    if (strcmp(test->name, name) == 0) {
      test->run();
      return failures != 0;
    }
  }
  return 2;
}
