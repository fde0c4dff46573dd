"""Runs code that may loop, grow or wait for ever."""

import contextlib
import os
import resource
import signal
import subprocess
import tempfile
from dataclasses import dataclass

WALL_SECONDS = 120
MEMORY_BYTES = 4 << 30
FILE_BYTES = 256 << 20


@dataclass(frozen=True)
class Ended:
    status: int
    """Negative for a signal."""
    output: str


def limited(command, cwd, env=None, cpu_seconds=20):
    """The limit that matters is on CPU time, so that a busy machine makes no test fail."""

    def set_limits():
        # The timer is finer, but children inherit only the others.
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        for kind, limit in (
            (resource.RLIMIT_CPU, int(cpu_seconds) + 1),
            (resource.RLIMIT_DATA, MEMORY_BYTES),
            (resource.RLIMIT_FSIZE, FILE_BYTES),
            (resource.RLIMIT_CORE, 0),
        ):
            resource.setrlimit(kind, (limit, limit))

    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(
            [str(word) for word in command],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            preexec_fn=set_limits,
        )
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(WALL_SECONDS)
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
        output.seek(0)
        return Ended(child.wait(), output.read(1 << 20).decode(errors="replace"))
