"""Measures how compile time and memory grow with the number of functions in a unit."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from builder import Builder, check_lowering
from results import Results
from sources import CProgram
from variants import Variant

SMALL, LARGE = "2,000 functions", "20,000 functions"

_BODIES = (
    "return x + {n};",
    "return x > {n} ? p[0] : x;",
    "if (x & 1) return f{previous}(x, p); return {n};",
    "return x && p[{n}];",
    "switch (x) {{ case {n}: return 1; default: return p[x]; }}",
    "*p = {n}; return 0;",
    "if (x < 0) *p = {n}; return x;",
    "for (int i = 0; i < x; i++) x -= p[i] ^ {n}; return x;",
)


def small_functions(count: int) -> list[str]:
    bodies = (_BODIES[n % len(_BODIES)].format(n=n, previous=n - 1) for n in range(count))
    return [f"int f{n}(int x, int *p) {{ {body} }}\n" for n, body in enumerate(bodies)]


def _write_unit(directory: Path, functions: int) -> Path:
    source = directory / f"functions{functions}.c"
    source.write_text("".join(small_functions(functions)))
    return source


def measure(
    builder: Builder, variants: list[Variant], work: Path, jobs: int, results: Results
) -> None:
    sources = {SMALL: _write_unit(work, 2_000), LARGE: _write_unit(work, 20_000)}

    def compile_unit(row: str, variant: Variant) -> None:
        step = builder.compile(sources[row], CProgram([]), variant)
        check_lowering(variant, [step.directory / "unit.o"])
        results.put("scaling_time", row, variant.name, step.cpu_seconds)
        results.put("scaling_memory", row, variant.name, step.peak_bytes)

    with ThreadPoolExecutor(jobs) as pool:
        for job in [pool.submit(compile_unit, row, v) for row in sources for v in variants]:
            job.result()
