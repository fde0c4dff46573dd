#include "lexer.h"

#include "error.h"

namespace calc {
namespace {

bool is_between(char c, char low, char high) {
  return c >= low && c <= high;
}

} // namespace

Lexer::Lexer(const char *text) : at_(text) {}

Token Lexer::read_number() {
  Token token{Token::number};
  while (is_between(*at_, '0', '9')) {
    token.value = token.value * radix + (*at_ - '0');
    at_ += 1;
  }
  REQUIRE(token.value <= largest_literal, syntax);
  return token;
}

Token Lexer::read_name() {
  Token token{Token::name};
  for (int length = 0; is_between(*at_, 'a', 'z'); length++) {
    REQUIRE(length < 7, syntax);
    token.text[length] = *at_;
    at_ += 1;
  }
  return token;
}

Token Lexer::next() {
  while (*at_ == ' ')
    at_ += 1;
  if (*at_ == 0)
    return {};
  if (is_between(*at_, '0', '9'))
    return read_number();
  if (is_between(*at_, 'a', 'z'))
    return read_name();
  Token token{Token::symbol};
  token.text[0] = *at_;
  at_ += 1;
  return token;
}

} // namespace calc
