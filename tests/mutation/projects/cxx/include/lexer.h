#pragma once
#include "numbers.h"

namespace calc {

struct Token {
  enum Kind { end, number, name, symbol } kind = end;
  Number value = 0;
  char text[8] = {};
};

class Lexer {
public:
  explicit Lexer(const char *text);
  Token next();

private:
  Token read_number();
  Token read_name();

  const char *at_;
};

} // namespace calc
