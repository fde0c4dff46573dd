// An interpreter of expression trees. Values stay within 15 bits, so nothing overflows.
#include <utility>

#include "calls.h"
#include "harness.h"

Expression::~Expression() = default;

namespace {

using Operand = std::unique_ptr<Expression>;
constexpr int MASK = 0x7fff;

class Constant : public Expression {
 public:
  explicit Constant(int value) : value(value) {}
  int evaluate(const Variables &) const override { return value; }

 private:
  int value;
};

class Variable : public Expression {
 public:
  explicit Variable(int index) : index(index) {}
  int evaluate(const Variables &variables) const override { return variables.get(index) & MASK; }

 private:
  int index;
};

class Binary : public Expression {
 public:
  Binary(Operand left, Operand right) : left(std::move(left)), right(std::move(right)) {}
  int evaluate(const Variables &variables) const override {
    int first = left->evaluate(variables);
    return apply(first, right->evaluate(variables)) & MASK;
  }

 private:
  virtual int apply(int a, int b) const = 0;
  Operand left, right;
};

class Sum : public Binary {
  using Binary::Binary;
  int apply(int a, int b) const override { return a + b; }
};

class Product : public Binary {
  using Binary::Binary;
  int apply(int a, int b) const override { return a * b; }
};

class Distance : public Binary {
  using Binary::Binary;
  int apply(int a, int b) const override { return a < b ? b - a : a - b; }
};

class IfBelow : public Expression {
 public:
  IfBelow(int index, int limit, Operand then, Operand otherwise)
      : index(index), limit(limit), then(std::move(then)), otherwise(std::move(otherwise)) {}
  int evaluate(const Variables &variables) const override {
    if (variables.get(index) < limit) return then->evaluate(variables);
    return otherwise->evaluate(variables);
  }

 private:
  int index, limit;
  Operand then, otherwise;
};

}  // namespace

Operand random_expression(int depth, uint64_t *random) {
  int kind = next_random(random) % 4;
  int index = next_random(random) % Variables::COUNT;
  int number = next_random(random) % CANVAS;
  if (depth == 0) {
    if (kind == 0) return std::make_unique<Constant>(number);
    return std::make_unique<Variable>(index);
  }
  Operand left = random_expression(depth - 1, random);
  Operand right = random_expression(depth - 1, random);
  switch (kind) {
    case 0: return std::make_unique<Sum>(std::move(left), std::move(right));
    case 1: return std::make_unique<Product>(std::move(left), std::move(right));
    case 2: return std::make_unique<Distance>(std::move(left), std::move(right));
    default: return std::make_unique<IfBelow>(index, number, std::move(left), std::move(right));
  }
}
