// The plugin leaves a module that counts nothing exactly as it would have been.
// RUN: clang -O2 -S -emit-llvm %s -o %t.ll
// RUN: %clang -O2 -S -emit-llvm %s -o - | diff %t.ll -
// RUN: opt -S %t.ll -o %t.again.ll
// RUN: %opt -passes=instrprof-lower %t.ll | diff %t.again.ll -

int count_positive(const int *values, int length) {
  int count = 0;
  for (int i = 0; i < length; i++)
    if (values[i] > 0)
      count++;
  return count;
}
