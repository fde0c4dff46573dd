#include "rates.h"

#include <stdio.h>
#include <string.h>

static struct {
  const char *code;
  int permille;
} fixed[4];
static int fixed_count = 0;

void rate_fix(const char *code, int permille) {
  fixed[fixed_count].code = code;
  fixed[fixed_count].permille = permille;
  fixed_count += 1;
}

static int read_rate(const char *wanted) {
  char code[4];
  int permille = 0;
  int found = 0;
  FILE *file = fopen(RATES_FILE, "r");
  if (!file)
    return 0;
  while (!found && fscanf(file, "%3s %d", code, &permille) == 2) {
    if (strcmp(code, wanted) == 0)
      found = permille;
  }
  fclose(file);
  return found;
}

bool to_dollars(const char *code, cents *amount) {
  int permille = 0;
  for (int i = 0; i < fixed_count; i++) {
    if (strcmp(fixed[i].code, code) == 0)
      permille = fixed[i].permille;
  }
  if (permille == 0)
    permille = read_rate(code);
  *amount = scale(*amount, permille);
  return permille != 0;
}
