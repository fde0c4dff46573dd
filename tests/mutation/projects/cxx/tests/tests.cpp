#include <gtest/gtest.h>

#include "calc.h"
#include "lexer.h"
#include "series.h"
#include "stack.h"

using namespace calc;

template <typename Action> static bool fails(Fault fault, Action action) {
  try {
    action();
  } catch (Error error) {
    return error.fault == fault;
  }
  return false;
}

static bool is_refused(const char *text, Fault fault) {
  return fails(fault, [=] { evaluate(text); });
}

static bool prints(const char *command, const char *expected, bool succeeds) {
  char output[32] = "";
  FILE *child = popen(command, "r");
  fgets(output, sizeof output, child);
  return (pclose(child) == 0) == succeeds && strcmp(output, expected) == 0;
}

TEST(Numbers, RaisesAtCompileTime) {
  constexpr Number cube = power(3, 3);
  EXPECT_EQ(cube, 27);
}

TEST(Numbers, KnowsFactorials) {
  EXPECT_EQ(Factorial<13>::value, 6227020800);
}

TEST(Numbers, Clamps) {
  EXPECT_TRUE(clamp(7, 1, 5) == 5 && clamp(0, 1, 5) == 1);
  EXPECT_TRUE(clamp(0.5, 0.0, 1.0) == 0.5);
}

TEST(Numbers, AddsRatios) {
  Ratio sum = Ratio{1, 6} + Ratio{1, 3} + Ratio{};
  EXPECT_TRUE(sum.top == 1 && sum.bottom == 2);
}

TEST(Stack, PopsInReverse) {
  Stack<char> stack;
  stack.push('a');
  stack.push('b');
  EXPECT_TRUE(stack.pop() == 'b' && stack.pop() == 'a');
}

TEST(Stack, Folds) {
  Stack<Number, 4> stack;
  stack.push(3);
  stack.push(4);
  EXPECT_EQ(stack.fold(2, [](Number a, Number b) { return a * b; }), 24);
}

TEST(Stack, Overflows) {
  Stack<int> stack;
  for (int i = 0; i < 3; i++)
    stack.push(i);
  EXPECT_TRUE(fails(Fault::capacity, [&] { stack.push(0); }));
}

TEST(Lexer, ReadsNumbers) {
  Lexer lexer("  907 999999");
  EXPECT_EQ(lexer.next().value, 907);
  EXPECT_EQ(lexer.next().value, 999999);
  EXPECT_TRUE(lexer.next().kind == Token::end);
}

TEST(Lexer, ReadsNames) {
  Lexer lexer("lazy+");
  EXPECT_STREQ(lexer.next().text, "lazy");
  EXPECT_STREQ(lexer.next().text, "+");
}

TEST(Lexer, RefusesLongTokens) {
  EXPECT_TRUE(fails(Fault::syntax, [] { Lexer("1000000").next(); }));
  EXPECT_TRUE(fails(Fault::syntax, [] { Lexer("abcdefgh").next(); }));
}

struct Case {
  const char *text;
  Number value;
};

const Case cases[] = {{"1 + 2 * 3", 7}, {"(9 - 2) / -2", -3}, {"((((1)))) + (2)", 3}};

class Parser : public testing::TestWithParam<int> {};

TEST_P(Parser, Evaluates) {
  EXPECT_EQ(evaluate(cases[GetParam()].text), cases[GetParam()].value);
}

INSTANTIATE_TEST_SUITE_P(Arithmetic, Parser, testing::Range(0, 3));

TEST(Faults, Division) {
  EXPECT_TRUE(is_refused("1 / 0", Fault::division));
}

TEST(Faults, Depth) {
  EXPECT_TRUE(is_refused("(((((1)))))", Fault::depth));
}

TEST(Faults, Syntax) {
  EXPECT_TRUE(is_refused("(1", Fault::syntax) && is_refused("1 2", Fault::syntax));
}

TEST(Functions, AreRegistered) {
  EXPECT_EQ(evaluate("square(12) + digits 100"), 147);
}

TEST(Functions, Percent) {
  EXPECT_EQ(Function::find("percent").apply(250), 100);
}

TEST(Functions, MayBeUnknown) {
  EXPECT_TRUE(fails(Fault::unknown, [] { Function::find("cube"); }));
}

TEST(Series, Naturals) {
  EXPECT_EQ(Series().sum(101), 5050);
}

TEST(Series, Squares) {
  EXPECT_EQ(Squares().sum(5), 30);
}

TEST(Series, Fibonacci) {
  EXPECT_EQ(Fibonacci().term(19), 4181);
}

TEST(Units, AreListed) {
  EXPECT_EQ(to_millimetres("foot"), 305);
  EXPECT_EQ(to_millimetres("inch", 10), 254);
}

TEST(Units, MayBeUnknown) {
  EXPECT_TRUE(fails(Fault::unknown, [] { to_millimetres("mile"); }));
}

TEST(Child, PrintsValues) {
  EXPECT_TRUE(prints("'" EVALUATE "' 2+2 10/3", "4;3;", true));
}

TEST(Child, PrintsFaults) {
  EXPECT_TRUE(prints("'" EVALUATE "' 1/0", "fault 1;", false));
}
