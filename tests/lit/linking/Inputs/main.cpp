#include "shared.h"

extern "C" int printf(const char *, ...);

int main() {
  for (int i = 0; i < 10; i++)
    printf("%d\n", library(i) + sum(i) + clamp(i) + local(i));
}
