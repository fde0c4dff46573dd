"""Builds the packages once."""

import fcntl
import os
import shutil
from pathlib import Path

import pytest

from shipping import untar
from support import ROOT, configure, run


@pytest.fixture(scope="session")
def built(pytestconfig):
    """Where scripts/build has left its files."""
    return Path(pytestconfig.getoption("--target-dir")).resolve() / "release"


@pytest.fixture(scope="session")
def warm_cargo(built):
    """Starts a build tree off with a copy of what cargo has compiled, for cargo to check."""

    def copy_into(directory):
        shutil.copytree(built, directory / "release")
        return f"INSTRLOWER_CARGO_TARGET_DIR={directory}"

    return copy_into


@pytest.fixture(scope="session")
def pack(tmp_path_factory, warm_cargo):
    """Returns the directory of CPack's files for a compiler. The tree that built them is gone."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent

    def pack(compiler):
        archives = shared / f"packages-{compiler}"
        with archives.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not archives.exists():
                build = tmp_path_factory.mktemp("deleted") / "build tree"
                configure(ROOT, build, warm_cargo(build / "cargo"), f"CMAKE_C_COMPILER={compiler}")
                run("cmake", "--build", build)
                run("cpack", "-B", build / "packed", cwd=build)
                shutil.rmtree(build / "packed/_CPack_Packages")
                (build / "packed").rename(archives)
                shutil.rmtree(build)
        return archives

    return pack


@pytest.fixture(scope="session")
def packages(pack):
    return pack("clang")


@pytest.fixture(scope="session")
def prefix(tmp_path_factory, packages):
    return untar(packages, tmp_path_factory.mktemp("installed") / "my tools")
