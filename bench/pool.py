"""Measures the disk and the start-up time of many short runs that share one profile."""

import statistics

from results import Results
from trial import Trial

RUNS = 1000


def measure(stock: Trial, pooled: Trial, results: Results) -> None:
    patterns = {stock: "run%c%m.profraw", pooled: "run%c.profraw"}
    seconds: dict[Trial, list[float]] = {trial: [] for trial in patterns}
    for trial, pattern in patterns.items():
        trial.clear()
        trial.run(1, 0, pattern)
        results.put("disk_first", trial.workload.name, trial.variant.name, trial.profile_bytes())
    for _ in range(RUNS - 1):
        for trial, pattern in patterns.items():
            seconds[trial].append(trial.run(1, 0, pattern).wall_seconds)
    for trial in patterns:
        results.put("disk_last", trial.workload.name, trial.variant.name, trial.profile_bytes())
        results.put(
            "startup", trial.workload.name, trial.variant.name, statistics.median(seconds[trial])
        )
