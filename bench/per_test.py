"""Measures `who` and `affected`, beside a raw profile, a merge and an export for each test."""

import os
import random
import re
import shutil
import statistics
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import scaling
from builder import llvm_tool
from process import BenchmarkError, Command, Finished, run
from results import Results
from sources import PROGRAMS, own
from store import FUNCTIONS, disk
from variants import VARIANTS

FEW, MANY = 500, 5000
"""Numbers of tests."""
PROCESSES, SWITCHES, LLVM = "a process for each test", "one process", "LLVM"
WAYS = (PROCESSES, SWITCHES)
WHO, AFFECTED, RECORD = "`who`", "`affected`", "recording"
STORE, SNAPSHOT = "store", "copies of the sources and mappings"

_CALLS = FUNCTIONS // 100
_SMALL = 100
SWITCH_ROWS = {
    f"{_SMALL} functions, one called": (_SMALL, 1),
    f"{FUNCTIONS:,} functions, one called": (FUNCTIONS, 1),
    f"{FUNCTIONS:,} functions, 1% called": (FUNCTIONS, _CALLS),
}

_FUNCTIONS_IN_UNIT, _LINES_IN_FUNCTION = 500, 3
_ASKED = 10_248
"""The function that is asked about and edited."""
_FILE = f"unit{_ASKED // _FUNCTIONS_IN_UNIT}.c"
_LINE = _ASKED % _FUNCTIONS_IN_UNIT * _LINES_IN_FUNCTION + 2
_SAMPLED_TESTS, _RECORDINGS = 20, 3


def _write_project(directory: Path, count: int) -> None:
    directory.mkdir(parents=True)
    functions = [
        text.replace("{ ", "{\n  ", 1).replace(" }\n", "\n}\n")
        for text in scaling.small_functions(count)
    ]
    for unit, first in enumerate(range(0, count, _FUNCTIONS_IN_UNIT)):
        text = "".join(functions[first : first + _FUNCTIONS_IN_UNIT])
        (directory / f"unit{unit}.c").write_text(text)
    names = [f"f{n}" for n in range(count)]
    (directory / "table.c").write_text(
        f"typedef int function(int, int *);\nfunction {', '.join(names)};\n"
        f"function *const functions[] = {{{', '.join(names)}}};\n"
        f"const int function_count = {count};\n"
    )
    shutil.copy(own("suite.c")[0], directory)
    (directory / ".gitignore").write_text("/suite\n")
    run(["git", "init"], cwd=directory)
    run(["git", "add", "."], cwd=directory)


def _data(tests: int) -> str:
    return f".instrlower-{tests}"


@contextmanager
def _edited(source: Path) -> Iterator[None]:
    """The file gets its date back too, or the next recording would take it to be out of date."""
    text, status = source.read_text(), source.stat()
    source.write_text(text.replace(f"return x + {_ASKED};", f"return x - {_ASKED};"))
    try:
        yield
    finally:
        source.write_text(text)
        os.utime(source, ns=(status.st_atime_ns, status.st_mtime_ns))


@dataclass
class PerTest:
    front_end: Path
    work: Path
    runs: int
    results: Results

    def __post_init__(self) -> None:
        chance = random.Random(0)
        self._rows = [chance.sample(range(FUNCTIONS), _CALLS) for _ in range(MANY)]
        self._plan = self.work / "plan"
        self._project = self.work / str(FUNCTIONS)

    def build(self) -> None:
        shutil.rmtree(self.work, ignore_errors=True)
        for count in (_SMALL, FUNCTIONS):
            _write_project(self.work / str(count), count)
            self._cov(self.work / str(count), ["sh", "-c", "$CC *.c -o suite"])
        self._plan.write_bytes(b"".join(array("H", row).tobytes() for row in self._rows))

    def _cov(self, project: Path, command: Command, *options: str) -> Finished:
        return run([self.front_end, "cov", *options, "--", *command], cwd=project)

    def _callers(self, tests: int) -> list[int]:
        return [test for test in range(tests) if _ASKED in self._rows[test]]

    def _record(self, way: str, tests: int) -> Finished:
        suite = ["./suite", str(self._plan), str(_CALLS)]
        each = f'for n in $(seq 0 {tests - 1}); do INSTRLOWER_TEST=test$n "$@" one $n || exit; done'
        commands = {
            PROCESSES: ["sh", "-c", each, "sh", *suite],
            SWITCHES: [*suite, "all", str(tests)],
        }
        return self._cov(self._project, commands[way], f"--dir={_data(tests)}")

    def _ask(self, tests: int, *arguments: str) -> Finished:
        expected = sorted(f"test{test}" for test in self._callers(tests))
        answer = run([self.front_end, *arguments, f"--dir={_data(tests)}"], cwd=self._project)
        if not expected or answer.output.splitlines() != expected:
            raise BenchmarkError(f"{arguments[0]} did not name just {expected}\n{answer.errors}")
        return answer

    def ours(self, way: str) -> None:
        def take_turns(row: str, runs: int, action: Callable[[int], Finished]) -> None:
            turns = [{tests: action(tests) for tests in (FEW, MANY)} for _ in range(runs)]
            for tests in (FEW, MANY):
                seconds = statistics.median(turn[tests].cpu_seconds for turn in turns)
                self.results.put(f"tests_{tests}", row, way, seconds)

        take_turns(RECORD, _RECORDINGS, lambda tests: self._record(way, tests))
        take_turns(WHO, self.runs, lambda tests: self._ask(tests, "who", f"{_FILE}:{_LINE}"))
        with _edited(self._project / _FILE):
            take_turns(AFFECTED, self.runs, lambda tests: self._ask(tests, "affected"))
        for row, name in ((STORE, "store"), (SNAPSHOT, "snapshot")):
            files = (self._project / _data(MANY) / name).rglob("*")
            self.results.put(f"tests_{MANY}", row, way, disk(filter(Path.is_file, files)))

    def theirs(self) -> None:
        """From a sample of the tests. llvm-cov is asked only for the one file."""
        suite, raw, merged = (self.work / name for name in ("suite", "profraw", "profdata"))
        flags = [*VARIANTS["builtin"].flags, f"-I{PROGRAMS.parents[1] / 'include'}"]
        run([llvm_tool("clang"), *flags, *sorted(self._project.glob("*.c")), "-o", suite])
        export: Command = [llvm_tool("llvm-cov"), "export", "--format=lcov", suite]
        callers, samples = self._callers(MANY), []
        for test in (callers[0], *range(_SAMPLED_TESTS - 1)):
            raw.unlink(missing_ok=True)
            command: Command = [suite, self._plan, str(_CALLS), "one", str(test)]
            ran = run(command, {"LLVM_PROFILE_FILE": str(raw)})
            merge = run([llvm_tool("llvm-profdata"), "merge", raw, "-o", merged])
            lcov = run([*export, f"--instr-profile={merged}", self._project / _FILE])
            if f"DA:{_LINE},{int(test in callers)}" not in lcov.output.splitlines():
                raise BenchmarkError(f"llvm-cov disagrees with the plan on test {test}")
            samples.append((ran.cpu_seconds, merge.cpu_seconds + lcov.cpu_seconds, disk([raw])))
        record, question, size = map(statistics.median, zip(*samples, strict=True))
        for row, value in ((RECORD, record), (WHO, question), (AFFECTED, question), (STORE, size)):
            self.results.put(f"tests_{MANY}", row, LLVM, value * MANY)

    def switch(self, row: str) -> None:
        functions, calls = SWITCH_ROWS[row]
        command: Command = ["./suite", self._plan, str(calls), "all", str(MANY)]
        outputs = [self._cov(self.work / str(functions), command) for _ in range(_RECORDINGS)]
        seconds = [float(re.findall(r"switch: (\S+)", it.output)[0]) for it in outputs]
        self.results.put("tests_switch", row, SWITCHES, statistics.median(seconds))
