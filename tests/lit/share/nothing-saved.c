// %did_share fails where one update replaces one, and where `share` did not run.

// RUN: %compare_shared %s
// RUN: not %did_share 2>&1 | FileCheck %s --check-prefix=AS-MANY
// AS-MANY: nothing was saved: 1 updates for 1

// RUN: %compare --levels=2 --modes=plain --options=threads --ours=%runtime -fprofile-instr-generate %s
// RUN: not %did_share 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: nothing was saved: 0 updates for 0

int main(void) {}
