"""One built workload, and how to run it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from builder import Build
from process import BenchmarkError, Command, Finished, run
from variants import Variant
from workloads import Workload


@dataclass(frozen=True)
class Trial:
    workload: Workload
    variant: Variant
    build: Build
    profiles: Path
    """The directory that its runs write to."""

    @property
    def store(self) -> Path:
        return self.profiles / "store"

    def outputs(self) -> list[Path]:
        """The files that hold what its runs have counted."""
        return sorted(self.profiles.glob("store/*" if self.variant.store else "*.profraw"))

    def clear(self, keep_build: bool = False) -> None:
        """With `keep_build`, a store loses only its runs."""
        if keep_build and self.store.exists():
            for file in self.store.glob("*.run"):
                file.unlink()
            return
        shutil.rmtree(self.profiles, ignore_errors=True)
        self.profiles.mkdir(parents=True)

    def run(self, threads: int, rounds: int, pattern: str = "", under: Command = ()) -> Finished:
        return self.run_with(self.workload.arguments(threads, rounds), pattern, under)

    def run_with(self, arguments: Command, pattern: str = "", under: Command = ()) -> Finished:
        pattern = pattern or self.variant.pattern
        if self.build.libraries:
            # Each image needs a file of its own.
            pattern = pattern.replace(".profraw", "%m.profraw")
        env = {"LLVM_PROFILE_FILE": str(self.profiles / pattern), "GCOV_PREFIX": str(self.profiles)}
        command = [*under, self.build.executable, *arguments]
        if not self.variant.store:
            return run(command, env)
        finished = run(command, {**env, "INSTRLOWER_STORE": str(self.store)})
        # A runtime that cannot use the store warns, and goes on without it.
        ordinary = any(self.profiles.glob("*.profraw"))
        if finished.errors or ordinary or not any(self.store.glob("*.run")):
            raise BenchmarkError(f"it did not count into the store alone\n{finished.errors}")
        return finished

    def profile_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.outputs())
