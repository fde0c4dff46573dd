"""Builds the packages once."""

import fcntl
import os
import shutil
from pathlib import Path

import pytest

from support import ROOT, configure, run


@pytest.fixture(scope="session")
def warm_cargo(pytestconfig):
    """Starts a build tree off with a copy of what cargo has compiled, for cargo to check."""

    def copy_into(directory):
        built = Path(pytestconfig.getoption("--target-dir")) / "release"
        shutil.copytree(built, directory / "release")
        return f"INSTRLOWER_CARGO_TARGET_DIR={directory}"

    return copy_into


@pytest.fixture(scope="session")
def packages(tmp_path_factory, warm_cargo):
    """The directory of CPack's archives. The tree that built them is gone."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    archives = shared / "packages"
    with (shared / "packages.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not archives.exists():
            build = tmp_path_factory.mktemp("deleted") / "build tree"
            configure(ROOT, build, warm_cargo(build / "cargo"))
            run("cmake", "--build", build)
            run("cpack", "-B", build / "packed", cwd=build)
            shutil.rmtree(build / "packed/_CPack_Packages")
            (build / "packed").rename(archives)
            shutil.rmtree(build)
    return archives


@pytest.fixture(scope="session")
def prefix(tmp_path_factory, packages):
    directory = tmp_path_factory.mktemp("installed") / "my tools"
    directory.mkdir()
    (archive,) = packages.glob("*.tar.gz")
    run("tar", "xf", archive, "--strip-components=1", "-C", directory)
    return directory
