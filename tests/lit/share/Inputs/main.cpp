#include "both.h"

extern "C" int printf(const char *, ...);

int main() {
  int total = Once<1>::value;
  for (int i = 0; i < 100; i++)
    total += walk(i) + other(twice(i));
  printf("%d\n", total);
}
