// For steps.c, an object or a library that is built without `threads`.
void other(void) { __asm__ volatile(""); }
