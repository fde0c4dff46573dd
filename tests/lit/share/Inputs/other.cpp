#include "both.h"

static int half(int x) { return limit(x) / 2; }

int start() { return 3; }
int other(int x) { return walk(half(x)) + twice(x) + Once<1>::value; }
