"""What each test ran, by LLVM's own lowering, llvm-profdata and llvm-cov."""

import json
import os
import subprocess
from dataclasses import dataclass, field


@dataclass
class Lcov:
    lines: dict = field(default_factory=dict)
    """The count of each file and line that has code."""
    entered: set = field(default_factory=set)
    """Functions, by file and symbol."""

    @classmethod
    def parse(cls, text, root):
        lcov = cls()
        for row in text.splitlines():
            kind, _, value = row.partition(":")
            first, _, second = value.partition(",")
            if kind == "SF":
                file = os.path.relpath(value, root)
            elif kind == "DA" and not file.startswith(".."):
                lcov.lines[file, int(first)] = int(second)
            elif kind == "FNDA" and int(first):
                lcov.entered.add((file, second))
        return lcov

    def ran(self):
        return {place: count for place, count in self.lines.items() if count}


def _output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Tally:
    def __init__(self, suite):
        """`suite` is one that is counted."""
        self.tests = {}
        self.extents = {}
        """The first and last line of each function, by file and symbol."""
        described = set()
        for number, (name, entry) in enumerate(suite.build().items()):
            raws = suite.directory / "profiles" / str(number)
            profile = raws.with_suffix(".profdata")
            ended = entry.run(LLVM_PROFILE_FILE=str(raws / "%p-%m.profraw"))
            assert ended.status == 0, f"{name}\n{ended.output}"
            _output("llvm-profdata", "merge", raws, "-o", profile)
            objects = tuple(f"--object={binary}" for binary in suite.binaries(entry))
            export = ("llvm-cov", "export", f"--instr-profile={profile}", *objects)
            self.tests[name] = Lcov.parse(_output(*export, "--format=lcov"), suite.source)
            if objects not in described:
                described.add(objects)
                self._add_extents(json.loads(_output(*export)), suite.source)

    def _add_extents(self, export, root):
        for function in export["data"][0]["functions"]:
            # The sixth field is the number of a region's file, which for a macro's is not 0.
            own = [region for region in function["regions"] if region[5] == 0]
            key = os.path.relpath(function["filenames"][0], root), function["name"]
            self.extents[key] = min(it[0] for it in own), max(it[2] for it in own)

    def has_code(self, place):
        return any(place in lcov.lines for lcov in self.tests.values())

    def who(self, place):
        return {name: it.lines[place] for name, it in self.tests.items() if it.lines.get(place)}

    def is_in_body(self, file, line):
        """A function's first line is left out, since it has the signature."""
        extents = self.extents.items()
        return any(file == key[0] and first < line <= last for key, (first, last) in extents)

    def entered_around(self, file, lines):
        """The tests that entered a function which has one of these lines."""
        functions = {
            key
            for key, (first, last) in self.extents.items()
            if key[0] == file and any(first <= line <= last for line in lines)
        }
        return {name for name, lcov in self.tests.items() if lcov.entered & functions}
