"""Makes a random program in C, C++ or Rust, whose calls may be left in any abrupt way.

It comes in two texts with the same lines. One is to be measured. The other tallies by itself how
often control comes to each place, and says what each line's count must then be.
"""

import random
from dataclasses import dataclass, field

FUNCTIONS = 7

C_START = """\
#include <setjmp.h>
#ifdef __cplusplus
extern "C" {
#endif
int pick(int), may_leave(void);
void tally(int), may_end(void), unguard(void), use(void *), drive(void (*)(void), int);
jmp_buf *guard(void);
#ifdef __cplusplus
}
struct Local { ~Local() { may_end(); } };
static int leave() { return may_leave() ? throw 1 : 0; }
#else
static int leave(void) { return may_leave(); }
#endif
static int call(int a, const char *b, int c) { return leave() + a + c; }"""

RUST_START = """\
#![allow(warnings)]
mod c { extern "C-unwind" { pub fn pick(n: i32) -> i32; pub fn may_leave() -> i32;
pub fn tally(i: i32); pub fn drive(f: extern "C-unwind" fn(), jumps: i32); } }
fn pick(n: i32) -> i32 { unsafe { c::pick(n) } }
fn tally(i: i32) { unsafe { c::tally(i) } }
fn leave() -> i32 { if unsafe { c::may_leave() } != 0 { std::panic::resume_unwind(Box::new(1)) } 0 }
fn call(a: i32, b: &str, c: i32) -> i32 { leave() + a + c }
struct Local; impl Drop for Local { fn drop(&mut self) { std::hint::black_box(0); } }"""

ENDS = {
    "c": "static void one(void) { if (!setjmp(*guard())) f0(); unguard(); }\n"
    "int main(void) { drive(one, 1); }",
    "cpp": "int main() { drive([] { try { f0(); } catch (int) {} }, 0); }",
    "rs": 'extern "C-unwind" fn one() { let _ = std::panic::catch_unwind(f0); }\n'
    "fn main() { unsafe { c::drive(one, 0) } }",
}


@dataclass
class Line:
    plain: str
    tallying: str
    exactly: list[int] = field(default_factory=list)
    """Its count is the highest of these tallies."""
    at_most: list[int] = field(default_factory=list)
    """It has not run unless one of these tallies has."""


@dataclass(frozen=True)
class Place:
    function: int
    depth: int = 0
    in_loop: bool = False
    may_jump: bool = True


class Program:
    def __init__(self, language, seed):
        self.language, self.is_rust = language, language == "rs"
        self.random, self.tallies = random.Random(f"{language} {seed}"), 0
        self.lines = []
        self.functions = {}
        """For each one's first line, the tallies of its calls and of its returns."""
        self.untallied(RUST_START if self.is_rust else C_START)
        for number in reversed(range(FUNCTIONS)):
            self.function(number)
        self.untallied(ENDS[language])

    def text(self, is_tallying):
        return "".join((it.tallying if is_tallying else it.plain) + "\n" for it in self.lines)

    def untallied(self, text):
        self.lines += [Line(row, row) for row in text.splitlines()]

    def tally(self):
        self.tallies += 1
        return self.tallies

    def add(self, depth, text, exactly=None, at_most=()):
        """In `text`, `@N` tallies before a statement, and `?N` before a condition."""
        plain, tallying, found = [], [], []
        for word in text.split(" "):
            if word[:1] in ("@", "?") and word[1:].isdigit():
                found.append(int(word[1:]))
                then = "== () &&" if self.is_rust else ","
                tallying.append(f"tally({word[1:]}){';' if word[0] == '@' else then}")
            else:
                plain.append(word)
                tallying.append(word)
        texts = ("  " * depth + " ".join(words) for words in (plain, tallying))
        self.lines.append(Line(*texts, found if exactly is None else exactly, list(at_most)))

    def function(self, number):
        called, self.returned = self.tally(), self.tally()
        self.functions[len(self.lines) + 1] = (called, self.returned)
        apart = self.random.random() < 0.3
        if self.is_rust:
            start = f"{'#[inline(never)] ' * apart}fn f{number}() -> i32"
        else:
            start = f"{'__attribute__((noinline)) ' * apart}static int f{number}(void)"
        self.add(0, f"{start} {{ @{called}")
        jumps = self.statements(Place(number, 1), 3, 6)
        self.add(1, f"@{self.tally()} @{self.returned} return 1;", exactly=[self.tallies])
        self.add(0, "}", [self.returned] * (not jumps), at_most=[self.returned])

    def call(self, place):
        callee = self.random.randint(place.function + 1, FUNCTIONS + 2)
        return f"f{callee}()" if callee < FUNCTIONS else "leave()"

    def condition(self, place):
        choices = ["pick(2) == 0", "pick(5) > 0", f"pick(2) == {self.call(place)}"]
        choices.append(f"pick(3) > 0 && {self.call(place)} < pick(3)")
        return self.random.choice(choices)

    def statements(self, place, least=1, most=3):
        """Tells whether some of them jump."""
        simple = [self.simple] * 4 + [self.long_call, self.declaration, self.selection]
        nested = [self.branch, self.branch, self.loop, self.choice, self.handler, self.jump]
        kinds = simple + nested * (place.depth < 4)
        count = self.random.randint(least, most)
        return any([self.random.choice(kinds)(place) for _ in range(count)])  # noqa: C419

    def simple(self, place):
        self.add(place.depth, f"@{self.tally()} {self.call(place)};")

    def long_call(self, place):
        start = self.tally()
        self.add(place.depth, f"@{start} call(")
        for argument in ("1,", '")",', f"{self.call(place)});"):
            self.add(place.depth + 2, argument, exactly=[start])

    def selection(self, place):
        """Where both values are constants, clang makes no branch."""
        condition = self.condition(place)
        value = (
            f"if {condition} {{ 1 }} else {{ 2 }}" if self.is_rust else f"( {condition} ) ? 1 : 2"
        )
        # After a fork in the condition, the line's later regions have higher counts than its start.
        here = self.tally()
        self.add(place.depth, f'@{here} call({value}, "", 0);', exactly=[], at_most=[here])

    def declaration(self, place):
        name = f"v{self.tally()}"
        choices = {
            "c": [f"int {name};", f"int {name} = 5; use(&{name});"],
            "cpp": [f"int {name};", f"Local {name};", f"int {name} = {self.call(place)};"],
            "rs": [f"let {name} = Local;", f"let {name} = {self.call(place)};"],
        }
        self.add(place.depth, f"@{self.tallies} {self.random.choice(choices[self.language])}")

    def block(self, place, start, closing, others=(), **changes):
        """After its opening line. Its body has the tally `start`, and its last line `others`."""
        inner = Place(**{**vars(place), "depth": place.depth + 1, **changes})
        jumps, end = self.statements(inner), self.tally()
        # A closing brace has its block's count if that has a jump. rustc has other rules.
        if jumps or self.is_rust:
            self.add(place.depth, f"@{end} {closing}", exactly=[], at_most=[start, *others])
        else:
            self.add(place.depth, f"@{end} {closing}", exactly=[end, *others])
        return jumps

    def parenthesised(self, text):
        return text if self.is_rust else f"( {text} )"

    def branch(self, place):
        here, then = self.tally(), self.tally()
        self.add(place.depth, f"@{here} if {self.parenthesised(self.condition(place))} {{ @{then}")
        if self.random.random() < 0.5:
            jumps = self.block(place, then, "}")
            self.lines[-1].at_most *= not self.is_rust
            return jumps
        other = self.tally()
        jumps = self.block(place, then, f"}} else {{ @{other}", [other])
        return self.block(place, other, "}") or jumps

    def loop(self, place):
        here, test, body = self.tally(), self.tally(), self.tally()
        condition = f"?{test} pick(3) > {self.random.choice(['0', self.call(place)])}"
        if self.is_rust and self.random.random() < 0.5:
            self.add(place.depth, f"@{here} for i in 0..pick(4) {{ @{body}")
        elif self.is_rust or self.random.random() < 0.5:
            self.add(place.depth, f"@{here} while {self.parenthesised(condition)} {{ @{body}")
        elif self.random.random() < 0.5:
            self.add(
                place.depth,
                f"@{here} for (volatile int i = 0; ?{test} i < 3; i = i + 1) {{ @{body}",
            )
        else:
            self.add(place.depth, f"@{here} do {{ @{body}")
            return self.block(place, body, f"}} while ( {condition} );", [test], in_loop=True)
        return self.block(place, body, "}", in_loop=True)

    def choice(self, place):
        word = "match" if self.is_rust else "switch"
        here, jumps = self.tally(), False
        self.add(place.depth, f"@{here} {word} {self.parenthesised('pick(3)')} {{")
        inside = len(self.lines)
        for label in ("0", "1", None):
            start = self.tally()
            if self.is_rust:
                self.add(place.depth, f"{label or '_'} => {{ @{start}", exactly=[], at_most=[start])
                jumps |= self.block(place, start, "}")
            else:
                # After a case that has a jump or a switch, clang's own mapping is wrong here.
                nests = any("switch" in it.plain for it in self.lines[inside:])
                text = f"{f'case {label}' if label else 'default'}: {{ @{start}"
                self.add(place.depth, text, [start] * (not jumps and not nests))
                jumps |= self.block(place, start, "break; }", in_loop=False)
        self.add(place.depth, "}", at_most=[here])
        return jumps

    def handler(self, place):
        here, depth = self.tally(), place.depth
        if self.is_rust:
            return self.add(depth, f"@{here} std::panic::catch_unwind(|| {self.call(place)});")
        caught = self.tally()
        if self.language == "c":
            self.add(depth, f"@{here} if (!setjmp(*guard())) {{")
            self.block(place, here, f"}} else {{ @{caught} unguard();", [caught], may_jump=False)
            self.lines[-1].plain = self.lines[-1].plain.replace("}", "unguard(); }")
            self.lines[-1].tallying = self.lines[-1].tallying.replace("}", "unguard(); }")
        else:
            self.add(depth, f"@{here} try {{")
            # After a `try` in which nothing can throw, clang's own counts are 0.
            self.simple(Place(place.function, depth + 1))
            jumps = self.block(place, here, f"}} catch (int) {{ @{caught}", [caught])
            return self.block(place, caught, "}") or jumps
        return self.block(place, caught, "}")

    def jump(self, place):
        if not place.may_jump:
            return False
        here, taken = self.tally(), self.tally()
        jump = self.random.choice(
            [f"@{self.returned} return 0", *["break", "continue"] * place.in_loop]
        )
        self.add(place.depth, f"@{here} if {self.parenthesised(self.condition(place))} {{ @{taken}")
        self.add(place.depth + 1, f"{jump};", exactly=[taken])
        self.add(place.depth, "}", at_most=[here])
        return True
