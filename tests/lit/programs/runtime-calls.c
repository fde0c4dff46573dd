// A program that resets or writes its own profile sees every count made so far.
// RUN: %compare --modes=plain -fprofile-instr-generate %s

void __llvm_profile_reset_counters(void);
int __llvm_profile_dump(void);
int total;

static void work(int length) {
  for (int i = 0; i < length; i++)
    if (i % 3)
      total += i;
}

int main(int count, char **arguments) {
  work(100 * count);
  __llvm_profile_reset_counters();
  work(20 * count);
  return __llvm_profile_dump();
}
