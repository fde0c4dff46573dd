"""What the scripts need to run a program with a store, and to read that."""

import os
import re
import shutil
import subprocess
from pathlib import Path

LOST_IN_TEXT = re.compile(r"warning: the text format has no keyword .*\n")


def writer(*arguments):
    """Runs instrlower-profdata, which must succeed without a message."""
    command = [os.environ["WRITER"], *map(str, arguments)]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=300)
    messages = LOST_IN_TEXT.sub("", ran.stderr)
    assert ran.returncode == 0 and not messages, f"{command}: {ran.returncode}\n{messages}"
    return ran.stdout


def merge(store, *arguments):
    """Merges for the release under test, and returns what the writer prints."""
    return writer("merge", "--for-llvm", os.environ["RELEASE"], store, *arguments)


def is_store(path):
    """Whether the directory is a store, or has one in it."""
    return any(Path(path).rglob("*.run"))


class Store:
    """A store that does not exist yet. Programs should run with `variables`, and in `elsewhere`.

    Any ordinary profile then lands in `elsewhere`, which shows that the store did not do the work.
    """

    def __init__(self, path):
        self.path = Path(path).resolve()
        self.elsewhere = Path(f"{self.path}.elsewhere")
        for directory in (self.path, self.elsewhere):
            shutil.rmtree(directory, ignore_errors=True)
        self.elsewhere.mkdir(parents=True)
        self.variables = {
            "INSTRLOWER_STORE": str(self.path),
            "LLVM_PROFILE_FILE": f"{self.elsewhere}/p%m.profraw",
        }

    def start(self, *command, **options):
        environment = {**os.environ, **self.variables}
        return subprocess.Popen(command, env=environment, cwd=self.elsewhere, **options)

    def runs(self):
        return list(self.path.glob("*.run"))

    def check_used(self):
        profiles = [*self.path.rglob("*.profraw"), *self.elsewhere.rglob("*.profraw")]
        assert not profiles, f"ordinary profiles were written: {profiles}"
        assert self.runs(), f"{self.path} has no run"
