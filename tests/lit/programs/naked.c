// Counting leaves a naked function's argument registers and stack alone.
// REQUIRES: x86-64
// RUN: %compare --modes=plain -fprofile-instr-generate %s
// RUN: %compare --modes=plain --options=threads --ours=%runtime -fprofile-instr-generate %s

__attribute__((naked)) static int fourth(int a, int b, int c, int d) { __asm__("mov %ecx, %eax; ret"); }

int main(void) { return fourth(1, 2, 3, 4) != 4; }
