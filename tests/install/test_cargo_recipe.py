"""The manual's commands for Cargo, on a crate that notices what they change or lose."""

import re
import shutil
from pathlib import Path

import pytest

import manual
from support import ROOT, calls, lowering, run


@pytest.fixture
def follow(prefix, release, tmp_path):
    """Runs the recipe's settings, and then the block that holds `words`."""
    if f"LLVM version: {release}." not in run("rustc", "-vV"):
        pytest.skip(f"needs a rustc on LLVM {release}")
    if "nightly" in run("rustc", "-V"):
        pytest.skip("needs a stable rustc")
    shutil.copytree(Path(__file__).with_name("crate"), tmp_path, dirs_exist_ok=True)
    (tmp_path / "lib").symlink_to(next(prefix.rglob("libinstrlower.so")).parent)
    steps = manual.parse((ROOT / "docs/usage.md").read_text())

    def block(words):
        return next(step.script for step in steps if words in step.script)

    def follow(*words, then=""):
        script = "".join(map(block, ("export RUSTC_BOOTSTRAP", *words))) + then
        env = {"lib": tmp_path / "lib", "bin": prefix / "bin"}
        return run("bash", "-ec", f"PATH=$bin:$PATH\n{script}", cwd=tmp_path, env=env)

    return follow


def count(lcov, function):
    return sum(number for name, number in calls(lcov).items() if function in name)


@pytest.mark.parametrize("words", [("export LLVM_COV", "--doctests"), ("--persist-doctests",)])
def test_coverage_has_doctests_and_killed_processes(follow, words):
    lcov = follow(*words)
    assert count(lcov, "only_in_a_doctest") == 1
    assert count(lcov, "without_the_crate") == 1
    assert re.search(r"macros/src/lib.rs - same .* ok", lcov)
    assert count(lcov, "before_the_end") == 5000


def test_profile_fits_a_stable_build(follow, tmp_path):
    output = follow("-Cprofile-generate", then="cp target/release/wary trained\n")
    assert "warning" not in output
    assert lowering(tmp_path / "trained") == "per thread"
    flags = f"-Cprofile-use={tmp_path}/target/app.profdata --emit=llvm-ir"
    run("cargo", "build", "--release", cwd=tmp_path, env={"CARGO_BUILD_RUSTFLAGS": flags})
    code = "".join(file.read_text() for file in tmp_path.glob("target/release/deps/*.ll"))
    assert re.search(r'"function_entry_count", i64 5000\b', code)
