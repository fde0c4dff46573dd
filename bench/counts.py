"""Checks each variant's output and counts against those of LLVM's own lowering."""

from pathlib import Path

from builder import llvm_tool
from process import BenchmarkError, run
from results import Results
from trial import Trial

Counts = dict[tuple[str, str], list[int]]
"""Counters, by function name and hash."""


def read(files: list[Path]) -> Counts:
    text = run([llvm_tool("llvm-profdata"), "merge", "--text", "-o", "-", *files]).output
    counts = {}
    for record in text.strip().split("\n\n"):
        lines = [line for line in record.splitlines() if not line.startswith(("#", ":"))]
        if lines:
            name, function_hash, size, *values = lines
            counts[name, function_hash] = [int(value) for value in values[: int(size)]]
    if not _total(counts):
        raise BenchmarkError("its profile holds no counts")
    # The linker keeps the record of a function that never runs in some variants only.
    return {function: values for function, values in counts.items() if any(values)}


def _total(counts: Counts) -> int:
    return sum(map(sum, counts.values()))


def require_equal(actual: Counts, expected: Counts) -> None:
    wrong = [key for key in sorted({*actual, *expected}) if actual.get(key) != expected.get(key)]
    if wrong:
        raise BenchmarkError(
            f"{len(wrong)} functions have wrong counts, the first being {wrong[0][0]}\n"
            f"  built-in: {expected.get(wrong[0])}\n  this one: {actual.get(wrong[0])}"
        )


def check(trial: Trial, oracle: Trial, threads: int, results: Results) -> None:
    """Variants that promise nothing with threads get a figure for what they lose instead."""
    oracle.clear()
    output = oracle.run(threads, 1).output
    expected = read(oracle.outputs())

    variant = trial.variant
    for pattern in dict.fromkeys((variant.pattern.replace("%c", ""), variant.pattern)):
        trial.clear()
        if trial.run(threads, 1, pattern).output != output:
            raise BenchmarkError("its output differs from the built-in's")
        if not variant.writes_profile:
            return
        actual = read(trial.outputs())
        pieces = [key for key in actual if key[0].startswith("instrlower.precise.")]
        if bool(pieces) != variant.precise:
            raise BenchmarkError("only option `precise` counts pieces, and it always does")
        for key in pieces:
            del actual[key]
        if variant.exact if threads == 1 else variant.exact_with_threads:
            require_equal(actual, expected)
    if threads == 1:
        results.put("profile", trial.workload.name, variant.name, trial.profile_bytes())
    else:
        results.put(
            "lost", trial.workload.name, variant.name, 1 - _total(actual) / _total(expected)
        )
