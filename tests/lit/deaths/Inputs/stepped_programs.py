"""Random programs that call `step_through`, and run for some thousands of instructions in it."""

import random

import generate

C_PRELUDE = """\
#ifdef __cplusplus
extern "C"
#endif
void step_through(void (*)(void));

static unsigned state = 1, fuel, data[64];
volatile unsigned total;
static unsigned next(void) { return (state = state * 1664525 + 1013904223) >> 8; }
static void maybe_exit(unsigned x) { if (x % 5 == 0) __asm__ volatile(""); }
__attribute__((weak)) void maybe_jump(unsigned x) { total += x; }
"""

C_MAIN = """\
static void work(void) {
  for (int round = 0; round < 3; round++)
    for (unsigned i = 0; i < sizeof functions / sizeof *functions; i++) {
      unsigned a = next(), b = next();
      fuel = 8;
      total += functions[i](a, b);
    }
}

int main(void) {
  for (unsigned i = 0; i < 64; i++) data[i] = next();
  step_through(work);
}
"""

RUST_PRELUDE = """\
#![allow(warnings)]
use std::hint::black_box;
unsafe extern "C" { fn step_through(work: extern "C" fn()); }
"""

RUST_MAIN = """\
extern "C" fn work() {
    let mut data = black_box(std::array::from_fn(|i| (i as u32 + 9).pow(5) >> 3));
    for round in 1..black_box(4u32) {
        for function in black_box(FUNCTIONS) {
            data[round as usize] += function(round * 7919 + data[1], data[2] >> round, &mut data);
        }
    }
}

fn main() { unsafe { step_through(work) } }
"""


def c_program(seed):
    """It is also C++."""
    return "\n".join([C_PRELUDE, *generate.functions(random.Random(seed)), C_MAIN])


class RustFunction:
    """Writes one function's body, over the variables a, b and c. Its arithmetic wraps."""

    def __init__(self, rng, callees):
        self.rng, self.callees = rng, callees

    def value(self, depth=1):
        if not depth:
            name = self.rng.choice("abc")
            return self.rng.choice([name, name, f"data[{name} as usize % 16]"])
        left, right = self.value(depth - 1), self.value(depth - 1)
        choices = [f"({left} + {right})", f"({left} * 5 ^ {right} >> 2)"]
        choices.append(f"(if {self.condition(0)} {{ {left} }} else {{ {right} + 1 }})")
        choices += [f"{callee}({left}, {right}, data)" for callee in self.callees[-2:]]
        return self.rng.choice(choices)

    def condition(self, depth=1):
        if depth and self.rng.randrange(3) == 0:
            return f"{self.condition(0)} {self.rng.choice(['&&', '||'])} {self.condition(0)}"
        return f"{self.value(0)} % {self.rng.choice([2, 3, 5])} == 0"

    def block(self, depth, is_in_loop=False):
        statements = (self.statement(depth, is_in_loop) for _ in range(self.rng.randint(1, 2)))
        return "{\n" + "\n".join(statements) + "\n}"

    def statement(self, depth, is_in_loop):
        kind = self.rng.randrange(10 if depth else 3)
        if kind < 2:
            return f"{self.rng.choice('abc')} += {self.value()};"
        if kind == 2:
            exits = ["return a", *["break", "continue"] * 2 * is_in_loop]
            return f"if {self.condition()} {{ {self.rng.choice(exits)}; }}"
        if kind < 6:
            first, second = (self.block(depth - 1, is_in_loop) for _ in range(2))
            return [
                f"if {self.condition()} {first}",
                f"if {self.condition()} {first} else {second}",
                f"match {self.value(0)} % 4 {{ 0 => {first}, 1 => {second}, _ => c += 1 }}",
            ][kind - 3]
        limit, body = f"{self.value(0)} % 7", self.block(depth - 1, True)
        if depth == 1 and self.callees:
            limit += " + 25"
        straight = body.replace("continue", "b += 1")
        return [
            f"for i in 0..{limit} {{ c += i; {body} }}",
            f"for x in data.clone().iter().take(({limit}) as usize) {{ a ^= x; {body} }}",
            f"let mut n = {limit}; while n > 0 {{ n -= 1; b += n; {body} }}",
            f"let mut n = {limit}; loop {{ {straight} if n == 0 {{ break; }} n -= 1; }}",
        ][kind - 6]


def rust_program(seed):
    rng = random.Random(seed)
    parts, names = [RUST_PRELUDE], []
    for number in range(9):
        is_leaf = number < 2
        body = RustFunction(rng, names[: 0 if is_leaf else 2]).block(1 if is_leaf else 2)
        head = f"fn f{number}(mut a: u32, mut b: u32, data: &mut [u32; 16]) -> u32"
        parts.append(f"{head} {{\nlet mut c = a ^ b;\n{body}\na + b + c\n}}\n")
        names.append(f"f{number}")
    kind = f"[fn(u32, u32, &mut [u32; 16]) -> u32; {len(names)}]"
    return "\n".join([*parts, f"const FUNCTIONS: {kind} = [{', '.join(names)}];", RUST_MAIN])
