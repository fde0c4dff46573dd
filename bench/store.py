"""Measures what a store costs, beside LLVM's ordinary write and the same build without a store."""

import random
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import counts
import scaling
import speed
from builder import RELEASE
from process import BenchmarkError, Command, Finished, run
from results import Results
from trial import Trial
from writer import take_turns

FUNCTIONS = 20_000
_ONE_PERCENT = FUNCTIONS // 100

TOUCHED = {"one function": 1, "1% of them": _ONE_PERCENT, "all of them": FUNCTIONS}
"""How many functions a run calls."""
NEW_BUILD = "1%, build not yet known"

MANY_RUNS = 1000
DISK, APPARENT, MERGE = "disk", "apparent size", "CPU time to merge"

_CROWDS = {"first": (1, 0), "crowded": (20, 200)}
"""The processes, and the threads that each has, before any thread is timed."""
WHOLE_START, FIRST_CALL = "from `pthread_create`", "its first call alone"

FORKS = {
    f"{touched}, child {does}": (calls, end)
    for touched, calls in (("1% touched", _ONE_PERCENT), ("all touched", FUNCTIONS))
    for does, end in (("calls `_exit`", "_exit"), ("counts and exits", "exit"))
}

_THREADS = 1000
_PAGE_BYTES, _COUNTERS_IN_PAGE, _PAGES = 4096, 512, 2048
SPREADS = {"1 page each": 1, "10 pages each": 10, "100 pages each": 100}
ENDS = {"alive": "_exit", "after exit": "exit"}
"""`_exit` leaves the store as it is while the threads are alive."""

# Multiples of --runs. A difference of 2% takes many runs to show, and a start-up is short.
_RUN_TIME_REPEATS, _START_UP_REPEATS = 4, 10


def _write_unit(source: Path, functions: list[str]) -> Path:
    """With the table through which programs/c/driver.c calls them."""
    names = ", ".join(f"f{n}" for n in range(len(functions)))
    table = f"int (*const functions[])(int, int *) = {{{names}}};\n"
    source.write_text(f"{''.join(functions)}{table}const int function_count = {len(functions)};\n")
    return source


def write_functions(directory: Path) -> Path:
    return _write_unit(directory / "store-functions.c", scaling.small_functions(FUNCTIONS))


def write_pages(directory: Path) -> Path:
    """Each function has a page of counters. Dead code gets counters too, and compiles quickly."""
    dead = f"if (0) {{ {'if (x) {} ' * (_COUNTERS_IN_PAGE - 2)}}}"
    functions = [f"int f{n}(int x, int *p) {{ {dead} return x + {n}; }}\n" for n in range(_PAGES)]
    return _write_unit(directory / "store-pages.c", functions)


@dataclass(frozen=True)
class Peers:
    """One program, counting in each of three ways."""

    builtin: Trial
    plain: Trial
    """The executable of `store`, run without one."""
    store: Trial

    def __iter__(self) -> Iterator[Trial]:
        return iter((self.builtin, self.plain, self.store))


def _run(trial: Trial, *arguments: str | int, under: Command = ()) -> Finished:
    return trial.run_with([*map(str, arguments)], "run%p.profraw", under)


def _merged(trial: Trial) -> Path:
    return trial.profiles / "merged.profdata"


def disk(files: Iterable[Path]) -> int:
    return sum(file.stat().st_blocks * 512 for file in files)


@dataclass(frozen=True)
class Store:
    writer: Path
    runs: int
    results: Results

    def _check(self, peers: Peers) -> None:
        counts.require_equal(self._counts(peers.store), self._counts(peers.builtin))

    def _counts(self, trial: Trial) -> counts.Counts:
        if trial.variant.store:
            run(self._merge(trial))
            return counts.read([_merged(trial)])
        return counts.read(trial.outputs())

    def _merge(self, trial: Trial) -> Command:
        inputs = [trial.store] if trial.variant.store else trial.outputs()
        return [self.writer, "merge", f"--for-llvm={RELEASE}", *inputs, "-o", _merged(trial)]

    def _medians(
        self,
        peers: Peers,
        runs: int,
        sample: Callable[[Trial, int], Mapping[tuple[str, str], float]],
    ) -> None:
        """`sample(trial, turn)` gives figures by metric and row. The last turn is checked."""
        samples: dict[tuple[str, str, str], list[float]] = defaultdict(list)
        order = random.Random(0)
        for turn in range(runs):
            for trial in order.sample([*peers], 3):
                for (metric, row), value in sample(trial, turn).items():
                    samples[metric, row, trial.variant.name].append(value)
        self._check(peers)
        for key, values in samples.items():
            self.results.put(*key, statistics.median(values))

    def run_time(self, peers: Peers, instructions: bool, jobs: int) -> None:
        for trial in peers:
            trial.clear()
        if len({trial.run(1, 1).output for trial in peers}) > 1:
            raise BenchmarkError("its output differs from the built-in's")
        self._check(peers)
        # Apart from the figures for `share` that other variants are compared with.
        timed, pair = Results("", self.results.unit), [peers.plain, peers.store]
        if instructions:
            speed.count_instructions(pair, jobs, timed)
        else:
            speed.measure_time(pair, 1, self.runs * _RUN_TIME_REPEATS, timed)
        row = peers.store.workload.name
        for variant, value in timed.figures["time"][row].items():
            self.results.put("store_time", row, variant, value)

    def start_up(self, peers: Peers) -> None:
        def measure(row: str, calls: int) -> None:
            def sample(trial: Trial, turn: int) -> dict[tuple[str, str], float]:
                trial.clear(keep_build=row != NEW_BUILD)
                finished = _run(trial, "touch", calls, turn)
                return {
                    ("store_start_wall", row): finished.wall_seconds,
                    ("store_start_cpu", row): finished.cpu_seconds,
                }

            self._medians(peers, self.runs * _START_UP_REPEATS, sample)

        # The first row leaves the build known for the others.
        for row, calls in {NEW_BUILD: _ONE_PERCENT, **TOUCHED}.items():
            measure(row, calls)

    def many_runs(self, peers: Peers) -> None:
        pair = (peers.builtin, peers.store)
        for trial in pair:
            trial.clear()
        for seed in range(MANY_RUNS):
            for trial in pair:
                _run(trial, "touch", _ONE_PERCENT, seed)
        merges = take_turns([self._merge(trial) for trial in pair], self.runs)
        expected, actual = (counts.read([_merged(trial)]) for trial in pair)
        counts.require_equal(actual, expected)
        for trial, merge in zip(pair, merges, strict=True):
            files = trial.outputs()
            apparent = sum(file.stat().st_size for file in files)
            for row, value in ((DISK, disk(files)), (APPARENT, apparent), (MERGE, merge.seconds)):
                self.results.put("store_runs", row, trial.variant.name, value)
        # Those files take well over a gigabyte.
        peers.builtin.clear()

    def thread_start(self, peers: Peers) -> None:
        def sample(trial: Trial, _turn: int) -> dict[tuple[str, str], float]:
            trial.clear(keep_build=True)
            figures = {}
            for crowd, size in _CROWDS.items():
                seconds = _run(trial, "crowd", *size).output.split()
                for row, text in zip((WHOLE_START, FIRST_CALL), seconds, strict=True):
                    figures[f"store_thread_{crowd}", row] = float(text)
            return figures

        self._medians(peers, self.runs, sample)

    def fork(self, peers: Peers) -> None:
        def measure(row: str) -> None:
            def sample(trial: Trial, _turn: int) -> dict[tuple[str, str], float]:
                trial.clear(keep_build=True)
                return {("store_fork", row): float(_run(trial, "fork", *FORKS[row]).output)}

            self._medians(peers, self.runs, sample)

        for row in FORKS:
            measure(row)

    def footprint(self, peers: Peers, peak: Path) -> None:
        """`peak` is programs/c/peak.c. The figures are in bytes."""

        def spread(trial: Trial, pages: int, end: str) -> int:
            trial.clear()
            return int(_run(trial, "spread", _THREADS, pages, end, under=[peak]).output)

        idle = spread(peers.builtin, 0, "_exit")
        for row, pages in SPREADS.items():
            figures = {"touched": _THREADS * pages * _PAGE_BYTES}
            figures["builtin"] = spread(peers.builtin, pages, "exit") - idle
            figures[peers.plain.variant.name] = spread(peers.plain, pages, "exit") - idle
            expected = self._counts(peers.builtin)
            for moment, end in ENDS.items():
                figures[f"memory, {moment}"] = spread(peers.store, pages, end) - idle
                figures[f"disk, {moment}"] = disk(peers.store.store.glob("*.run"))
                counts.require_equal(self._counts(peers.store), expected)
            for name, value in figures.items():
                self.results.put("store_pages", row, name, value)
