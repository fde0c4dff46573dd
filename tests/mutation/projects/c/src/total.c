// Prints the sum of its arguments.
#include <stdio.h>

#include "money.h"

static int refuse(const char *argument) {
  printf("bad amount %s", argument);
  return 2;
}

int main(int argc, char **argv) {
  char text[32] = "";
  cents sum = 0;
  for (int i = 1; i < argc; i++) {
    cents amount = 0;
    if (!money_parse(argv[i], &amount))
      return refuse(argv[i]);
    sum += amount;
  }
  money_format(sum, text, sizeof text);
  fputs(text, stdout);
  return 0;
}
