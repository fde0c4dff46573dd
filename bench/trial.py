"""One built workload, and how to run it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from process import Command, Finished, run
from variants import Variant
from workloads import arguments


@dataclass(frozen=True)
class Trial:
    workload: str
    variant: Variant
    executable: Path
    profiles: Path
    """The directory that its runs write to."""

    def clear(self) -> None:
        shutil.rmtree(self.profiles, ignore_errors=True)
        self.profiles.mkdir(parents=True)

    def run(self, threads: int, rounds: int, pattern: str = "", under: Command = ()) -> Finished:
        env = {
            "LLVM_PROFILE_FILE": str(self.profiles / (pattern or self.variant.pattern)),
            "GCOV_PREFIX": str(self.profiles),
        }
        return run([*under, self.executable, *arguments(self.workload, threads, rounds)], env)

    def profile_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.profiles.glob("*.profraw"))
