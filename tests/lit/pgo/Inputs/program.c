// Has branches, selects, indirect calls and copies of several sizes.
int printf(const char *, ...);
void *memcpy(void *, const void *, __SIZE_TYPE__);

static int twice(int value) { return 2 * value; }
int halve(int value) { return value > 8 ? value / 2 : value; }
int (*operations[])(int) = {twice, halve, halve, halve};
char from[600], to[600];

__attribute__((noinline)) int work(int round) {
  int total = 0;
  for (int i = 0; i < round; i++)
    total += from[i] ? halve(i) : 1;
  memcpy(to, from, round % 7 ? (round % 3 ? 8 : 3) : 513 + round % 50);
  from[round] = round % 3;
  return operations[round % 4](total);
}

int main(void) {
  int total = 0;
  for (int round = 0; round < 500; round++)
    total += work(round);
  printf("%d\n", total);
}
