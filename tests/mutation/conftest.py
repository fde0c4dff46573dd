"""Puts `instrlower`, as scripts/build has left it, on PATH, and records the projects."""

import os
from pathlib import Path

import pytest

from recording import Recording
from suites import SUITES
from support import run


@pytest.fixture(scope="module", autouse=True)
def environment(pytestconfig):
    built = Path(pytestconfig.getoption("--target-dir")).resolve() / "release"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(built), prepend=os.pathsep)
        for name in list(os.environ):
            if name.startswith(("RUSTC_", "RUSTDOC", "RUST_TEST", "CARGO_BUILD_", "CARGO_TERM_")):
                patch.delenv(name)
        patch.setenv("RUST_BACKTRACE", "0")
        patch.setenv("CARGO_TERM_COLOR", "never")
        yield


@pytest.fixture(params=SUITES)
def recording(request, release, tmp_path):
    if request.param == "rust" and f"LLVM version: {release}." not in run("rustc", "-vV"):
        pytest.skip(f"needs a rustc on LLVM {release}")
    return Recording(request.param, tmp_path)
