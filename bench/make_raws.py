#!/usr/bin/env python3
"""Builds one large instrumented C++ program and runs it many times, for raw profiles to merge.

The program has long mangled names. Each run takes different paths, like the tests of one suite:
a shared core always runs, and most functions stay at zero.
"""

import argparse
import os
import random
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from process import BenchmarkError, run

FUNCTIONS_PER_MODULE = 100
MODULES_PER_UNIT = 25
FLAGS = {"frontend": "-fprofile-instr-generate", "ir": "-fprofile-generate"}
WORDS = [
    *("storage", "engine", "parser", "network", "buffer", "request", "index", "cursor"),
    *("planner", "journal", "segment", "channel", "decoder", "runtime", "registry", "snapshot"),
]
BODIES = [
    "return x + {k};",
    "return x * {k};",
    "return x & 1 ? x + {k} : x >> 1;",
    "if (x % 3 == 0) return {k}; if (x & 8) x ^= {k}; return x;",
    "for (U i = x & 7; i; --i) if (i & 2) x += {k}; return x;",
    "switch (x & 3) {{ case 0: return {k}; case 1: x += 2; break; case 2: x *= 3; }}"
    " return x > 9 && x & 4 ? x : 1;",
]
PRELUDE = """typedef unsigned U;
namespace collections { template <class K, class V> struct ordered_map; }
namespace memory { template <class T> struct shared_handle; }
struct request_context; struct configuration_entry;
typedef collections::ordered_map<configuration_entry,
                                 memory::shared_handle<request_context>> *Ctx;
typedef U (*Fn)(U, Ctx);
"""
MAIN = """extern "C" int atoi(const char *);
static unsigned long long state;
static U next() { state = state * 6364136223846793005ULL + 1442695040888963407ULL;
                  return state >> 33; }
int main(int, char **argv) {
  state = atoi(argv[1]);
  volatile U sink = 0;
  for (U m = 0; m < sizeof sizes / sizeof *sizes; ++m) {
    if (m % 5 == 4 || (m % 20 && next() % 8)) continue;
    for (U f = 0; f < sizes[m]; ++f)
      if (f % 4 != 3 && next() % 4)
        for (U n = 1u << next() % 9; n; --n) sink = modules[m][f](next(), 0);
  }
}
"""


@dataclass(frozen=True)
class Program:
    functions: int
    kind: str = "frontend"
    # A third of the functions are common to all variants, as with a shared dependency.
    variant: int = 0

    def units(self) -> list[str]:
        starts = range(0, self.functions, FUNCTIONS_PER_MODULE)
        sizes = [min(FUNCTIONS_PER_MODULE, self.functions - start) for start in starts]
        tags = [f"app{self.variant}_{m}" if m % 3 else f"common{m}" for m in range(len(sizes))]
        modules = list(map(_module, tags, sizes))
        starts = range(0, len(modules), MODULES_PER_UNIT)
        units = ["".join(modules[start : start + MODULES_PER_UNIT]) for start in starts]
        tables = "".join(f'extern "C" Fn {tag}_table[];\n' for tag in tags)
        tables += f"static Fn *modules[] = {{{', '.join(f'{tag}_table' for tag in tags)}}};\n"
        tables += f"static U sizes[] = {{{', '.join(map(str, sizes))}}};\n"
        return [PRELUDE + unit for unit in [*units, tables + MAIN]]


def _module(tag: str, size: int) -> str:
    rng = random.Random(tag)

    def phrase(words: int) -> str:
        return "_".join(rng.choices(WORDS, k=words))

    lines = [f"namespace {phrase(2)}::{phrase(2)}::{tag} {{"]
    names = [f"{phrase(rng.randint(2, 6))}_{index}" for index in range(size)]
    for name in names:
        body = rng.choice(BODIES).format(k=rng.randint(2, 999))
        lines.append(f"U {name}(U x, Ctx) {{ {body} }}")
    lines.append(f'extern "C" {{ Fn {tag}_table[] = {{{", ".join(names)}}}; }} }}')
    return "\n".join(lines) + "\n"


def raw_paths(directory: Path, files: int) -> list[Path]:
    return [directory / f"run-{index:05}.profraw" for index in range(files)]


def make_raws(program: Program, files: int, directory: Path, compiler: str | Path) -> None:
    """Leaves the `raw_paths` in `directory`."""
    directory.mkdir(parents=True, exist_ok=True)
    driver = [compiler, "--driver-mode=g++", "-std=c++17", "-O0", "-w", FLAGS[program.kind]]
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(os.cpu_count()) as pool:
        scratch = Path(name)

        def compile_unit(index: int, text: str) -> Path:
            source, output = scratch / f"unit{index}.cpp", scratch / f"unit{index}.o"
            source.write_text(text)
            run([*driver, "-c", source, "-o", output])
            return output

        def run_once(index: int, path: Path) -> None:
            # The runtime would expand a % in the directory's name, but not in a link's target.
            target = scratch / "runs" / path.name
            run([scratch / "program", str(index + 1)], {"LLVM_PROFILE_FILE": str(target)})

        units = program.units()
        objects = list(pool.map(compile_unit, range(len(units)), units))
        run([*driver, "-Wl,--build-id", *objects, "-o", scratch / "program"])
        (scratch / "runs").symlink_to(directory.resolve())
        list(pool.map(run_once, range(files), raw_paths(directory, files)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--functions", type=int, default=20_000)
    parser.add_argument("--files", type=int, default=200)
    parser.add_argument("--kind", choices=FLAGS, default="frontend")
    parser.add_argument("--variant", type=int, default=0, help="makes a different program")
    parser.add_argument("--compiler", default="clang-22")
    args = parser.parse_args()
    if min(args.functions, args.files) < 1:
        parser.error("--functions and --files must be at least 1")
    program = Program(args.functions, args.kind, args.variant)
    try:
        make_raws(program, args.files, args.directory, args.compiler)
    except BenchmarkError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
