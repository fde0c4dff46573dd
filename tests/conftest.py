"""Puts the LLVM release under test first on PATH."""

import os

import pytest

from support import ROOT, run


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
        for name in ("CC", "CXX"):
            patch.delenv(name, raising=False)
        major = run(llvm_config, "--version").split(".")[0]
        patch.setenv("INSTRLOWER_FOR_LLVM", major)
        yield int(major)
