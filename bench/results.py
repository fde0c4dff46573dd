"""The figures of one benchmark run, and the ratios that the tables and targets share."""

import json
import statistics
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from process import BenchmarkError
from variants import VARIANTS
from workloads import WORKLOADS

Ratio = Callable[[str], float]
"""A figure for each workload or program. It raises KeyError for one that was not measured."""


@dataclass
class Results:
    machine: str
    unit: str
    """What the `time` and `time2` figures count."""
    figures: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    """By metric, then by workload or program, then by variant."""
    writer_table: str = ""
    failures: list[str] = field(default_factory=list)

    def put(self, metric: str, row: str, variant: str, value: float) -> None:
        self.figures.setdefault(metric, {}).setdefault(row, {})[variant] = value

    def raw(self, metric: str, variant: str) -> Ratio:
        return lambda row: self.figures[metric][row][variant]

    def ratio(self, metric: str, variant: str, other: str) -> Ratio:
        return lambda row: self.raw(metric, variant)(row) / self.raw(metric, other)(row)

    def slowdown(self, variant: str, metric: str = "time") -> Ratio:
        return self.ratio(metric, variant, VARIANTS[variant].baseline)

    def over_executable(self, variant: str) -> Ratio:
        """A shared library's slowdown, over that of the same code in an executable."""
        slowdown = self.slowdown(variant)
        return lambda row: slowdown(row) / slowdown(WORKLOADS[row].program)

    def crowding(self, variant: str) -> Ratio:
        """The time to start a thread among many others, over that for the first."""
        first = self.raw("store_thread_first", variant)
        return lambda row: self.raw("store_thread_crowded", variant)(row) / first(row)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        try:
            return Results(**json.loads(path.read_text()))
        except (ValueError, TypeError) as error:
            raise BenchmarkError(f"{path} does not hold benchmark results: {error}") from error


def mean(ratio: Ratio, rows: Iterable[str]) -> float:
    return statistics.geometric_mean(map(ratio, rows))
