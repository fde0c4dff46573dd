"""What the project sets out to reach, as arithmetic on the results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import branches
import export
import memprof
import per_test
import store
from results import Ratio, Results, mean
from scaling import LARGE, SMALL
from workloads import (
    AT_O0,
    C_LIBRARIES,
    DLOPENED,
    LINKED,
    LOOPS,
    PGO_WORKLOADS,
    PRECISE_WORKLOADS,
    REAL,
    REAL_DEBUG,
    THINLTO_LOOPS,
)

_C_AND_CXX = (*C_LIBRARIES, "cxx")
_NOISE = 1.03
"""Ratios up to this count as "no slower"."""


@dataclass(frozen=True)
class Target:
    variant: str
    what: str
    measure: Callable[[], float]
    limit: float
    at_least: bool = False

    def met_by(self, value: float) -> bool:
        return value >= self.limit if self.at_least else value <= self.limit


def _mean(ratio: Ratio, rows: Sequence[str]) -> Callable[[], float]:
    return partial(mean, ratio, rows)


def _worst(ratio: Ratio, rows: Sequence[str]) -> Callable[[], float]:
    return lambda: max(map(ratio, rows))


def _time_added(r: Results, variant: str, other: str, rows: Sequence[str]) -> Callable[[], float]:
    return lambda: (mean(r.slowdown(variant), rows) - 1) / (mean(r.slowdown(other), rows) - 1)


def _growth(ratio: Ratio) -> Callable[[], float]:
    return lambda: ratio(LARGE) / ratio(SMALL)


def _each(variant: str, what: str, ratio: Ratio, rows: Iterable[str], limit: float) -> list[Target]:
    return [Target(variant, f"{row}: {what}", partial(ratio, row), limit) for row in rows]


def _default(r: Results) -> Iterator[Target]:
    target = partial(Target, "default")
    slowdown = r.slowdown("default")
    yield target("loops, over `none`", _mean(slowdown, LOOPS), 1.4)
    yield target("loops under ThinLTO, over `none`", _mean(slowdown, THINLTO_LOOPS), 1.4)
    added = partial(_time_added, r, "default", "continuous")
    yield target("SQLite, Lua, zstd: time added, over `continuous`", added(C_LIBRARIES), 0.75)
    slowest = _worst(r.ratio("time", "default", "continuous"), C_LIBRARIES)
    yield target("the worst of those three: time, over `continuous`", slowest, _NOISE)
    yield target("C++: time added, over `continuous`", added(["cxx"]), 0.9)
    eager = _mean(r.ratio("time", "eager", "continuous"), _C_AND_CXX)
    yield Target("eager", "C and C++: time, over `continuous`", eager, _NOISE)


def _threads(r: Results) -> Iterator[Target]:
    target = partial(Target, "threads")
    one, two = r.slowdown("threads"), r.slowdown("threads", "time2")
    scaling = _mean(lambda row: two(row) / one(row), REAL)
    yield target("slowdown with 2 threads, over that with 1", scaling, 1.10)
    yield target("share of counts lost with 2 threads", _worst(r.raw("lost", "threads"), REAL), 0)
    # rustc asks `default` for atomic updates, so the Rust program would flatter this ratio.
    alone = _mean(r.ratio("time", "threads", "default"), _C_AND_CXX)
    yield target("C and C++, 1 thread: time, over `default`", alone, 1.03)
    gain = _mean(r.ratio("time2", "atomic", "threads"), REAL)
    yield target("2 threads: times faster than `atomic`", gain, 5, at_least=True)


def _pool(r: Results) -> Iterator[Target]:
    target = partial(Target, "threads")
    first, last = r.raw("disk_first", "threads"), r.raw("disk_last", "threads")
    yield target("disk of 1,000 runs, over that of 1", lambda: last("sqlite") / first("sqlite"), 1)
    ours, stock = r.raw("startup", "threads"), r.raw("startup", "continuous")
    yield target(
        "start-up: ms more than `%c%m`", lambda: 1e3 * (ours("sqlite") - stock("sqlite")), 1
    )


def _share(r: Results) -> Iterator[Target]:
    target = partial(Target, "share")
    added = partial(_time_added, r, "share", "builtin")
    yield target("C++: time added, over `builtin`", added(["cxx"]), 1 / 3)
    yield target("Rust: time added, over `builtin`", added(["rust"]), 1 / 3)
    yield target("SQLite, Lua, zstd: time added, over `builtin`", added(C_LIBRARIES), 0.5)
    yield target("loops, over `none`", _mean(r.slowdown("share"), LOOPS), 1.2)
    yield from _each("share", "time, over `none`", r.slowdown("share"), ("sqlite", "lua"), 1.10)


def _pgo(r: Results) -> Iterator[Target]:
    for other in ("pgo-builtin", "pgo-continuous"):
        time = _mean(r.ratio("time", "pgo", other), PGO_WORKLOADS)
        yield Target("pgo", f"Lua, zstd, C++: time, over `{other}`", time, _NOISE)


def _debug(r: Results) -> Iterator[Target]:
    for variant, other, limit in (
        ("default", "continuous", _NOISE),
        ("threads", "builtin", 1.10),
        ("share", "builtin", 1.10),
    ):
        time = r.ratio("time", variant, other)
        yield from _each(variant, f"time, over `{other}`", time, AT_O0, limit)
    added = _time_added(r, "share", "atomic", ["rust-dev"])
    yield Target("share", "rust-dev: time added, over `atomic`", added, 1 / 8)


def _libraries(r: Results) -> Iterator[Target]:
    for variant in ("threads", "share"):
        ratio = r.over_executable(variant)
        yield from _each(variant, "slowdown, over the executable's", ratio, LINKED + DLOPENED, 1.10)


def _compiling(r: Results) -> Iterator[Target]:
    target = partial(Target, "default")
    for metric, name in (("time", "compile time"), ("memory", "compiler memory")):
        ratio = r.ratio(f"compile_{metric}", "default", "continuous")
        yield target(f"{name}, over `continuous`", _mean(ratio, _C_AND_CXX), 1.15)
        growth = _growth(r.ratio(f"scaling_{metric}", "default", "continuous"))
        yield target(f"{name}: growth with ten times the functions, likewise", growth, 1.15)
    text = r.ratio("text", "default", "continuous")
    yield target("text size, over `continuous`", _mean(text, _C_AND_CXX), 1.15)
    for metric, limit in (("text", 1.1), ("binary", 1.5), ("profile", 1.5)):
        size = _mean(r.ratio(metric, "share", "builtin"), REAL)
        yield Target("share", f"{metric} size, over `builtin`", size, limit)
    for variant in branches.MODES:
        time = r.ratio("branches_time", variant, "builtin")
        yield from _each(variant, "compile time, over `builtin`", time, branches.SIZES, 1.3)


def _store(r: Results) -> Iterator[Target]:
    target = partial(Target, "store")
    time = _mean(r.ratio("store_time", "store", "share"), REAL)
    yield target(f"{r.unit}, over `share`", time, 1.02)
    start = r.ratio("store_start_wall", "store", "builtin")
    yield from _each("store", "start-up and exit, over `builtin`", start, store.TOUCHED, _NOISE)
    runs = r.ratio("store_runs", "store", "builtin")
    for row, limit in ((store.DISK, 1 / 50), (store.APPARENT, 1 / 50), (store.MERGE, _NOISE)):
        yield target(f"1,000 runs: {row}, over `%p`", partial(runs, row), limit)
    crowded = partial(r.crowding("store"), store.WHOLE_START)
    yield target("starting a thread among 4,000, over the first", crowded, 2)
    # With one page each, what every thread needs besides would decide the figure.
    spreads = [row for row, pages in store.SPREADS.items() if pages > 1]
    for kind in ("memory", "disk"):
        for moment in store.ENDS:
            worst = _worst(r.ratio("store_pages", f"{kind}, {moment}", "touched"), spreads)
            yield target(f"10 or 100 pages each: {kind}, {moment}, over those pages", worst, 1.5)


def _heap(r: Results) -> Iterator[Target]:
    time = r.ratio("heap_time", memprof.OURS, memprof.THEIRS)
    yield from _each("memprof", "CPU time, over llvm-profdata's", time, memprof.ROWS, 1)


def _precise(r: Results) -> Iterator[Target]:
    target = partial(Target, "precise")
    time = r.ratio("time", "precise", "atomic")
    yield target("real programs, optimised: time, over `atomic`", _mean(time, REAL), 1 / 2)
    yield target("real programs, debug: time, over `atomic`", _mean(time, REAL_DEBUG), 2 / 3)
    yield target("the worst workload: time, over `atomic`", _worst(time, PRECISE_WORKLOADS), 1)
    build = r.ratio("compile_time", "precise", "builtin")
    for name, rows in (("optimised", REAL), ("debug", REAL_DEBUG)):
        yield target(
            f"real programs, {name}: compile time, over `builtin`", _mean(build, rows), 1.5
        )


def _report(r: Results) -> Iterator[Target]:
    target = partial(Target, "report")
    speedup = r.ratio("export_time", export.THEIRS, export.OURS)
    limits = {"sqlite": 2, export.LARGE: 2} | dict.fromkeys(export.FAMILIES, 10)
    for row, limit in limits.items():
        what = f"{row}: {r.unit} of llvm-cov, over ours"
        yield target(what, partial(speedup, row), limit, at_least=True)
    memory = _worst(r.ratio("export_memory", export.OURS, export.THEIRS), export.ROWS)
    yield target("peak memory, over llvm-cov's, at worst", memory, 1)

    def growth(metric: str) -> float:
        ours = r.raw(metric, export.OURS)
        return ours(export.LARGE) / ours(export.SMALL)

    for what, metric in ((r.unit, "export_time"), ("peak memory", "export_memory")):
        yield target(f"ten times the functions: {what}", partial(growth, metric), 12)


def _per_test(r: Results) -> Iterator[Target]:
    many, few = (f"tests_{tests}" for tests in (per_test.MANY, per_test.FEW))

    def growth(way: str, row: str) -> float:
        return r.raw(many, way)(row) / r.raw(few, way)(row)

    for way in per_test.WAYS:
        gain = r.ratio(many, per_test.LLVM, way)
        for row in (per_test.WHO, per_test.AFFECTED):
            what = f"{row}: CPU time of LLVM's tools, over ours"
            yield Target(way, what, partial(gain, row), 100, at_least=True)
        what = "disk of raw profiles, over the store's"
        yield Target(way, what, partial(gain, per_test.STORE), 50, at_least=True)
        for row in (per_test.WHO, per_test.AFFECTED, per_test.RECORD):
            yield Target(way, f"ten times the tests: {row}", partial(growth, way, row), 10)


def targets(r: Results) -> dict[str, list[Target]]:
    """By the part of the report that they follow."""
    return {
        "run time": [*_default(r), *_threads(r), *_share(r), *_pgo(r), *_debug(r), *_libraries(r)],
        "precise builds": [*_precise(r)],
        "compiling": [*_compiling(r)],
        "pool": [*_pool(r)],
        "store": [*_store(r)],
        "heap profiles": [*_heap(r)],
        "reports": [*_report(r)],
        "tests": [*_per_test(r)],
    }
