"""Measures `instrlower report --lcov` beside `llvm-cov export -format=lcov`."""

import filecmp
import random
import re
import shutil
import statistics
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import scaling
from builder import Builder, llvm_tool
from process import BenchmarkError, Command, run
from results import Results
from sources import c_program
from variants import VARIANTS
from workloads import REAL, WORKLOADS

OURS, THEIRS = "instrlower", "llvm-cov"
BINARIES = 30
FAMILIES = {f"{BINARIES} binaries with {program}": program for program in ("sqlite", "cxx")}
"""Sets of different binaries, by the program whose code they share."""
SMALL, LARGE = "20,000 functions", "200,000 functions"
ROWS = (*REAL, SMALL, LARGE, *FAMILIES)

_UNITS = {SMALL: 4, LARGE: 40}
_FUNCTIONS_IN_UNIT, _OWN_FUNCTIONS = 5000, 50
_BUILTIN = VARIANTS["builtin"]
_UNOPTIMISED = WORKLOADS["sqlite-O0"].recipe


def _write_unit(directory: Path, name: str, count: int) -> Path:
    """Small functions, of which a constructor calls two in three."""
    functions = "".join(scaling.small_functions(count)).replace("; ", ";\n  ")
    table = ", ".join(f"f{n}" for n in range(count) if n % 3)
    text = (
        f"{functions}static int (*const called[])(int, int *) = {{{table}}};\n"
        "__attribute__((constructor)) static void call(void) {\n"
        f"  static int memory[{count + 8}];\n"
        "  for (int i = 0; i < sizeof called / sizeof *called; i++) called[i](i % 5, memory);\n"
        "}\n"
    )
    source = directory / f"{name}.c"
    source.write_text(re.sub(r"\bf(?=\d)", f"{name}_", text))
    return source


@dataclass(frozen=True)
class Export:
    builder: Builder
    front_end: Path
    work: Path
    runs: int
    jobs: int
    instructions: bool
    results: Results

    def build(self, row: str) -> list[Path]:
        """A row's binaries."""
        self.work.mkdir(exist_ok=True)
        if row in REAL:
            return [self.builder.build(WORKLOADS[row], _BUILTIN).executable]
        with ThreadPoolExecutor(self.jobs) as pool:
            if row in FAMILIES:
                shared = c_program(FAMILIES[row])
                names = [f"own{n}" for n in range(BINARIES)]
                units = [_write_unit(self.work, name, _OWN_FUNCTIONS) for name in names]
                programs = [replace(shared, sources=[*shared.sources, unit]) for unit in units]
                builds = pool.map(lambda it: self.builder.build_c(it, _BUILTIN), programs)
                return [build.executable for build in builds]
            names = [f"unit{n}" for n in range(_UNITS[row])]
            units = [_write_unit(self.work, name, _FUNCTIONS_IN_UNIT) for name in names]
            loops = c_program("loops")
            whole = replace(loops, sources=[*loops.sources, *units])
            list(
                pool.map(lambda it: self.builder.compile(it, whole, _BUILTIN, _UNOPTIMISED), units)
            )
            return [self.builder.build_c(whole, _BUILTIN, _UNOPTIMISED).executable]

    def _profile(self, row: str, binaries: list[Path]) -> Path:
        raws, merged = self.work / "raws", self.work / "merged.profdata"
        shutil.rmtree(raws, ignore_errors=True)
        arguments = ["1", "1", *(["saxpy"] if row in _UNITS else [])]
        for binary in binaries:
            run([binary, *arguments], {"LLVM_PROFILE_FILE": str(raws / "%p.profraw")})
        run([llvm_tool("llvm-profdata"), "merge", raws, "-o", merged])
        return merged

    def _commands(self, profile: Path, binaries: list[Path]) -> dict[str, Command]:
        objects = [f"--object={binary}" for binary in binaries]
        ours: Command = [self.front_end, "report", "--profile", profile, *objects, "--include=*"]
        theirs: Command = [llvm_tool("llvm-cov"), "export", "--instr-profile", profile, *objects]
        return {
            OURS: [*ours, "--lcov", self.work / OURS],
            THEIRS: [*theirs, "--format=lcov"],
        }

    def _count_instructions(self, command: Command) -> tuple[int, str]:
        counted = self.work / "cachegrind.out"
        valgrind = ["valgrind", "--quiet", "--tool=cachegrind", "--cache-sim=no"]
        output = run([*valgrind, f"--cachegrind-out-file={counted}", *command]).output
        (total,) = re.findall(r"^summary: (\d+)", counted.read_text(), re.MULTILINE)
        return int(total), output

    def measure(self, row: str, binaries: list[Path]) -> None:
        """Records nothing unless the two files are the same."""
        commands = self._commands(self._profile(row, binaries), binaries)
        peak = self.builder.build_tool("peak.c")
        samples: dict[tuple[str, str], list[float]] = defaultdict(list)
        (self.work / OURS).unlink(missing_ok=True)
        order = random.Random(0)
        for _ in range(1 if self.instructions else self.runs):
            for name in order.sample([OURS, THEIRS], 2):
                if self.instructions:
                    cost, output = self._count_instructions(commands[name])
                    samples["export_time", name].append(cost)
                else:
                    finished = run([peak, *commands[name]])
                    output, _, peak_bytes = finished.output.rstrip().rpartition("\n")
                    samples["export_time", name].append(finished.cpu_seconds)
                    samples["export_memory", name].append(int(peak_bytes))
                if name == THEIRS:
                    (self.work / THEIRS).write_text(output.rstrip() + "\n")
        filecmp.clear_cache()
        if not filecmp.cmp(self.work / OURS, self.work / THEIRS, shallow=False):
            raise BenchmarkError(f"{OURS} and {THEIRS} in {self.work} differ")
        for (metric, name), values in samples.items():
            self.results.put(metric, row, name, statistics.median(values))
        self.results.put("export_size", row, OURS, (self.work / OURS).stat().st_size)
