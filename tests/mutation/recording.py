"""A copy of one of projects/, in git, whose tests have been recorded."""

import shutil
import subprocess
from pathlib import Path

from suites import SUITES
from support import run
from tally import Tally

PROJECTS = Path(__file__).with_name("projects")


class Recording:
    def __init__(self, name, directory):
        self.name, self.directory = name, directory
        self.source = directory / "my project"
        shutil.copytree(PROJECTS / name, self.source, ignore=shutil.ignore_patterns("target"))
        (self.source / ".gitignore").write_text("/build\n/target\n")
        self.git("init", "--initial-branch=main")
        self.commit()
        self.files = {
            file: (self.source / file).read_text() for file in self.git("ls-files").splitlines()
        }
        self.instrlower("cov", "--per-test", "--", "sh", "-c", SUITES[name].record)
        self.tally = Tally(SUITES[name](self.source, directory / "llvm", counted=True))

    def git(self, *arguments):
        who = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return run("git", *who, *arguments, cwd=self.source)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--no-gpg-sign", "--no-verify", "--message=Change")

    def instrlower(self, *arguments, check=True):
        done = subprocess.run(
            ["instrlower", *arguments],
            cwd=self.source,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done
