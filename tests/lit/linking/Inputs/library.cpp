#include "shared.h"

int library(int length) { return sum(length) + clamp(length) + local(length); }

int never_called(int length) { return length ? sum(long(length)) : 0; }
