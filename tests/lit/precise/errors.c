// RUN: env INSTRLOWER_OPTIONS=precise not %clang -fprofile-instr-generate -c %s -o %t 2>&1 | %one_error %s --check-prefix=LINES
// LINES: error: {{.*}}option 'precise' needs line information, and '{{.*}}errors.c' has none; add -gline-tables-only
//
// RUN: env INSTRLOWER_OPTIONS=precise not %clang -g -fprofile-generate -c %s -o %t 2>&1 | %one_error %s --check-prefix=PGO
// PGO: error: {{.*}}option 'precise' is for source coverage, and cannot be combined with IR PGO
//
// A unit that counts nothing needs no lines.
// RUN: env INSTRLOWER_OPTIONS=precise %clang -c %s -o %t
int f(void) { return 1; }
