// The log tells which loops were promoted, and why the others were not.
// RUN: env INSTRLOWER_LOG=debug %clang -O2 -fprofile-instr-generate -c %s -o %t.o 2>&1 | FileCheck %s

void elsewhere(int);

// CHECK-DAG: promoted loop 1 of counted
int counted(const int *values, int length) {
  int total = 0;
  for (int i = 0; i < length; i++)
    total += values[i] > 0 ? values[i] : 1;
  return total;
}

// CHECK-DAG: did not promote loop 1 of calls: it has a call
void calls(int length) {
  for (int i = 0; i < length; i++)
    elsewhere(i);
}

// CHECK-DAG: did not promote loop 1 of searches: its trip count is not known on entry
const int *searches(const int *next) {
  while (*next != 7)
    next++;
  return next;
}

// CHECK-DAG: did not promote loop 1 of has_open_inner_loop: the trip count of an inner loop is not
void has_open_inner_loop(const int **rows, int length) {
  for (int i = 0; i < length; i++)
    while (*rows[i] != 7)
      rows[i]++;
}
