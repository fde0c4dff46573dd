"""Compares instrlower with LLVM and with gcc. docs/benchmark-method.md has the method."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path

import chart
from benchmark import PARTS, Benchmark, Settings
from builder import llvm_tool
from process import BenchmarkError, progress, run
from report import report, with_figures
from results import Results
from variants import VARIANTS
from workloads import GROUPS, WORKLOADS

_TARGET = Path(
    os.environ.get("CARGO_TARGET_DIR", Path(__file__).parent.parent / "target")
).resolve()


def _names(known: Sequence[str], groups: Mapping[str, Sequence[str]]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = [name for word in text.split(",") for name in groups.get(word, [word])]
        for name in names:
            if name not in known:
                choices = ", ".join([*known, *groups])
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {choices}")
        return list(dict.fromkeys(names))

    return parse


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def _absolute(text: str) -> Path:
    return Path(text).resolve()


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    for flag, known, groups in (
        ("--workloads", tuple(WORKLOADS), GROUPS),
        ("--variants", tuple(VARIANTS), {}),
        ("--only", PARTS, {}),
    ):
        text = f"some of {', '.join([*known, *groups])}"
        add(flag, type=_names(known, groups), default=list(known), metavar="A,B", help=text)
    for flag, default, text in (
        ("--plugin", "release/libinstrlower.so", "the plugin to measure"),
        ("--runtime", "release/libinstrlower_rt.a", "the threads runtime to measure"),
        ("--writer", "release/instrlower-profdata", "the writer to measure"),
        ("--front-end", "release/instrlower", "the program whose reports to measure"),
        ("--work", "bench", "the directory for builds, profiles and results.json"),
    ):
        text += f" (target/{default})"
        add(flag, type=_absolute, default=_TARGET / default, metavar="PATH", help=text)
    add("--runs", type=_positive, default=9, metavar="N", help="timed runs of each variant (9)")
    add("--jobs", type=_positive, default=os.cpu_count(), metavar="N", help="builds at a time")
    add("--instructions", action="store_true", help="count instructions with callgrind, not time")
    add("--load", type=Path, metavar="JSON", help="show an earlier run's results; measure nothing")
    add("--chart", type=Path, metavar="SVG", help="also draw the results as a chart")
    add("--page", type=Path, metavar="MD", help="also put figures between this page's marks")
    return parser.parse_args()


def _machine() -> str:
    # In a virtual machine, the name alone may not tell the generation.
    pattern = r"cpu family\s*: (.*)\nmodel\s*: (.*)\nmodel name\s*: (.*)"
    found = re.findall(pattern, Path("/proc/cpuinfo").read_text())
    models = [f"{name}, family {family}, model {model}" for family, model, name in found]
    compilers = (llvm_tool("clang"), "gcc", "rustc")
    versions = [run([compiler, "--version"]).output.splitlines()[0] for compiler in compilers]
    return "; ".join([f"{os.cpu_count()} cores", *models[:1], *versions])


def _measure(arguments: argparse.Namespace) -> Results:
    settings = Settings(**{item.name: getattr(arguments, item.name) for item in fields(Settings)})
    settings.work.mkdir(parents=True, exist_ok=True)
    results = Results(_machine(), "Instructions" if settings.instructions else "CPU time")
    Benchmark(settings, results).run()
    results.save(settings.work / "results.json")
    progress(f"saved {settings.work / 'results.json'}")
    return results


def main() -> int:
    arguments = _arguments()
    results = Results.load(arguments.load) if arguments.load else _measure(arguments)
    print(report(results))
    if arguments.chart:
        try:
            arguments.chart.write_text(chart.draw(results))
        except KeyError as missing:
            raise BenchmarkError(f"the chart needs a full run; these lack {missing}") from missing
    if arguments.page:
        arguments.page.write_text(with_figures(arguments.page.read_text(), results))
    return 1 if results.failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchmarkError, OSError) as error:
        sys.exit(f"scripts/bench: {error}")
