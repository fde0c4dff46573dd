"""Measures the compile time of one function with thousands of branches."""

import math
from pathlib import Path

from builder import Builder, check_lowering
from results import Results
from sources import CProgram
from variants import Variant

SIZES = {f"{branches:,} branches": branches for branches in (1_000, 10_000)}
MODES = ("default", "eager", "threads", "share")
"""The variants that are compared with `builtin`."""

# A compile is stopped at a multiple of the built-in's time, far beyond what the target allows.
_TIMES_BUILTIN = 3
_SHORTEST_LIMIT, _LONGEST_LIMIT = 10, 300


def write_unit(directory: Path, row: str) -> Path:
    branches = SIZES[row]
    chain = "".join(f"  if (p[{n % 97}] > {n}) s += x ^ {n};\n" for n in range(branches))
    source = directory / f"branches{branches}.c"
    source.write_text(f"int f(int x, int *p) {{\n  int s = 0;\n{chain}  return s;\n}}\n")
    return source


def _cpu_limit(row: str, results: Results) -> int:
    try:
        builtin = results.raw("branches_time", "builtin")(row)
    except KeyError:
        return _LONGEST_LIMIT
    return max(_SHORTEST_LIMIT, math.ceil(_TIMES_BUILTIN * builtin))


def measure(builder: Builder, source: Path, row: str, variant: Variant, results: Results) -> None:
    """Measure `builtin` first: its time sets the limit for the others."""
    step = builder.compile(source, CProgram([]), variant, cpu_limit=_cpu_limit(row, results))
    check_lowering(variant, [step.directory / "unit.o"])
    results.put("branches_time", row, variant.name, step.cpu_seconds)
