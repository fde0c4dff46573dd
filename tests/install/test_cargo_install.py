"""`cargo install`, which installs programs that have the plugins and the runtime inside."""

import os
import shutil
import stat
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from shipping import check_cargo, check_cov, commit_work_tree, complaint_about
from support import ROOT, run

CRATES = ("cli", "coverage", "format", "profdata")
NO_HEADERS = "needs the headers of LLVM 16 to 22, and none were found"


class Install:
    def __init__(self, directory):
        self.scratch, self.root = directory / "scratch", directory / "my tools"
        self.name = f"instrlower-test-{uuid.uuid4().hex}"
        self.url = commit_work_tree(self.scratch / self.name)

    def run(self, *options, **keywords):
        command = ["cargo", "install", "--git", self.url, "--root", self.root, "instrlower-cli"]
        return run(*command, *options, cwd=self.scratch, **keywords)

    def delete_sources(self):
        """And cargo's clones of them, and all else in `scratch`."""
        home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        for directory in [self.scratch, *home.glob(f"git/*/{self.name}-*")]:
            shutil.rmtree(directory, ignore_errors=True)


@pytest.fixture
def install(tmp_path):
    install = Install(tmp_path)
    yield install
    install.delete_sources()


def without_llvm(directory):
    """Variables with which no llvm-config is found."""
    directory.mkdir()
    for place in os.get_exec_path():
        for program in Path(place).glob("*"):
            link = directory / program.name
            if not link.is_symlink() and not program.name.startswith("llvm-config"):
                link.symlink_to(program)
    return {"PATH": directory, **{name: "" for name in os.environ if name.startswith("LLVM_SYS_")}}


def test_from_a_checkout_that_was_built_it_still_wants_plugins(warm_cargo, tmp_path):
    warm_cargo(tmp_path / "target")
    command = ["cargo", "install", "--locked", "--path", ROOT / "crates/cli", "--root", tmp_path]
    env = without_llvm(tmp_path / "path")
    assert NO_HEADERS in run(*command, f"--target-dir={tmp_path}/target", env=env, fails=True)


def test_with_files_that_are_built_already(install, built, warm_cargo, release, tmp_path):
    warm_cargo(install.scratch / "target")
    options = ["--locked", f"--target-dir={install.scratch}/target"]
    options += [f"--config=profile.release.package.instrlower-{it}.opt-level=0" for it in CRATES]

    assert NO_HEADERS in install.run(*options, env=without_llvm(tmp_path / "path"), fails=True)
    assert not (install.root / "bin").exists()

    files = install.scratch / "files"
    files.mkdir()
    names = [f"libinstrlower-{release}.so", "libinstrlower_rt.a"]
    for name in names:
        shutil.copy(built / name, files)
    install.run(*options, env={"INSTRLOWER_EMBED": files})
    install.delete_sources()
    program, cache = install.root / "bin/instrlower", tmp_path / "my cache/instrlower"
    env = {"XDG_CACHE_HOME": cache.parent}

    # The first use may well be by several compilers at once.
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: check_cov(program, tmp_path, env=env), range(3)))
    unpacked = sorted(cache.glob("*/*"), key=lambda path: path.name)
    assert [path.name for path in unpacked] == names
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700

    for path in unpacked:
        path.unlink()
        path.write_text("damaged")
    check_cov(program, tmp_path, env=env)

    absent = 18 if release == 17 else 17
    complaint = complaint_about(absent, program, tmp_path, env)
    assert f"(installed: {release})" in complaint
    assert f"llvm-{absent}-dev" in complaint

    cache.chmod(0o777)
    assert f"another user can write to {cache}" in complaint_about(release, program, tmp_path, env)


@pytest.mark.slow
@pytest.mark.parametrize("options", [["--locked"], []], ids=["locked", "unlocked"])
def test_from_nothing(install, options, tmp_path):
    install.run(*options)
    install.delete_sources()
    env = {"XDG_CACHE_HOME": tmp_path / "cache"}
    check_cov(install.root / "bin/instrlower", tmp_path, env=env)
    check_cargo(install.root / "bin", tmp_path, env)
