"""Builds the packages once, and puts the LLVM release under test first on PATH."""

import os
import shutil
from pathlib import Path

import pytest

from support import ROOT, configure, run


def pytest_addoption(parser):
    parser.addoption("--llvm-config", default="llvm-config-22", help="of the release under test")
    parser.addoption("--target-dir", default=ROOT / "target", help="where scripts/build has built")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Tests are skipped only for want of a tool. CI installs every tool, so there they fail."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        *_, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"CI is set, so no test may skip. {reason}"
    return report


@pytest.fixture(scope="session", autouse=True)
def release(pytestconfig):
    llvm_config = pytestconfig.getoption("--llvm-config")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", run(llvm_config, "--bindir").strip(), prepend=os.pathsep)
        for name in list(os.environ):
            if name.startswith(("INSTRLOWER_", "LLVM_PROFILE_", "CARGO_TARGET_DIR", "RUSTFLAGS")):
                patch.delenv(name)
        major = run(llvm_config, "--version").split(".")[0]
        patch.setenv("INSTRLOWER_FOR_LLVM", major)
        yield int(major)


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
    build = tmp_path_factory.mktemp("deleted") / "build tree"
    archives = tmp_path_factory.mktemp("packages")
    configure(ROOT, build, warm_cargo(build / "cargo"))
    run("cmake", "--build", build)
    run("cpack", cwd=build)
    for archive in build.glob("instrlower-[0-9]*"):
        shutil.move(archive, archives)
    shutil.rmtree(build)
    return archives


@pytest.fixture(scope="session")
def prefix(tmp_path_factory, packages):
    directory = tmp_path_factory.mktemp("installed") / "my tools"
    directory.mkdir()
    (archive,) = packages.glob("*.tar.gz")
    run("tar", "xf", archive, "--strip-components=1", "-C", directory)
    return directory
