#!/usr/bin/env python3
"""Measures `instrlower-profdata merge` beside `llvm-profdata merge` and `cat`.

Prints one Markdown table. The three take turns on each workload, each with its default number of
threads, and a figure is a median. Every output must equal that of `llvm-profdata merge -j 1`.
"""

import argparse
import filecmp
import statistics
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from make_raws import Program, make_raws, raw_paths
from process import BenchmarkError, Command, Finished, progress, run

PROGRAMS_MIXED = 4
TIMES_THE_FILES = 10
# A merge of one file is over too quickly for a few runs to give a steady median.
EXTRA_RUNS_OF_ONE_FILE = 7
# How far from exactly linear time and exactly flat memory still counts as such.
SCALING_SLACK = 1.2


@dataclass(frozen=True)
class Workload:
    name: str
    inputs: list[Path]
    target_speedup: int
    target_memory: float | None = None


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: float


@dataclass(frozen=True)
class Bench:
    writer: Path
    work: Path
    llvm: int
    functions: int
    files: int
    runs: int

    def ours(self, inputs: list[Path], output: Path | None = None) -> Command:
        output = output or self.work / "ours.profdata"
        return [self.writer, "merge", f"--for-llvm={self.llvm}", *inputs, "-o", output]

    def theirs(self, arguments: Command) -> Command:
        output = self.work / "theirs.profdata"
        return [f"llvm-profdata-{self.llvm}", "merge", *arguments, "-o", output]

    def check_output(self, name: str, arguments: Command) -> None:
        run(self.theirs(["-j", "1", *arguments]))
        filecmp.clear_cache()
        if not filecmp.cmp(self.work / "ours.profdata", self.work / "theirs.profdata", False):
            raise BenchmarkError(f"{name}: the outputs in {self.work} differ")

    def raws(self, files: int, kind: str = "frontend", variant: int = 0) -> list[Path]:
        directory = self.work / f"llvm{self.llvm}-{kind}{variant}-{self.functions}x{files}"
        finished = directory / "finished"
        if not finished.exists():
            progress(f"making {directory.name}")
            program = Program(self.functions, kind, variant)
            make_raws(program, files, directory, f"clang-{self.llvm}")
            finished.touch()
        return raw_paths(directory, files)

    def indexed(self, raws: list[Path]) -> list[Path]:
        paths = [raw.with_suffix(".profdata") for raw in raws]
        for raw, path in zip(raws, paths, strict=True):
            run(self.ours([raw], path))
        return paths

    def workloads(self) -> list[Workload]:
        one = self.raws(self.files)
        share = self.files // PROGRAMS_MIXED
        others = [self.raws(share, variant=variant) for variant in range(1, PROGRAMS_MIXED)]
        mixed = [raw for turn in zip(one[:share], *others, strict=True) for raw in turn]
        return [
            Workload("one program", one, 20, 0.5),
            Workload("four programs mixed", mixed, 20, 0.5),
            Workload("IR PGO with value sites", self.raws(self.files, "ir"), 10),
            Workload("a single file", one[:1], 2),
            Workload("indexed inputs", self.indexed(one), 2),
        ]

    def compare(self, workload: Workload) -> list[str]:
        progress(f"merging: {workload.name}")
        inputs = workload.inputs
        runs = self.runs * (EXTRA_RUNS_OF_ONE_FILE if len(inputs) == 1 else 1)
        ours, theirs, cat = take_turns([self.ours(inputs), self.theirs(inputs), read(inputs)], runs)
        self.check_output(workload.name, inputs)
        speedup, memory = theirs.seconds / ours.seconds, ours.peak_bytes / theirs.peak_bytes
        target, met = f"{workload.target_speedup}x", speedup >= workload.target_speedup
        if workload.target_memory:
            target += f", memory {workload.target_memory}"
            met &= memory <= workload.target_memory
        against = ["llvm-profdata", f"{speedup:.1f}x faster", f"{memory:.2f}"]
        return row(workload.name, ours, cat, against, target, met)

    def scale(self) -> list[str]:
        name = "ten times the files, `ulimit -n 256`"
        progress(f"merging: {name}")
        few = self.raws(self.files)
        many = few * TIMES_THE_FILES
        limit = ["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh"]
        commands = [[*limit, *self.ours(few)], [*limit, *self.ours(many)], read(many)]
        base, ours, cat = take_turns(commands, self.runs)
        self.check_output(name, [f"--weighted-input={TIMES_THE_FILES},{raw}" for raw in few])
        time, memory = ours.seconds / base.seconds, ours.peak_bytes / base.peak_bytes
        met = max(time / TIMES_THE_FILES, memory) <= SCALING_SLACK
        against = ["our one program", f"{time:.1f}x the time", f"{memory:.2f}"]
        return row(name, ours, cat, against, "linear, memory flat", met)

    def table(self) -> Iterator[list[str]]:
        header = ["workload", "our CPU time", "our peak", "time over `cat`", "against"]
        header += ["CPU time", "peak memory", "target", "met"]
        yield header
        yield ["---"] * len(header)
        yield from map(self.compare, self.workloads())
        yield self.scale()


def read(inputs: list[Path]) -> Command:
    return ["sh", "-c", 'exec cat "$@" >/dev/null', "sh", *inputs]


def take_turns(commands: list[Command], runs: int) -> list[Cost]:
    def median(results: tuple[Finished, ...]) -> Cost:
        seconds = statistics.median(result.cpu_seconds for result in results)
        return Cost(seconds, statistics.median(result.peak_bytes for result in results))

    rounds = [[run(command) for command in commands] for _ in range(runs)]
    return list(map(median, zip(*rounds, strict=True)))


def row(name: str, ours: Cost, cat: Cost, against: list[str], target: str, met: bool) -> list[str]:
    own = [f"{ours.seconds:.3f} s", f"{ours.peak_bytes / 2**20:.0f} MiB"]
    over_cat = f"{ours.seconds / cat.seconds:.1f}x"
    return [name, *own, over_cat, *against, target, "yes" if met else "no"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--writer", type=Path, required=True, help="the binary to measure")
    parser.add_argument("--work", type=Path, required=True, help="keeps the inputs, about 2 GB")
    parser.add_argument("--llvm", type=int, default=22, help="the release to compare with")
    parser.add_argument("--functions", type=int, default=20_000)
    parser.add_argument("--files", type=int, default=200)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    if min(args.functions, args.runs) < 1 or args.files < PROGRAMS_MIXED:
        parser.error(f"--functions and --runs must be at least 1, and --files {PROGRAMS_MIXED}")
    paths = args.writer.resolve(), args.work.resolve()
    bench = Bench(*paths, args.llvm, args.functions, args.files, args.runs)
    try:
        print("\n".join(f"| {' | '.join(cells)} |" for cells in bench.table()))
    except BenchmarkError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
