"""The packages of two LLVM releases, installed together."""

import os
import shutil

import pytest

from shipping import check_cov, complaint_about, untar
from support import check_example, run, write_files


@pytest.fixture
def other(release):
    other = 22 if release == 19 else 19
    if not shutil.which(f"clang-{other}") or not shutil.which(f"llvm-config-{other}"):
        pytest.skip(f"needs clang-{other} and its headers beside the release under test")
    return other


@pytest.fixture
def theirs(pack, other):
    return pack(f"clang-{other}")


def check_both(prefix, release, other, tmp_path):
    for compiler in ("clang", f"clang-{other}"):
        check_cov(prefix / "bin/instrlower", tmp_path, compiler)
        check_example(prefix, tmp_path / compiler, f"CMAKE_C_COMPILER={compiler}")
    both = ", ".join(map(str, sorted([release, other])))
    assert f"(installed: {both})" in complaint_about(17, prefix / "bin/instrlower", tmp_path)


def test_archives(packages, theirs, release, other, tmp_path):
    prefix = untar(theirs, untar(packages, tmp_path / "my tools"))
    check_both(prefix, release, other, tmp_path)
    # The names without a release agree on the last one.
    plugin = next(prefix.rglob("libinstrlower.so"))
    assert plugin.resolve().name == f"libinstrlower-{other}.so"
    assert f"llvm_release={other}\n" in next(prefix.rglob("instrlower.pc")).read_text()


def deb_without_front_end(tmp_path):
    """Like the package of version 0.1.0, in which the plugin's plain name was a file."""
    control = """
        Package: instrlower
        Version: 0.1.0
        Architecture: all
        Maintainer: test
        Description: test
    """
    files = {"DEBIAN/control": control, "usr/lib/libinstrlower.so": "old"}
    write_files(files, tmp_path / "old")
    (tmp_path / "old/DEBIAN").chmod(0o755)
    run("dpkg-deb", "--build", tmp_path / "old", tmp_path / "old.deb")
    return tmp_path / "old.deb"


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="CPack makes no .deb without dpkg")
def test_debs(packages, theirs, release, other, tmp_path):
    root = tmp_path / "root"
    prefix = root / "usr"
    write_files({"var/lib/dpkg/status": ""}, root)
    # CPack's scripts call ldconfig, which must leave this machine alone.
    (tmp_path / "ldconfig").symlink_to(shutil.which("true"))
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"

    def dpkg(*words):
        # The compilers that the packages depend on are not in this root.
        forces = "--force-depends,not-root,bad-path,script-chrootless"
        run("dpkg", f"--root={root}", f"--log={tmp_path}/log", forces, *words, env={"PATH": path})

    (main,) = packages.glob("instrlower-[0-9]*.deb")
    (plugin,) = theirs.glob("instrlower-plugin-*.deb")
    dpkg("--install", deb_without_front_end(tmp_path))
    dpkg("--install", main)
    assert (prefix / "lib/libinstrlower.so").resolve().name == f"libinstrlower-{release}.so"
    name = run("dpkg-deb", "--field", plugin, "Package").strip()
    assert f"the package {name}," in complaint_about(other, prefix / "bin/instrlower", tmp_path)

    dpkg("--install", plugin)
    check_both(prefix, release, other, tmp_path)

    # Any set of them goes together.
    dpkg("--install", *packages.glob("*.deb"), *theirs.glob("*.deb"))
    dpkg("--remove", name)
    for compiler in ("clang", f"clang-{other}"):
        check_cov(prefix / "bin/instrlower", tmp_path, compiler)
