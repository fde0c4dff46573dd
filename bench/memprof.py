"""Measures the writer's merge of MemProf heap profiles beside that of `llvm-profdata`."""

import random
import shutil
import statistics
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from builder import llvm_tool
from process import BenchmarkError, Command, run
from results import Results

OURS, THEIRS = "instrlower-profdata", "llvm-profdata"
_FILES = 10
ONE, MANY, YAML = ROWS = ("one raw file", f"{_FILES} raw files", "one YAML file")

_LAYERS, _WIDTH, _PATHS = 8, 2500, 8
_FLAGS = ["-O1", "-gmlt", "-fdebug-info-for-profiling", "-fmemory-profile"]
# The runtime follows frame pointers, and a tail call would leave no frame.
_FLAGS += ["-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"]


def _layer(layer: int) -> str:
    """Each function calls one of two in the next layer, or allocates, through an inlined one."""
    choices, lines = random.Random(layer), []
    for n in range(_WIDTH):
        if layer + 1 < _LAYERS:
            a, b = (f"stage{layer + 1}_{callee}" for callee in choices.sample(range(_WIDTH), 2))
            lines.append(f"char *{a}(unsigned), *{b}(unsigned);")
            body = f"return path & 1 ? {a}(path >> 1) : {b}(path >> 1);"
        else:
            body = f"return new char[{8 + n % 100}];"
        lines.append(f"static inline char *helper{n}(unsigned path) {{\n  {body}\n}}")
        lines.append(f"char *stage{layer}_{n}(unsigned path) {{\n  return helper{n}(path);\n}}")
    return "\n".join(lines) + "\n"


def _main() -> str:
    """Run 0 takes every path from every function of the first layer, and other runs about half."""
    roots = [f"stage0_{n}" for n in range(_WIDTH)]
    return f"""#include <stdlib.h>
char {", ".join(f"*{root}(unsigned)" for root in roots)};
char *(*roots[])(unsigned) = {{{", ".join(roots)}}};
int main(int, char **argv) {{
  int seed = atoi(argv[1]);
  srand(seed);
  for (auto root : roots)
    for (unsigned path = 0; path < {_PATHS}; path++)
      if (seed == 0 || rand() % 2) delete[] root(path);
}}
"""


@dataclass(frozen=True)
class Merges:
    writer: Path
    peak: Path
    """Runs a command, and prints its peak memory."""
    work: Path
    runs: int
    results: Results

    def measure(self) -> None:
        shutil.rmtree(self.work, ignore_errors=True)
        self.work.mkdir(parents=True)
        program = self._build()
        raws = [self._profile(program, seed) for seed in range(_FILES)]
        self._compare(MANY, program, raws)
        self._compare(ONE, program, raws[:1])
        yaml = self._print(self.work / THEIRS).rename(self.work / "input.yaml")
        self._compare(YAML, program, [yaml])

    def _build(self) -> Path:
        clang, program = llvm_tool("clang++"), self.work / "program"

        def compile_unit(number: int, text: str) -> Path:
            source = self.work / f"unit{number}.cpp"
            source.write_text(text)
            run([clang, *_FLAGS, "-c", source, "-o", source.with_suffix(".o")])
            return source.with_suffix(".o")

        texts = [*map(_layer, range(_LAYERS)), _main()]
        with ThreadPoolExecutor(2) as pool:
            objects = list(pool.map(compile_unit, range(len(texts)), texts))
        run([clang, *_FLAGS, "-Wl,--build-id", *objects, "-o", program])
        return program

    def _profile(self, program: Path, seed: int) -> Path:
        run([program, str(seed)], {"MEMPROF_OPTIONS": f"log_path={self.work}/run{seed}"})
        (raw,) = self.work.glob(f"run{seed}.*")
        return raw

    def _print(self, indexed: Path) -> Path:
        yaml = indexed.with_suffix(".yaml")
        run([llvm_tool(THEIRS), "show", "--memory", indexed, "-o", yaml])
        return yaml

    def _lines(self, indexed: Path) -> Counter[str]:
        """In no order, since LLVM's threads append a function's allocations in their own."""
        with self._print(indexed).open() as lines:
            return Counter(lines)

    def _compare(self, row: str, program: Path, inputs: list[Path]) -> None:
        """Records nothing unless both outputs hold the same."""
        merge: Command = ["merge", "--profiled-binary", program, *inputs]
        commands: dict[str, Command] = {
            OURS: [self.writer, *merge, "--for-llvm=22"],
            # With fewer threads than inputs, it leaves some of them out.
            THEIRS: [llvm_tool(THEIRS), *merge, "-j", str(len(inputs))],
        }
        samples: dict[tuple[str, str], list[float]] = defaultdict(list)
        for name in [OURS, THEIRS] * self.runs:
            finished = run([self.peak, *commands[name], "-o", self.work / name])
            samples["heap_time", name].append(finished.cpu_seconds)
            samples["heap_memory", name].append(int(finished.output))
        if self._lines(self.work / OURS) != self._lines(self.work / THEIRS):
            raise BenchmarkError(f"{row}: {OURS} and {THEIRS} in {self.work} differ")
        for (metric, name), values in samples.items():
            self.results.put(metric, row, name, statistics.median(values))
        self.results.put("heap_input", row, OURS, sum(path.stat().st_size for path in inputs))
