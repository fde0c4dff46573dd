#include "calc.h"

namespace calc {

static Number count_digits(Number value) {
  Number count = 1;
  while (value >= radix) {
    value /= radix;
    count += 1;
  }
  return count;
}

static const Function digits("digits", count_digits);

static const Function square("square", [](Number value) {
  return SQUARE(value);
});

static const Function percent("percent", [](Number value) {
  return clamp<Number>(value, 0, 100);
});

} // namespace calc
