"""Takes the selected workloads through each part of the benchmark."""

import contextlib
import sys
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import branches
import counts
import export
import memprof
import per_test
import pool
import real_suites
import scaling
import speed
import store
from builder import Build, Builder
from cache import Cache
from process import BenchmarkError, progress, run
from results import Results
from trial import Trial
from variants import VARIANTS, Variant, with_store
from workloads import DEBUG, OPTIMISED, REAL, RELEASE_BUILD, WORKLOADS, Workload

PARTS = (
    "speed",
    "threads",
    "pool",
    "store",
    "scaling",
    "branches",
    "writer",
    "memprof",
    "report",
    "tests",
)

_THREADED_VARIANTS = ("none", "builtin", "atomic", "threads", "share")
_SCALING_VARIANTS = ("continuous", "default", "share")


@dataclass
class Settings:
    workloads: list[str]
    variants: list[str]
    only: list[str]
    plugin: Path
    runtime: Path
    writer: Path
    front_end: Path
    work: Path
    runs: int
    jobs: int
    instructions: bool


class Benchmark:
    def __init__(self, settings: Settings, results: Results) -> None:
        self._settings = settings
        self._results = results
        self._builder = Builder(Cache(settings.work / "cache"), settings.plugin, settings.runtime)
        # Counts are compared with the built-in's, and times with an uninstrumented build's.
        names = {*settings.variants, *(VARIANTS[name].oracle for name in settings.variants)}
        names |= {VARIANTS[name].baseline for name in names} | {"builtin"}
        if "threads" in settings.only:
            names.add("atomic")
        self._variants = [variant for name, variant in VARIANTS.items() if name in names]
        self._workloads = [WORKLOADS[name] for name in settings.workloads]
        self._builds: dict[tuple[str, str], Build] = {}

    @contextlib.contextmanager
    def _attempt(self, what: str) -> Iterator[None]:
        """A failure is reported, and spares the rest of the benchmark."""
        try:
            yield
        except BenchmarkError as error:
            progress(f"FAILED: {what}: {error}")
            self._results.failures.append(f"{what}: {error}")

    def _selected(self, names: Collection[str]) -> list[Variant]:
        return [variant for variant in self._variants if variant.name in names]

    def _publish(self, name: str, build: Build) -> None:
        link = self._settings.work / "bin" / name
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(build.executable)
        progress(f"built {link}")

    def _build(self, workload: Workload, variant: Variant) -> None:
        name = f"{workload.binary}.{variant.name}"
        with self._attempt(f"building {name}"):
            build = self._builder.build(workload, variant)
            self._publish(name, build)
            self._builds[workload.binary, variant.name] = build
            if workload.name in (*OPTIMISED, *DEBUG):
                for metric, value in (
                    ("compile_time", build.compile_seconds),
                    ("compile_memory", build.compile_peak_bytes),
                    ("text", self._builder.text_bytes(build.executable, variant)),
                    ("binary", build.executable.stat().st_size),
                ):
                    self._results.put(metric, workload.name, variant.name, value)

    def _build_all(self) -> None:
        distinct = {workload.binary: workload for workload in self._workloads}.values()
        wanted = [(w, variant) for w in distinct for variant in self._selected(w.variants)]
        with ThreadPoolExecutor(self._settings.jobs) as executor:
            for job in [executor.submit(self._build, *pair) for pair in wanted]:
                job.result()

    def _trials(self, workload: Workload) -> dict[str, Trial]:
        profiles = self._settings.work / "profiles"
        return {
            v.name: Trial(workload, v, build, profiles / f"{workload.name}.{v.name}")
            for v in self._variants
            if (build := self._builds.get((workload.binary, v.name)))
        }

    def _measure(self, workload: Workload, threads: int) -> None:
        """A variant whose counts are wrong gets no time."""
        progress(f"running {workload.name} on {threads} thread{'s' * (threads > 1)}")
        trials = self._trials(workload)
        sound = []
        for name, trial in trials.items():
            oracle = trials.get(trial.variant.oracle if threads == 1 else "atomic")
            if trial.variant.lines and workload.program != "rust":
                oracle = trials.get("builtin")
            if oracle and (threads == 1 or name in _THREADED_VARIANTS):
                with self._attempt(f"{workload.name}.{name} on {threads} threads"):
                    counts.check(trial, oracle, threads, self._results)
                    sound.append(trial)
        if not sound:
            return
        with self._attempt(f"measuring {workload.name}"):
            if not self._settings.instructions:
                speed.measure_time(sound, threads, self._settings.runs, self._results)
            elif threads == 1:
                speed.count_instructions(sound, self._settings.jobs, self._results)

    def _compile_branches(self) -> None:
        sources = {row: branches.write_unit(self._settings.work, row) for row in branches.SIZES}

        def compile_unit(row: str, variant: Variant) -> None:
            with self._attempt(f"compiling {row} as {variant.name}"):
                branches.measure(self._builder, sources[row], row, variant, self._results)

        with ThreadPoolExecutor(self._settings.jobs) as executor:
            for variants in (self._selected(["builtin"]), self._selected(branches.MODES)):
                for job in [executor.submit(compile_unit, r, v) for r in sources for v in variants]:
                    job.result()

    def _peers(self, workload: Workload, mode: str, unit: Path | None = None) -> store.Peers:
        """Builds the workload, or else a generated `unit` under its name."""

        def trial(variant: Variant) -> Trial:
            if unit:
                build = self._builder.build_driven(unit, variant)
            else:
                build = self._builder.build(workload, variant)
            if not variant.store:
                self._publish(f"{workload.binary}.{variant.name}", build)
            profiles = self._settings.work / "profiles" / f"{workload.name}.{variant.name}"
            return Trial(workload, variant, build, profiles)

        variants = (VARIANTS["builtin"], VARIANTS[mode], with_store(VARIANTS[mode]))
        with ThreadPoolExecutor(self._settings.jobs) as executor:
            return store.Peers(*executor.map(trial, variants))

    def _measure_store(self) -> None:
        settings = self._settings
        costs = store.Store(settings.writer, settings.runs, self._results)
        for workload in self._workloads:
            if workload.name in REAL:
                with self._attempt(f"{workload.name} with a store"):
                    peers = self._peers(workload, "share")
                    progress(f"running {workload.name} with and without a store")
                    costs.run_time(peers, settings.instructions, settings.jobs)
        if settings.instructions:
            return
        with self._attempt("the store's program of many functions"):
            workload = Workload("functions", RELEASE_BUILD, 0, ())
            peers = self._peers(workload, "share", store.write_functions(settings.work))
            for what, measure in (
                ("start-up and exit", costs.start_up),
                ("starting threads", costs.thread_start),
                ("forks", costs.fork),
                # Last, since the kernel goes on writing its files for a while.
                (f"{store.MANY_RUNS:,} runs", costs.many_runs),
            ):
                progress(f"measuring the store: {what}")
                with self._attempt(f"the store: {what}"):
                    measure(peers)
        with self._attempt("the store: a million counters"):
            workload = Workload("pages", RELEASE_BUILD, 0, ())
            # `share` would count these functions in a few pages of group counters.
            peers = self._peers(workload, "threads", store.write_pages(settings.work))
            progress("measuring the store: a million counters")
            costs.footprint(peers, self._builder.build_tool("peak.c"))

    def _measure_reports(self) -> None:
        settings = self._settings
        costs = export.Export(
            self._builder,
            settings.front_end,
            settings.work / "report",
            settings.runs,
            settings.jobs,
            settings.instructions,
            self._results,
        )
        for row in export.ROWS:
            program = export.FAMILIES.get(row, row)
            if program in settings.workloads or program not in WORKLOADS:
                progress(f"reporting on {row}")
                with self._attempt(f"the report on {row}"):
                    costs.measure(row, costs.build(row))

    def _measure_tests(self) -> None:
        settings, work = self._settings, self._settings.work / "tests"
        costs = per_test.PerTest(settings.front_end, work, settings.runs, self._results)
        with self._attempt("the generated tests"):
            progress("building the generated tests")
            costs.build()
            for way in per_test.WAYS:
                progress(f"recording and asking, with {way}")
                costs.ours(way)
            progress("asking llvm-cov about a sample of the tests")
            costs.theirs()
            for row in per_test.SWITCH_ROWS:
                progress(f"switching tests: {row}")
                costs.switch(row)
        for row in real_suites.ROWS:
            progress(f"running {row}")
            with self._attempt(row):
                real_suites.measure(row, settings.front_end, work, settings.runs, self._results)

    def run(self) -> None:
        settings, results = self._settings, self._results
        if {"speed", "threads", "pool"} & set(settings.only):
            self._build_all()
        for workload in self._workloads:
            if "speed" in settings.only:
                self._measure(workload, 1)
            if "threads" in settings.only and workload.name in OPTIMISED:
                self._measure(workload, 2)
        sqlite = self._trials(WORKLOADS["sqlite"])
        if "pool" in settings.only and {"continuous", "threads"} <= sqlite.keys():
            progress(f"starting SQLite {pool.RUNS} times")
            with self._attempt("the pool"):
                pool.measure(sqlite["continuous"], sqlite["threads"], results)
        if "store" in settings.only:
            self._measure_store()
        if "scaling" in settings.only:
            progress("compiling units of many functions")
            variants = self._selected(_SCALING_VARIANTS)
            with self._attempt("scaling"):
                scaling.measure(self._builder, variants, settings.work, settings.jobs, results)
        if "branches" in settings.only:
            progress("compiling one function of many branches")
            self._compile_branches()
        if "writer" in settings.only:
            progress("measuring the writer")
            script = Path(__file__).with_name("writer.py")
            options = [f"--writer={settings.writer}", f"--work={settings.work / 'writer'}"]
            with self._attempt("the writer"):
                results.writer_table = run([sys.executable, str(script), *options]).output
        if "memprof" in settings.only and not settings.instructions:
            progress("merging heap profiles")
            peak, work = self._builder.build_tool("peak.c"), settings.work / "memprof"
            with self._attempt("heap profiles"):
                memprof.Merges(settings.writer, peak, work, settings.runs, results).measure()
        if "report" in settings.only:
            self._measure_reports()
        if "tests" in settings.only and not settings.instructions:
            self._measure_tests()
