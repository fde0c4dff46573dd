"""Measures how long the counted programs run."""

import random
import re
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from builder import llvm_tool
from process import run
from results import Results
from trial import Trial

_FEWEST_RUNS = 3
_SECONDS_PER_RUN = 0.5


def _metric(threads: int) -> str:
    return "time" if threads == 1 else f"time{threads}"


def _typical(samples: list[float], threads: int) -> float:
    """Noise only adds time, except that threads which it keeps apart do not contend."""
    if threads > 1:
        return statistics.median(samples)
    return statistics.fmean(sorted(samples)[: max(1, len(samples) // 3)])


def measure_time(trials: list[Trial], threads: int, runs: int, results: Results) -> None:
    """Runs one workload's variants in turn. The slowest, where noise matters least, stop early."""
    rounds = trials[0].workload.rounds // threads
    samples: dict[Trial, list[float]] = {trial: [] for trial in trials}
    order = random.Random(0)
    for done in range(runs):
        for trial in order.sample(trials, len(trials)):
            if done < _FEWEST_RUNS or sum(samples[trial]) < runs * _SECONDS_PER_RUN:
                trial.clear(keep_build=True)
                samples[trial].append(trial.run(threads, rounds).cpu_seconds)
    for trial, seconds in samples.items():
        typical = _typical(seconds, threads)
        results.put(_metric(threads), trial.workload.name, trial.variant.name, typical)
        if threads == 1:
            spread = statistics.median(seconds) / min(seconds) - 1
            results.put("spread", trial.workload.name, trial.variant.name, spread)


def _instructions(trial: Trial, rounds: int) -> int:
    trial.clear()
    # Valgrind 3.19 takes the coverage mapping's symbols for code, and then crashes on some.
    for image in (trial.build.executable, *trial.build.libraries):
        copy = trial.profiles / image.name
        run([llvm_tool("llvm-objcopy"), "--remove-section=__llvm_covfun", image, copy])
    copies = replace(trial.build, executable=trial.profiles / trial.build.executable.name)
    report = trial.profiles / "callgrind.out"
    callgrind = ["valgrind", "--quiet", "--tool=callgrind", f"--callgrind-out-file={report}"]
    under = ["env", f"LD_LIBRARY_PATH={trial.profiles}", *callgrind]
    replace(trial, build=copies).run(1, rounds, under=under)
    (total,) = re.findall(r"^summary: (\d+)", report.read_text(), re.MULTILINE)
    return int(total)


def count_instructions(trials: list[Trial], jobs: int, results: Results) -> None:
    """Counts one round, less a run of no rounds, which leaves out start-up and exit."""
    with ThreadPoolExecutor(jobs) as pool:
        idle = list(pool.map(lambda trial: _instructions(trial, 0), trials))
        busy = list(pool.map(lambda trial: _instructions(trial, 1), trials))
    for trial, without_work, with_work in zip(trials, idle, busy, strict=True):
        results.put("time", trial.workload.name, trial.variant.name, with_work - without_work)
