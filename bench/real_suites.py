"""Measures `instrlower cov --per-test` beside plain `cov`, on other people's test suites."""

import random
import re
import shutil
import statistics
from pathlib import Path

from process import BenchmarkError, Finished, run
from results import Results
from sources import PROGRAMS, crates

CRATE, SAMPLES = "strsim, `cargo test`", "GoogleTest's samples, ctest"
ROWS = (CRATE, SAMPLES)
PLAIN, PER_TEST = "`cov`", "`--per-test`"

_OPTIONS = {PLAIN: [], PER_TEST: ["--per-test"]}
_SAMPLES = Path("/usr/src/googletest/googletest/samples")


def _copy(row: str, directory: Path) -> tuple[str, list[str]]:
    """Returns the shell line that builds the suite, and the command that runs it."""
    shutil.rmtree(directory, ignore_errors=True)
    if row == CRATE:
        shutil.copytree(crates()["strsim"], directory)
        # Otherwise Cargo would look for its workspace in the directories above.
        with (directory / "Cargo.toml").open("a") as manifest:
            manifest.write("\n[workspace]\n")
        build, test = "cargo test --no-run", ["cargo", "test"]
    else:
        if not _SAMPLES.is_dir():
            raise BenchmarkError(f"{_SAMPLES} does not exist; the package libgtest-dev brings it")
        shutil.copytree(_SAMPLES, directory)
        shutil.copy(PROGRAMS / "samples" / "CMakeLists.txt", directory)
        build, test = "cmake -B build && cmake --build build", ["ctest", "--test-dir", "build"]
    (directory / ".gitignore").write_text("/build\n/target\n")
    run(["git", "init"], cwd=directory)
    return build, test


def measure(row: str, front_end: Path, work: Path, runs: int, results: Results) -> None:
    """Each way has a copy of its own, which is built before any run is timed."""
    copies = {way: work / f"suite{number}" for number, way in enumerate(_OPTIONS)}

    def cov(way: str, command: list[str]) -> Finished:
        env = {"CARGO_TARGET_DIR": str(copies[way] / "target")}
        return run([front_end, "cov", *_OPTIONS[way], "--", *command], env, cwd=copies[way])

    for way, directory in copies.items():
        build, test = _copy(row, directory)
        cov(way, ["sh", "-c", build])
    samples: dict[str, list[Finished]] = {way: [] for way in copies}
    order = random.Random(0)
    for _ in range(runs):
        for way in order.sample([*copies], 2):
            samples[way].append(cov(way, test))

    totals = {
        tuple(re.findall(r"^TOTAL.*", it[-1].output, re.MULTILINE)) for it in samples.values()
    }
    if len(totals) > 1 or not all(totals):
        raise BenchmarkError(f"the two ways must report one total, and gave {totals}")
    # After a new file, every test is chosen.
    (copies[PER_TEST] / "new").touch()
    names = run([front_end, "affected"], cwd=copies[PER_TEST]).output.splitlines()
    results.put("tests_named", row, PER_TEST, len(names))
    for way, finished in samples.items():
        results.put("tests_cpu", row, way, statistics.median(it.cpu_seconds for it in finished))
        results.put("tests_wall", row, way, statistics.median(it.wall_seconds for it in finished))
