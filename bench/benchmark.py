"""Takes the selected workloads through each part of the benchmark."""

import contextlib
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import counts
import pool
import scaling
import speed
from builder import Builder
from cache import Cache
from process import BenchmarkError, progress, run
from results import Results
from trial import Trial
from variants import VARIANTS, Variant
from workloads import REAL, program_of, supports

PARTS = ("speed", "threads", "pool", "scaling", "writer")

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
        self._executables: dict[tuple[str, str], Path] = {}

    @contextlib.contextmanager
    def _attempt(self, what: str) -> Iterator[None]:
        """A failure is reported, and spares the rest of the benchmark."""
        try:
            yield
        except BenchmarkError as error:
            progress(f"FAILED: {what}: {error}")
            self._results.failures.append(f"{what}: {error}")

    def _build(self, program: str, variant: Variant) -> None:
        with self._attempt(f"building {program}.{variant.name}"):
            build = self._builder.build(program, variant)
            link = self._settings.work / "bin" / f"{program}.{variant.name}"
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(build.executable)
            self._executables[program, variant.name] = build.executable
            progress(f"built {link}")
            if program in REAL:
                for metric, value in (
                    ("compile_time", build.compile_seconds),
                    ("compile_memory", build.compile_peak_bytes),
                    ("text", build.text_bytes()),
                    ("binary", build.executable.stat().st_size),
                ):
                    self._results.put(metric, program, variant.name, value)

    def _build_all(self) -> None:
        programs = dict.fromkeys(map(program_of, self._settings.workloads))
        wanted = [(p, v) for p in programs for v in self._variants if supports(p, v)]
        with ThreadPoolExecutor(self._settings.jobs) as executor:
            for job in [executor.submit(self._build, *pair) for pair in wanted]:
                job.result()

    def _trials(self, workload: str) -> dict[str, Trial]:
        profiles = self._settings.work / "profiles"
        return {
            variant.name: Trial(workload, variant, path, profiles / f"{workload}.{variant.name}")
            for variant in self._variants
            if (path := self._executables.get((program_of(workload), variant.name)))
        }

    def _measure(self, workload: str, threads: int) -> None:
        """A variant whose counts are wrong gets no time."""
        progress(f"running {workload} on {threads} thread{'s' * (threads > 1)}")
        trials = self._trials(workload)
        sound = []
        for name, trial in trials.items():
            oracle = trials.get(trial.variant.oracle if threads == 1 else "atomic")
            if oracle and (threads == 1 or name in _THREADED_VARIANTS):
                with self._attempt(f"{workload}.{name} on {threads} threads"):
                    counts.check(trial, oracle, threads, self._results)
                    sound.append(trial)
        if not sound:
            return
        with self._attempt(f"measuring {workload}"):
            if not self._settings.instructions:
                speed.measure_time(sound, threads, self._settings.runs, self._results)
            elif threads == 1:
                speed.count_instructions(sound, self._settings.jobs, self._results)

    def run(self) -> None:
        settings, results = self._settings, self._results
        if {"speed", "threads", "pool"} & set(settings.only):
            self._build_all()
        for workload in settings.workloads:
            if "speed" in settings.only:
                self._measure(workload, 1)
            if "threads" in settings.only and workload in REAL:
                self._measure(workload, 2)
        sqlite = self._trials("sqlite")
        if "pool" in settings.only and {"continuous", "threads"} <= sqlite.keys():
            progress(f"starting SQLite {pool.RUNS} times")
            with self._attempt("the pool"):
                pool.measure(sqlite["continuous"], sqlite["threads"], results)
        if "scaling" in settings.only:
            progress("compiling units of many functions")
            variants = [variant for variant in self._variants if variant.name in _SCALING_VARIANTS]
            with self._attempt("scaling"):
                scaling.measure(self._builder, variants, settings.work, settings.jobs, results)
        if "writer" in settings.only:
            progress("measuring the writer")
            script = Path(__file__).with_name("writer.py")
            options = [f"--writer={settings.writer}", f"--work={settings.work / 'writer'}"]
            with self._attempt("the writer"):
                results.writer_table = run([sys.executable, str(script), *options]).output
