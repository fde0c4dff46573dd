#pragma once
#include "numbers.h"

namespace calc {

Number evaluate(const char *text);

// A static one makes a function known. The last of a name wins.
struct Function {
  Function(const char *name, Number (*apply)(Number));
  static const Function &find(const char *name);

  const char *name;
  Number (*apply)(Number);
  const Function *previous;
};

Number to_millimetres(const char *unit, Number amount = 1);

} // namespace calc
