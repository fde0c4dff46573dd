"""Helpers for the tests that use instrlower as its users do."""

import os
import shlex
import subprocess
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run(*command, cwd=None, env=None, fails=False):
    """Returns all that the command printed."""
    command = [str(word) for word in command]
    done = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert bool(done.returncode) == fails, (
        f"status {done.returncode} from {shlex.join(command)}\n{done.stdout}"
    )
    return done.stdout


def configure(source, build, *definitions, generator="Ninja", fails=False):
    """Configures with the clang under test, and returns CMake's messages on one line."""
    definitions = ("CMAKE_C_COMPILER=clang", "CMAKE_CXX_COMPILER=clang++", *definitions)
    options = [f"-D{definition}" for definition in definitions]
    output = run("cmake", "-S", source, "-B", build, "-G", generator, *options, fails=fails)
    return " ".join(output.split())


def calls(lcov):
    """How often each function was called, by an lcov report."""
    records = (line[5:].split(",", 1) for line in lcov.splitlines() if line.startswith("FNDA:"))
    return {name.split(":")[-1]: int(count) for count, name in records}


def lowering(binary):
    """Which lowering made an object or archive that was built without -fprofile-continuous."""
    symbols = run("llvm-nm", binary)
    if "__instrlower_claim_slab" in symbols or "__instrlower_counter_bias" in symbols:
        return "per thread"
    return "per process" if "__llvm_profile_counter_bias" in symbols else "built-in"


def check_example(prefix, scratch, *definitions):
    """The main job: the coverage of examples/cmake, with the package in `prefix`."""
    build = scratch / "example build"
    configure(ROOT / "examples/cmake", build, f"CMAKE_PREFIX_PATH={prefix}", *definitions)
    run("cmake", "--build", build, "--target", "coverage")
    lcov = (build / "coverage-report/lcov.info").read_text()
    assert calls(lcov) == {"main": 1, "search": 4, "is_prime": 100_000}
    assert lowering(build / "libprimes.a") == "per thread"


def write_files(files, directory=Path()):
    """Takes each file's text by its relative path."""
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(textwrap.dedent(text).lstrip("\n"))
