// A library for steps.c. Its constructor and its last destructor count once each.
#include "support.h"

COUNTED(work)
__attribute__((constructor)) void loaded(void) { __asm__ volatile(""); }
__attribute__((destructor(101))) void unloaded(void) { __asm__ volatile(""); }
