"""Prints the results as Markdown tables."""

import contextlib
import statistics
from collections.abc import Callable, Iterable, Iterator

import branches
import export
import memprof
import per_test
import real_suites
import store
from process import BenchmarkError
from results import Ratio, Results, mean
from scaling import LARGE, SMALL
from targets import Target, targets
from variants import VARIANTS
from workloads import (
    AT_O0,
    C_LIBRARIES,
    LIBRARIES,
    LOOPS,
    OPTIMISED,
    PRECISE_WORKLOADS,
    REAL,
    REAL_DEBUG,
    THINLTO_LOOPS,
)

Rows = dict[str, tuple[str, ...]]
"""The workloads whose mean each row shows, by its label."""


def _each(names: Iterable[str]) -> Rows:
    return {name: (name,) for name in names}


_OPTIMISED_ROWS = {
    **_each(C_LIBRARIES),
    "mean of those three": C_LIBRARIES,
    **_each((*OPTIMISED, *LOOPS)),
    "mean of the loops": LOOPS,
    **_each(THINLTO_LOOPS),
    "mean under ThinLTO": THINLTO_LOOPS,
}
_DEBUG_ROWS = {**_each(AT_O0), "mean at -O0": AT_O0, **_each(["rust-dev"])}
# IR PGO and `precise` have tables of their own.
_COVERAGE = [name for name, v in VARIANTS.items() if not (v.pgo or v.lines)]
_COUNTING = [name for name in _COVERAGE if VARIANTS[name].baseline != name]

Column = Callable[[tuple[str, ...]], str]


def _markdown(title: str, header: list[str], rows: list[list[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    padded = (" | ".join(map(str.ljust, line, widths)) for line in lines)
    return "\n".join([f"### {title}", "", *(f"| {line} |" for line in padded)])


def _table(title: str, columns: dict[str, Column], shown: Rows = _OPTIMISED_ROWS) -> Iterator[str]:
    """Leaves out the rows and columns, or the whole table, for which nothing was measured."""
    cells: dict[str, dict[str, str]] = {}
    for label, rows in shown.items():
        for heading, column in columns.items():
            with contextlib.suppress(KeyError):
                text = column(rows)
                cells.setdefault(label, {})[heading] = text
    headings = [heading for heading in columns if any(heading in row for row in cells.values())]
    body = [[label, *(row.get(h, "") for h in headings)] for label, row in cells.items()]
    if body:
        yield _markdown(title, ["", *headings], body)


def _means(ratio: Ratio, digits: int = 2) -> Column:
    return lambda rows: f"{mean(ratio, rows):.{digits}f}"


def _values(figure: Ratio, scale: float, form: str) -> Column:
    def column(rows: tuple[str, ...]) -> str:
        if len(rows) > 1:
            raise KeyError(rows)
        return form.format(figure(rows[0]) * scale)

    return column


def _speed(r: Results) -> Iterator[str]:
    scale, form, digits = (1, "{:.3f} s", 2) if r.unit == "CPU time" else (1e-6, "{:.1f} M", 3)
    for metric, title, rows in (
        ("time", "1 thread", _OPTIMISED_ROWS),
        ("time2", "2 threads", _OPTIMISED_ROWS),
        ("time", "debug builds", _DEBUG_ROWS),
        ("time", "shared libraries", _each(LIBRARIES)),
    ):
        columns = {name: _means(r.slowdown(name, metric), digits) for name in _COUNTING}
        columns = {"none": _values(r.raw(metric, "none"), scale, form), **columns}
        yield from _table(f"{r.unit} over uninstrumented, {title}", columns, rows)
    pgo = {name: _means(r.slowdown(name), digits) for name, v in VARIANTS.items() if v.pgo}
    yield from _table(f"{r.unit} over uninstrumented, IR PGO", pgo)
    lost = {name: _values(r.raw("lost", name), 1, "{:.1%}") for name in _COUNTING}
    yield from _table("Counts lost with 2 threads", lost)
    spreads = [spread for row in r.figures.get("spread", {}).values() for spread in row.values()]
    if spreads:
        noise = statistics.median(spreads)
        yield f"Noise: a median run typically took {noise:.1%} longer than the fastest."


def _costs(r: Results) -> Iterator[str]:
    others = [name for name in _COVERAGE if name != "builtin" and not VARIANTS[name].gcc]
    for metric, title, scale, form in (
        ("compile_time", "Compile time", 1, "{:.1f} s"),
        ("text", "Text size, without our runtime,", 2**-10, "{:.0f} KiB"),
    ):
        columns = {name: _means(r.ratio(metric, name, "builtin")) for name in others}
        columns = {"builtin": _values(r.raw(metric, "builtin"), scale, form), **columns}
        yield from _table(f"{title} over `builtin`", columns, _each(OPTIMISED) | _DEBUG_ROWS)

    def extremes(variant: str) -> Column:
        def column(metrics: tuple[str, ...]) -> str:
            ratio = r.ratio(metrics[0], variant, "builtin")
            ratios = [
                ratio(row) for row, built in r.figures[metrics[0]].items() if variant in built
            ]
            if not ratios:
                raise KeyError(variant)
            return f"{min(ratios):.2f} to {max(ratios):.2f}"

        return column

    sizes: Rows = {
        "peak compiler memory": ("compile_memory",),
        "binary size": ("binary",),
        "profile size": ("profile",),
    }
    columns = {name: extremes(name) for name in others if VARIANTS[name].writes_profile}
    yield from _table("Other sizes over `builtin`, least and most", columns, sizes)
    columns = {
        f"{name}, {heading}": _values(r.raw(metric, name), scale, form)
        for metric, heading, scale, form in (
            ("scaling_time", "time", 1, "{:.1f} s"),
            ("scaling_memory", "memory", 2**-20, "{:.0f} MiB"),
        )
        for name in VARIANTS
    }
    yield from _table("Compiling one large unit", columns, _each((SMALL, LARGE)))
    columns = {name: _means(r.ratio("branches_time", name, "builtin")) for name in branches.MODES}
    columns = {"builtin": _values(r.raw("branches_time", "builtin"), 1, "{:.2f} s"), **columns}
    title = "Compile time of one huge function, over `builtin`"
    yield from _table(title, columns, _each(branches.SIZES))


def _pool(r: Results) -> Iterator[str]:
    growth = {
        f"{name}, {heading}": _values(r.raw(metric, name), scale, form)
        for name in ("continuous", "threads")
        for metric, heading, scale, form in (
            ("disk_first", "first run", 2**-10, "{:.0f} KiB"),
            ("disk_last", "all", 2**-10, "{:.0f} KiB"),
            ("startup", "each", 1e3, "{:.2f} ms"),
        )
    }
    yield from _table("Disk and wall time of 1,000 runs that do no work", growth)


def _store_times(r: Results) -> Iterator[str]:
    def beside_builtin(metric: str, prefix: str = "") -> dict[str, Column]:
        return {
            f"{prefix}builtin": _values(r.raw(metric, "builtin"), 1e3, "{:.2f} ms"),
            **{f"{prefix}{v}": _means(r.ratio(metric, v, "builtin")) for v in ("share", "store")},
        }

    scale, form = (1, "{:.3f} s") if r.unit == "CPU time" else (1e-6, "{:.1f} M")
    columns = {
        "share": _values(r.raw("store_time", "share"), scale, form),
        "store": _means(r.ratio("store_time", "store", "share"), 3),
    }
    yield from _table(f"{r.unit} with a store, over `share`", columns, _each(REAL) | {"mean": REAL})
    columns = beside_builtin("store_start_wall") | beside_builtin("store_start_cpu", "CPU: ")
    title = "Start-up and exit with 20,000 functions, over `builtin`"
    yield from _table(title, columns, _each((*store.TOUCHED, store.NEW_BUILD)))
    columns = {}
    for name in ("builtin", "share", "store"):
        columns[f"{name}, first"] = _values(r.raw("store_thread_first", name), 1e6, "{:.1f} µs")
        columns[f"{name}, later"] = _means(r.crowding(name))
    title = "Starting a thread with 4,000 others alive, over the first"
    yield from _table(title, columns, _each((store.WHOLE_START, store.FIRST_CALL)))
    columns = beside_builtin("store_fork")
    columns["store over share"] = _means(r.ratio("store_fork", "store", "share"))
    yield from _table("A fork, over `builtin`", columns, _each(store.FORKS))


def _store_sizes(r: Results) -> Iterator[str]:
    def amount(variant: str) -> Column:
        seconds = _values(r.raw("store_runs", variant), 1, "{:.3f} s")
        size = _values(r.raw("store_runs", variant), 2**-20, "{:.1f} MiB")
        return lambda rows: (seconds if store.MERGE in rows else size)(rows)

    columns = {"`%p`": amount("builtin"), "store": amount("store")}
    columns["store over `%p`"] = _means(r.ratio("store_runs", "store", "builtin"), 4)
    title = "1,000 runs that each touch 1% of the functions"
    yield from _table(title, columns, _each((store.DISK, store.APPARENT, store.MERGE)))
    columns = {"touched": _values(r.raw("store_pages", "touched"), 2**-20, "{:.1f} MiB")}
    for name in ("builtin", "threads"):
        columns[f"memory of {name}"] = _means(r.ratio("store_pages", name, "touched"))
    for name in (f"{kind}, {moment}" for kind in ("memory", "disk") for moment in store.ENDS):
        columns[name] = _means(r.ratio("store_pages", name, "touched"), 3)
    title = "1,000 threads and a million counters, over the pages touched"
    yield from _table(title, columns, _each(store.SPREADS))


def _reports(r: Results) -> Iterator[str]:
    ours, theirs = export.OURS, export.THEIRS
    scale, form = (1e3, "{:.1f} ms") if r.unit == "CPU time" else (1e-6, "{:.0f} M")
    columns = {
        "lcov file": _values(r.raw("export_size", ours), 2**-20, "{:.1f} MiB"),
        **{name: _values(r.raw("export_time", name), scale, form) for name in (ours, theirs)},
        "times less": _means(r.ratio("export_time", theirs, ours), 1),
        "our peak memory": _values(r.raw("export_memory", ours), 2**-20, "{:.0f} MiB"),
        "over llvm-cov's": _means(r.ratio("export_memory", ours, theirs)),
    }
    yield from _table(f"{r.unit} to write an lcov file", columns, _each(export.ROWS))


def _precise(r: Results) -> Iterator[str]:
    if not any("precise" in row for row in r.figures.get("time", {}).values()):
        return
    columns = {name: _means(r.slowdown(name)) for name in ("builtin", "atomic", "precise")}
    columns["over `atomic`"] = _means(r.ratio("time", "precise", "atomic"))
    for metric, name in (("compile_time", "compile time"), ("text", "text")):
        columns[f"{name}, over `builtin`"] = _means(r.ratio(metric, "precise", "builtin"))
    rows = _each(REAL) | {"mean of those": REAL} | _each(REAL_DEBUG)
    rows |= {"mean of the debug builds": REAL_DEBUG} | _each(PRECISE_WORKLOADS)
    yield from _table(f"{r.unit} of `precise` over uninstrumented", columns, rows)


def _heap_merges(r: Results) -> Iterator[str]:
    ours, theirs = memprof.OURS, memprof.THEIRS
    columns = {
        "inputs": _values(r.raw("heap_input", ours), 2**-20, "{:.1f} MiB"),
        **{name: _values(r.raw("heap_time", name), 1e3, "{:.0f} ms") for name in (ours, theirs)},
        "times less": _means(r.ratio("heap_time", theirs, ours), 1),
        "our peak memory": _values(r.raw("heap_memory", ours), 2**-20, "{:.0f} MiB"),
        "over llvm-profdata's": _means(r.ratio("heap_memory", ours, theirs)),
    }
    yield from _table("CPU time to merge heap profiles", columns, _each(memprof.ROWS))


def _per_test(r: Results) -> Iterator[str]:
    many, few = (f"tests_{tests}" for tests in (per_test.MANY, per_test.FEW))
    ways = (per_test.LLVM, *per_test.WAYS)
    columns = {way: _values(r.raw(many, way), 1, "{:,.2f} s") for way in ways}
    for way in per_test.WAYS:
        columns[f"{way}, {per_test.FEW} tests"] = _values(r.raw(few, way), 1, "{:.2f} s")
    rows = _each((per_test.WHO, per_test.AFFECTED, per_test.RECORD))
    yield from _table(f"CPU time with {per_test.MANY:,} tests", columns, rows)
    columns = {way: _values(r.raw(many, way), 2**-20, "{:,.1f} MiB") for way in ways}
    rows = _each((per_test.STORE, per_test.SNAPSHOT))
    yield from _table(f"Disk with {per_test.MANY:,} tests", columns, rows)
    columns = {"wall time": _values(r.raw("tests_switch", per_test.SWITCHES), 1e6, "{:.1f} µs")}
    yield from _table("One call of `instrlower_test`", columns, _each(per_test.SWITCH_ROWS))
    plain, named = real_suites.PLAIN, real_suites.PER_TEST
    columns = {"tests": _values(r.raw("tests_named", named), 1, "{:.0f}")}
    for metric, prefix in (("tests_wall", ""), ("tests_cpu", "CPU: ")):
        columns[f"{prefix}{plain}"] = _values(r.raw(metric, plain), 1, "{:.2f} s")
        columns[f"{prefix}{named}"] = _means(r.ratio(metric, named, plain))
    yield from _table("Real suites with `--per-test`, over `cov`", columns, _each(real_suites.ROWS))


def _targets(wanted: Iterable[Target], only_missed: bool) -> Iterator[str]:
    rows = []
    for target in wanted:
        with contextlib.suppress(KeyError):
            value = target.measure()
            limit = f"{target.limit:.3g} or {'more' if target.at_least else 'less'}"
            verdict = "met" if target.met_by(value) else "MISSED"
            rows.append([target.variant, target.what, f"{value:.3f}", limit, verdict])
    missed = [row for row in rows if row[-1] != "met"]
    if shown := missed if only_missed else rows:
        title = f"Targets: {len(missed)} of {len(rows)} missed"
        yield _markdown(title, ["variant", "figure", "measured", "target", ""], shown)
    elif rows:
        yield f"All {len(rows)} targets are met."


def _parts(r: Results, only_missed: bool) -> dict[str, list[str]]:
    """The tables of each part that was measured, by the name that the page's marks give it."""
    parts = {
        "machine": [f"Measured on {r.machine}."],
        "run time": [*_speed(r)],
        "precise builds": [*_precise(r)],
        "compiling": [*_costs(r)],
        "pool": [*_pool(r)],
        "store": [*_store_times(r), *_store_sizes(r)],
        "writer": [r.writer_table.strip()] if r.writer_table else [],
        "heap profiles": [*_heap_merges(r)],
        "reports": [*_reports(r)],
        "tests": [*_per_test(r)],
    }
    for name, wanted in targets(r).items():
        if parts[name]:
            parts[name] += _targets(wanted, only_missed)
    return {name: tables for name, tables in parts.items() if tables}


def with_figures(page: str, results: Results) -> str:
    """Replaces what stands between the two marks of each part."""
    if results.failures or results.unit != "CPU time":
        raise BenchmarkError("the page needs a timed run without failures")
    for name, tables in _parts(results, only_missed=True).items():
        mark = f"<!-- figures: {name} -->\n"
        if page.count(mark) != 2:
            raise BenchmarkError(f"the page must have this line twice: {mark.strip()}")
        before, _, after = page.split(mark)
        figures = "".join(f"{table}\n\n" for table in tables)
        page = f"{before}{mark}\n{figures}{mark}{after}"
    return page


def report(results: Results) -> str:
    tables = [table for part in _parts(results, only_missed=False).values() for table in part]
    return "\n\n".join([*tables, *(f"FAILED: {failure}" for failure in results.failures)])
