#include "calc.h"
#include "error.h"
#include "lexer.h"

namespace calc {
namespace {

class Nesting {
public:
  explicit Nesting(int &depth) : depth_(depth) {
    REQUIRE(depth_ < MAX_DEPTH, depth);
    depth_ += 1;
  }

  ~Nesting() {
    depth_ -= 1;
  }

private:
  int &depth_;
};

class Parser {
public:
  explicit Parser(const char *text) : lexer_(text), token_(lexer_.next()) {}

  Number whole() {
    Number value = sum();
    REQUIRE(token_.kind == Token::end, syntax);
    return value;
  }

private:
  bool accept(char symbol) {
    if (token_.kind != Token::symbol || token_.text[0] != symbol)
      return false;
    token_ = lexer_.next();
    return true;
  }

  Number atom() {
    if (accept('-'))
      return -atom();
    if (accept('(')) {
      Nesting nesting(depth_);
      Number value = sum();
      REQUIRE(accept(')'), syntax);
      return value;
    }
    Token first = token_;
    token_ = lexer_.next();
    if (first.kind == Token::name)
      return Function::find(first.text).apply(atom());
    REQUIRE(first.kind == Token::number, syntax);
    return first.value;
  }

  static Number divide(Number left, Number right) {
    REQUIRE(right != 0, division);
    return left / right;
  }

  Number product() {
    Number value = atom();
    for (;;) {
      if (accept('*'))
        value *= atom();
      else if (accept('/'))
        value = divide(value, atom());
      else
        return value;
    }
  }

  Number sum() {
    Number value = product();
    for (;;) {
      if (accept('+'))
        value += product();
      else if (accept('-'))
        value -= product();
      else
        return value;
    }
  }

  Lexer lexer_;
  Token token_;
  int depth_ = 0;
};

} // namespace

Number evaluate(const char *text) {
  return Parser(text).whole();
}

} // namespace calc
