"""Builds a project and runs its tests without instrlower: plainly, or with LLVM's own counters."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from limits import limited
from support import configure, run

TEST_CPU_SECONDS = 0.3


@dataclass(frozen=True)
class Entry:
    """How one test is run in a process of its own."""

    command: list
    cwd: Path
    env: dict | None = None
    cpu_seconds: float = TEST_CPU_SECONDS

    def run(self, **env):
        return limited(self.command, self.cwd, {**(self.env or {}), **env}, self.cpu_seconds)


class Ctest:
    record = "cmake -G Ninja -B build && cmake --build build && ctest --test-dir build"
    formats = ("ctest",)
    shared = ("libchecksum.so", "total")

    def __init__(self, source, directory, counted=False):
        self.source, self.directory = source, directory
        flags = "-fprofile-instr-generate -fcoverage-mapping -fprofile-update=atomic" * counted
        configure(source, directory, f"CMAKE_C_FLAGS={flags}", f"CMAKE_CXX_FLAGS={flags}")

    def build(self):
        """Returns each test's entry by its name, or None if the project does not compile."""
        # The build runs GoogleTest's program, to list its tests.
        listing_profile = {"LLVM_PROFILE_FILE": str(self.directory / "listing.profraw")}
        if limited(["ninja"], self.directory, listing_profile).status:
            return None
        listing = json.loads(run("ctest", "--show-only=json-v1", cwd=self.directory))
        entries = {}
        for test in listing["tests"]:
            properties = {it["name"]: it["value"] for it in test["properties"]}
            entries[test["name"]] = Entry(test["command"], properties["WORKING_DIRECTORY"])
        return entries

    def binaries(self, entry):
        """Those that a test may have run: its own, and those that are no test's."""
        return [entry.command[0], *(self.directory / name for name in self.shared)]

    def run_filter(self, form, text):
        """Returns the tests that the runner started."""
        output = limited(["ctest", "-R", text], self.directory).output
        return set(re.findall(r"^ +Start +\d+: (.*)", output, re.MULTILINE))


class GoogleTest(Ctest):
    formats = ("ctest", "gtest")
    shared = ("liblexer.so", "evaluate")

    def run_filter(self, form, text):
        if form == "ctest":
            return super().run_filter(form, text)
        output = limited([self.directory / "tests", f"--gtest_filter={text}"], self.source).output
        return set(re.findall(r"^\[ RUN +\] (.*)", output, re.MULTILINE))


class Cargo:
    record = "cargo test"
    formats = ("cargo", "nextest")
    package = "routes"
    doctests = f"{package} doctests"

    def __init__(self, source, directory, counted=False):
        self.source, self.directory = source, directory
        self.env = {"CARGO_TARGET_DIR": str(directory)}
        self.programs = []
        if counted:
            flag, kept = "-Cinstrument-coverage", directory / "doctests"
            self.env |= {
                "RUSTC_BOOTSTRAP": "1",
                "CARGO_ENCODED_RUSTFLAGS": flag,
                "CARGO_ENCODED_RUSTDOCFLAGS": f"{flag}\x1f-Zunstable-options"
                f"\x1f--persist-doctests={kept}",
            }

    def _cargo(self, *arguments):
        return limited(["cargo", *arguments], self.source, self.env)

    def _binary_id(self, target):
        return self.package if target == self.package else f"{self.package}::{target}"

    def build(self):
        built = self._cargo("test", "--no-run", "--message-format=json")
        if built.status:
            return None
        rows = [json.loads(row) for row in built.output.splitlines() if row.startswith("{")]
        rows = [row for row in rows if row.get("executable")]
        self.programs = [row["executable"] for row in rows if not row["profile"]["test"]]
        entries = {self.doctests: Entry(["cargo", "test", "--doc"], self.source, self.env, 3)}
        for row in (row for row in rows if row["profile"]["test"]):
            binary, prefix = row["executable"], self._binary_id(row["target"]["name"])
            for test in re.findall(r"(.*): test", run(binary, "--list", cwd=self.directory)):
                entries[f"{prefix} {test}"] = Entry([binary, "--exact", test], self.source)
        return entries

    def binaries(self, entry):
        if entry.command[0] == "cargo":
            return sorted(self.directory.glob("doctests/*/rust_out"))
        return [entry.command[0], *self.programs]

    def run_filter(self, form, text):
        if form == "nextest":
            options = ("--no-tests=pass", "--no-fail-fast", "--status-level=pass")
            output = self._cargo("nextest", "run", *options, "-E", text).output
            return set(re.findall(r"^ +[A-Z]+ \[.*?\] (?:\(.*?\) )?(.*)", output, re.MULTILINE))
        started, binary = set(), None
        for row in self._cargo("test", "--no-fail-fast", "--", *text.split()).output.splitlines():
            if found := re.match(r" +Running .* \((.*)-\w+\)", row):
                binary = self._binary_id(Path(found[1]).name)
            elif re.match(r"test .* \(line \d+\)", row):
                started.add(self.doctests)
            elif found := re.match(r"test (\S+) (- should panic )?\.\.\.", row):
                started.add(f"{binary} {found[1]}")
        return started


SUITES = {"c": Ctest, "cxx": GoogleTest, "rust": Cargo}
