"""Helpers for the tests of each way to install instrlower."""

import os
import shutil
import tempfile
from pathlib import Path

from support import ROOT, calls, lowering, run


def untar(packages, directory):
    directory.mkdir(exist_ok=True)
    (archive,) = packages.glob("*.tar.gz")
    run("tar", "xf", archive, "--strip-components=1", "-C", directory)
    return directory


def tracked_files():
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    return [name for name in listed.split("\0") if (ROOT / name).is_file()]


def commit_work_tree(repository):
    """Makes a repository of the files as they are now, committed or not, and returns its URL."""
    for name in tracked_files():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, repository / name)
    git = ("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=Snapshot")
    return f"file://{repository}"


def date_like_work_tree(clone):
    """Cargo goes by dates, and would otherwise compile the same sources again."""
    for directory in {parent for name in tracked_files() for parent in Path(name).parents}:
        shutil.copystat(ROOT / directory, clone / directory)
    for name in tracked_files():
        status = (ROOT / name).stat()
        os.utime(clone / name, ns=(status.st_atime_ns, status.st_mtime_ns))


def check_cov(program, scratch, compiler="clang", env=None):
    """The main job: `instrlower cov` counts a threaded program exactly."""
    project = Path(tempfile.mkdtemp(dir=scratch))
    shutil.copytree(ROOT / "examples/cmake", project, dirs_exist_ok=True)
    script = "$CC -O2 -pthread -include instrlower.h main.c primes.c -o app && ./app 100000"
    env = {"CC": compiler, **(env or {})}
    run(program, "cov", "--lcov=lcov.info", "--", "sh", "-c", script, cwd=project, env=env)
    lcov = (project / "lcov.info").read_text()
    assert calls(lcov) == {"main": 1, "search": 4, "is_prime": 100_000}
    assert lowering(project / "app") == "per thread"


def check_cargo(bindir, scratch, env=None):
    """The same for `cargo instrlower`."""
    ignore = shutil.ignore_patterns("target")
    project = shutil.copytree(ROOT / "examples/cargo", scratch / "crate", ignore=ignore)
    env = {"PATH": f"{bindir}{os.pathsep}{os.environ['PATH']}", **(env or {})}
    run("cargo", "instrlower", "test", "--lib", "--lcov=lcov.info", cwd=project, env=env)
    assert "DA:8,49999\n" in (project / "lcov.info").read_text()


def complaint_about(release, program, scratch, env=None):
    """What `program` says of a clang of this release."""
    clang = scratch / f"mock-clang-{release}"
    clang.write_text(
        f"#!/bin/sh\necho clang version {release}.1.0; echo Target: x86_64-pc-linux-gnu\n"
    )
    clang.chmod(0o755)
    return run(program, "cc", "x.c", env={"CC": clang, **(env or {})}, fails=True)
