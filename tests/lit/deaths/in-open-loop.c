// A loop with no known end keeps its counts in memory, so a death inside it loses none.
// RUN: %compare --dies --status=-11 --levels=2 -fprofile-instr-generate %s
// RUN: llvm-profdata show --counts --function=walk %t.compared/ours/profdata | FileCheck %s
// CHECK: Block counts: [{{100[01]}},

struct Node {
  struct Node *volatile next;
  int value;
} nodes[1000];

__attribute__((noinline)) int walk(struct Node *node) {
  int steps = 0;
  for (; node->value != 7; node = node->next)
    if (node->value)
      steps++;
  return steps;
}

int main(void) {
  for (int i = 0; i < 999; i++)
    nodes[i] = (struct Node){&nodes[i + 1], i % 2};
  return walk(nodes);
}
