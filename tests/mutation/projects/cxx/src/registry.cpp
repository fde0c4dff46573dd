#include <string.h>

#include "calc.h"
#include "error.h"

namespace calc {

static const Function *last = nullptr;

Function::Function(const char *name, Number (*apply)(Number)) : name(name), apply(apply) {
  previous = last;
  last = this;
}

const Function &Function::find(const char *name) {
  const Function *function = last;
  while (function && strcmp(function->name, name) != 0)
    function = function->previous;
  REQUIRE(function, unknown);
  return *function;
}

} // namespace calc
