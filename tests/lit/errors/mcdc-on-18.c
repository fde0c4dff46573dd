// REQUIRES: llvm18
// RUN: not %clang -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc -c %s -o %t.o 2>&1 \
// RUN:   | %one_error %s
// CHECK: error: {{.*}} is not supported: MC/DC needs LLVM 19 or later, not 18

int both(int a, int b) { return a && b; }
