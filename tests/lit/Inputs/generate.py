"""generate.py SEED: prints a C program of random control flow.

The program has no undefined behaviour and always ends: functions call only earlier ones, and every
loop is counted or burns fuel. It prints a checksum and exits with 0, from `main` or from deep in a
chain of calls. It also has the loops of narrow_loops.py.

-DTHREADS=N   first runs the same code on N threads at once, each with its own data
-DKILLED      ends with SIGKILL in place of `exit`
-DBLOCKED     with both, those threads block for ever, most of them deep in a chain of calls
"""

import random
import sys

import narrow_loops

PRELUDE = """\
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef THREADS
#define OWN static _Thread_local
#else
#define OWN static
#endif

OWN unsigned state = 1, total, fuel, data[64];
OWN int may_exit;
OWN jmp_buf landing;

#ifdef BLOCKED
#include <unistd.h>
static pthread_barrier_t all_blocked;
OWN int is_worker;
#endif

static void finish(void) {
#ifdef BLOCKED
  if (is_worker) pthread_barrier_wait(&all_blocked), pause();
#endif
  printf("%u\\n", total);
#ifdef KILLED
  fflush(stdout);
  raise(SIGKILL);
#endif
  exit(0);
}

static unsigned next(void) { return (state = state * 1664525 + 1013904223) >> 8; }
static void maybe_exit(unsigned x) { if (may_exit && x % 5 == 0) finish(); }
static void jump(void) { longjmp(landing, 1); }
__attribute__((noinline)) static void maybe_jump(unsigned x) { if (x % 23 == 0) jump(); }
"""

MAIN = """\
static void attempt(unsigned index) {
  fuel = 300;
  if (setjmp(landing))
    total++;
  else {
    unsigned a = next(), b = next(), result = functions[index](a, b);
    total = total * 31 + result;
  }
}

static void play(unsigned rounds) {
  while (rounds--)
    for (unsigned i = 0; i < sizeof functions / sizeof *functions; i++) attempt(i);
}

static void work(unsigned rounds) {
  for (unsigned i = 0; i < 64; i++) data[i] = next();
  play(rounds);
  total += run_narrow_loops();
}

#ifdef THREADS
static pthread_barrier_t all_started;

static void *worker(void *seed) {
  state = (size_t)seed;
  pthread_barrier_wait(&all_started);
  work(300);
#ifdef BLOCKED
  is_worker = may_exit = 1;
  play(10);
  finish();
#endif
  return (void *)(size_t)total;
}

static void work_on_threads(void) {
  pthread_t threads[THREADS];
  pthread_barrier_init(&all_started, NULL, THREADS);
#ifdef BLOCKED
  pthread_barrier_init(&all_blocked, NULL, THREADS + 1);
#endif
  for (size_t i = 0; i < THREADS; i++)
    if (pthread_create(&threads[i], NULL, worker, (void *)(i + 2))) abort();
#ifdef BLOCKED
  pthread_barrier_wait(&all_blocked);
  return;
#endif
  for (size_t i = 0; i < THREADS; i++) {
    void *result;
    pthread_join(threads[i], &result);
    total += (size_t)result;
  }
}
#endif

int main(void) {
#ifdef THREADS
  work_on_threads();
#endif
  work(30);
  may_exit = 1;
  play(10);
  finish();
}
"""


class Function:
    """Writes one function's body, over the variables a, b and c."""

    def __init__(self, rng, leaves, callees):
        self.rng, self.leaves, self.callees = rng, leaves, callees
        self.indices = []
        self.loops = 0
        self.names = 0
        # Inside a loop that is meant to be promoted, nothing calls out or leaves early.
        self.is_plain = False

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def variable(self):
        return self.rng.choice("abc")

    def atom(self):
        index = self.rng.choice(self.indices or "abc")
        number = f"{self.rng.randrange(1, 99)}u"
        return self.rng.choice(
            [self.variable(), self.variable(), index, f"data[{index} % 64]", number]
        )

    def value(self, depth=2):
        kind = self.rng.randrange(8) if depth else 0
        if kind < 2:
            return self.atom()
        left, right = self.value(depth - 1), self.value(depth - 1)
        if kind == 2:
            return f"({self.condition(depth - 1)} ? {left} : {right})"
        if kind == 3 and self.leaves:
            return f"{self.rng.choice(self.leaves)}({left}, {right})"
        return f"({left} {self.rng.choice('+-^*+')} {right})"

    def condition(self, depth=1):
        kind = self.rng.randrange(6)
        if kind < 2 and depth:
            return f"({self.condition(depth - 1)} {['&&', '||'][kind]} {self.condition(depth - 1)})"
        if kind == 2:
            return f"({self.variable()} < {self.atom()})"
        return f"({self.value(depth)} % {self.rng.choice([2, 3, 7])} == 0)"

    def block(self, depth):
        simple = [self.assignment] * 3 + [self.store]
        compound = [self.branch, self.branch, self.switch, self.counted_loop, self.plain_loop]
        if not self.is_plain:
            simple += [self.call, self.call, self.early_exit, self.escape]
            compound += [self.open_loop, self.irreducible_loop]
        makers = simple + compound * 2 if depth else simple
        chosen = self.rng.choices(makers, k=self.rng.randint(1, 2))
        return "{\n" + "\n".join(make(depth - 1) for make in chosen) + "\n}"

    def assignment(self, _):
        return f"{self.variable()} {self.rng.choice('+^-')}= {self.value()};"

    def store(self, _):
        return f"data[{self.atom()} % 64] += {self.value(1)};"

    def call(self, depth):
        if not self.callees:
            return self.assignment(depth)
        # A statement of its own, since the order of operands' side effects is not specified.
        call = f"{self.rng.choice(self.callees)}({self.value(1)}, {self.atom()})"
        return f"if (fuel) {{ fuel--; {self.variable()} = {call}; }}"

    def early_exit(self, _):
        exits = ["return a ^ c", "goto out"] + ["break", "continue"] * (2 if self.loops else 0)
        return f"if ({self.condition()}) {self.rng.choice(exits)};"

    def escape(self, _):
        return f"{self.rng.choice(['maybe_jump', 'maybe_jump', 'maybe_exit'])}({self.value(1)});"

    def branch(self, depth):
        text = f"if ({self.condition()}) {self.block(depth)}"
        return text + (f" else {self.block(depth)}" if self.rng.randrange(2) else "")

    def switch(self, depth):
        labels = [f"case {n}" for n in self.rng.sample(range(6), self.rng.randint(1, 4))]
        labels += ["default"] * self.rng.randrange(2)
        ends = ["", " break;", " break;"]
        arms = (f"{label}: {self.block(depth // 2)}{self.rng.choice(ends)}" for label in labels)
        return f"switch ({self.value(1)} % 6) {{\n" + "\n".join(arms) + "\n}"

    def loop_body(self, depth):
        self.loops += 1
        body = self.block(depth)
        self.loops -= 1
        return body

    def counted_loop(self, depth):
        index, most = self.fresh("i"), 6 if self.indices else 40
        limit = self.rng.choice([f"{self.atom()} % {most}", self.rng.randrange(most)])
        self.indices.append(index)
        body = self.loop_body(depth)
        self.indices.pop()
        return f"for (unsigned {index} = 0, n = {limit}; {index} < n; {index}++) {body}"

    def plain_loop(self, depth):
        was_plain, self.is_plain = self.is_plain, True
        loop = self.counted_loop(min(depth, 1))
        self.is_plain = was_plain
        return loop

    def open_loop(self, depth):
        goes_on, body = f"fuel && fuel-- && {self.condition()}", self.loop_body(depth)
        return self.rng.choice([f"while ({goes_on}) {body}", f"do {body} while ({goes_on});"])

    def irreducible_loop(self, depth):
        top, middle = self.fresh("top"), self.fresh("middle")
        return (
            f"if ({self.condition()}) goto {middle};\n"
            f"{top}: {self.block(depth)}\n{middle}: {self.block(depth // 2)}\n"
            f"if (fuel && fuel-- && {self.condition()}) goto {top};"
        )


def functions(rng):
    """The definitions of some functions, and of the array `functions` that points to them."""
    parts, leaves, callees = [], [], []

    def define(prefix, name, body):
        head = f"{prefix} unsigned {name}(unsigned a, unsigned b)"
        parts.append(f"{head} {{\nunsigned c = a ^ b;\n{body}\nout: return a + b + c;\n}}\n")

    # Small, free of side effects, and sure to be inlined.
    for name in ("leaf0", "leaf1", "leaf2"):
        writer = Function(rng, list(leaves), [])
        guard = f"if ({writer.condition(0)}) return {writer.value(1)};"
        define("static inline", name, rng.choice([guard, writer.assignment(0)]))
        leaves.append(name)
    for name in (f"f{number}" for number in range(6)):
        writer = Function(rng, leaves, list(callees))
        prefix = rng.choice(["", "static", "static inline", "__attribute__((noinline))"])
        define(prefix, name, writer.block(rng.randint(1, 3)) + writer.block(2))
        callees.append(name)
    table = f"static unsigned (*const functions[])(unsigned, unsigned) = {{{', '.join(callees)}}};"
    return [*parts, table]


def program(seed):
    rng = random.Random(seed)
    return "\n".join([PRELUDE, *functions(rng), narrow_loops.source(rng), MAIN])


if __name__ == "__main__":
    print(program(int(sys.argv[1])), end="")
