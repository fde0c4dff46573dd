// Has a loop that can be promoted, and prints 45.
int printf(const char *, ...);

int values[10] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};

__attribute__((noinline)) int sum(int length) {
  int total = 0;
  for (int i = 0; i < length; i++)
    total += values[i];
  return total;
}

int main(int count, char **arguments) { printf("%d\n", sum(9 + count)); }
