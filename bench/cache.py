"""Keeps each build step's output in a directory named after all that went into it."""

import fcntl
import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from process import Command, run


@dataclass(frozen=True)
class Step:
    directory: Path
    cpu_seconds: float
    peak_bytes: int


class Cache:
    def __init__(self, root: Path) -> None:
        self._root = root

    def _directory(self, parts: Iterable[bytes]) -> Path:
        directory = self._root / hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
        directory.mkdir(parents=True, exist_ok=True)
        return directory

    def snapshot(self, file: Path) -> Path:
        """A copy whose path depends on its content, and that a rebuild of `file` leaves alone."""
        copy = self._directory([file.read_bytes()]) / file.name
        if not copy.exists():
            Path(shutil.copy(file, f"{copy}.part")).replace(copy)
        return copy

    def step(
        self,
        command: Callable[[Path], Command],
        inputs: Iterable[Path] = (),
        env: Mapping[str, str] | None = None,
        cpu_limit: int | None = None,
    ) -> Step:
        """Runs `command(directory)`, unless it has run on the same `inputs` before."""
        description = json.dumps([[str(word) for word in command(Path())], env])
        directory = self._directory([description.encode(), *(i.read_bytes() for i in inputs)])
        cost = directory / "cost.json"
        with (directory / "command.json").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            lock.write(description)
            if not cost.exists():
                finished = run(command(directory), env, cpu_limit)
                cost.write_text(json.dumps([finished.cpu_seconds, finished.peak_bytes]))
        return Step(directory, *json.loads(cost.read_text()))
