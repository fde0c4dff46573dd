"""Runs a command and reports what it cost."""

import os
import resource
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

# Settings of the caller's that would make one variant differ from another.
_IGNORED = (
    *("INSTRLOWER_", "LLVM_PROFILE_", "RUSTC_WRAPPER"),
    *("CARGO_ENCODED_", "CARGO_PROFILE_", "CARGO_INCREMENTAL"),
)


class BenchmarkError(Exception):
    """Something could not be built or run, or gave a wrong result."""


@dataclass(frozen=True)
class Finished:
    output: str
    errors: str
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int


def run(
    command: Command,
    env: Mapping[str, str] | None = None,
    cpu_limit: int | None = None,
    cwd: Path | None = None,
) -> Finished:
    """The CPU time and peak memory cover the command's children too. `cpu_limit` is in seconds."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_IGNORED)}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        try:
            child = subprocess.Popen(
                command, stdout=output, stderr=errors, cwd=cwd, env={**inherited, **(env or {})}
            )
        except OSError as error:
            raise BenchmarkError(f"cannot run {command[0]}: {error.strerror}") from error
        if cpu_limit:
            resource.prlimit(child.pid, resource.RLIMIT_CPU, (cpu_limit, cpu_limit))
        _, status, usage = os.wait4(child.pid, 0)
        wall_seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        cpu_seconds = usage.ru_utime + usage.ru_stime
        if child.returncode:
            shown = shlex.join(map(str, command))
            if cpu_limit and child.returncode == -signal.SIGKILL:
                raise BenchmarkError(
                    f"killed after {cpu_seconds:.1f} s of CPU time, "
                    f"with a limit of {cpu_limit} s: {shown}"
                )
            raise BenchmarkError(f"exit status {child.returncode}: {shown}\n{errors.read()}")
        peak_bytes = usage.ru_maxrss * 1024
        return Finished(output.read(), errors.read(), cpu_seconds, wall_seconds, peak_bytes)


def progress(message: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {message}", file=sys.stderr)
