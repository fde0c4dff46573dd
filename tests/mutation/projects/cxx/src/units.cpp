#include <stdio.h>
#include <string.h>

#include "calc.h"
#include "error.h"

namespace calc {

static const char units_file[] = "data/units.txt";

Number to_millimetres(const char *unit, Number amount) {
  char name[8] = "";
  int tenths = 0;
  bool found = false;
  FILE *file = fopen(units_file, "r");
  REQUIRE(file, unknown);
  while (!found && fscanf(file, "%7s %d", name, &tenths) == 2)
    found = strcmp(name, unit) == 0;
  fclose(file);
  REQUIRE(found, unknown);
  auto rounded = [&](Number divisor) {
    return (amount * tenths + divisor / 2) / divisor;
  };
  return rounded(10);
}

} // namespace calc
