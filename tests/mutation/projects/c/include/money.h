#pragma once
#include <stdbool.h>
#include <stddef.h>

#define CENTS_IN_UNIT 100
#define UNITS(n) ((n) * CENTS_IN_UNIT)
#define MAX(a, b) ((a) > (b) ? (a) : (b))

typedef long cents;

static inline cents magnitude(cents amount) {
  if (amount < 0)
    return -amount;
  return amount;
}

// Rounds halves away from zero.
static inline cents scale(cents amount, int permille) {
  cents scaled = (magnitude(amount) * permille + 500) / 1000;
  return amount < 0 ? -scaled : scaled;
}

bool money_parse(const char *text, cents *amount);
void money_format(cents amount, char *text, size_t size);
cents money_fee(cents amount);
void money_split(cents amount, int parts, cents *shares);
