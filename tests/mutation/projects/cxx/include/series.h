#pragma once
#include "numbers.h"

namespace calc {

struct Series {
  virtual Number term(int index) const {
    return index;
  }

  // Of the first terms, on several threads.
  Number sum(int count) const;
};

struct Squares : Series {
  Number term(int index) const override;
};

struct Fibonacci : Series {
  Number term(int index) const override;
};

} // namespace calc
