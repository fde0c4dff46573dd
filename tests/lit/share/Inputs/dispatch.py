"""dispatch.py COUNT: prints an interpreter with a computed goto to that many short handlers."""

import sys

count = int(sys.argv[1])
labels = "".join(f"&&label{i}, " for i in range(count))
handlers = "\n".join(
    f"label{i}: if (state & {i + 1}) state += input; goto *labels[*code++];" for i in range(count)
)
print(f"""
volatile int input = 3;
__attribute__((noinline)) int run(int state, const int *code) {{
  static void *labels[] = {{{labels}&&end}};
  goto *labels[*code++];
{handlers}
end: return state;
}}
int main(void) {{
  int code[1000];
  for (int i = 0; i < 1000; i++) code[i] = i * 11 % {count};
  code[999] = {count};
  __builtin_printf("%d\\n", run(1, code));
}}""")
