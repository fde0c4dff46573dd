// Prints the value of each argument.
#include <stdio.h>

#include "calc.h"
#include "error.h"

int main(int argc, char **argv) {
  int status = 0;
  for (int i = 1; i < argc; i++) {
    try {
      long value = calc::evaluate(argv[i]);
      printf("%ld;", value);
    } catch (calc::Error error) {
      printf("fault %d;", static_cast<int>(error.fault));
      status = 1;
    }
  }
  return status;
}
