#pragma once
#include "money.h"

#define RATES_FILE "data/rates.txt"

// A currency whose rate never changes registers it before main.
void rate_fix(const char *code, int permille);
bool to_dollars(const char *code, cents *amount);
