"""One built workload, and how to run it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from builder import Build
from process import Command, Finished, run
from variants import Variant
from workloads import Workload


@dataclass(frozen=True)
class Trial:
    workload: Workload
    variant: Variant
    build: Build
    profiles: Path
    """The directory that its runs write to."""

    def clear(self) -> None:
        shutil.rmtree(self.profiles, ignore_errors=True)
        self.profiles.mkdir(parents=True)

    def run(self, threads: int, rounds: int, pattern: str = "", under: Command = ()) -> Finished:
        pattern = pattern or self.variant.pattern
        if self.build.libraries:
            # Each image needs a file of its own.
            pattern = pattern.replace(".profraw", "%m.profraw")
        env = {"LLVM_PROFILE_FILE": str(self.profiles / pattern), "GCOV_PREFIX": str(self.profiles)}
        return run([*under, self.build.executable, *self.workload.arguments(threads, rounds)], env)

    def profile_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.profiles.glob("*.profraw"))
