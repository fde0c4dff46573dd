#include "money.h"

#include <stdio.h>

#define IS_DIGIT(c) ((c) >= '0' && (c) <= '9')

static const cents minimum_fee = 30;

static int read_digits(const char **text, cents *value) {
  int count = 0;
  while (IS_DIGIT(**text)) {
    *value = *value * 10 + (**text - '0');
    *text += 1;
    count += 1;
  }
  return count;
}

bool money_parse(const char *text, cents *amount) {
  cents units = 0;
  cents fraction = 0;
  bool negative = *text == '-';
  text += negative;
  if (read_digits(&text, &units) == 0)
    return false;
  if (*text == '.') {
    text += 1;
    if (read_digits(&text, &fraction) != 2)
      return false;
  }
  *amount = UNITS(units) + fraction;
  if (negative)
    *amount = -*amount;
  return *text == 0;
}

void money_format(cents amount, char *text, size_t size) {
  long units = magnitude(amount) / CENTS_IN_UNIT;
  long fraction = magnitude(amount) % CENTS_IN_UNIT;
  snprintf(text, size, "%s%ld.%02ld", amount < 0 ? "-" : "", units, fraction);
}

cents money_fee(cents amount) {
  cents fee = scale(magnitude(amount), FEE_PERMILLE);
  return MAX(fee, minimum_fee);
}

void money_split(cents amount, int parts, cents *shares) {
  cents left = amount % parts;
  for (int i = 0; i < parts; i++) {
    shares[i] = amount / parts;
    if (i < left)
      shares[i] += 1;
  }
}
