"""Each way of getting instrlower ends in a working main job."""

import platform
import shutil

import pytest

from shipping import (
    check_cargo,
    check_cov,
    commit_work_tree,
    complaint_about,
    date_like_work_tree,
)
from support import ROOT, calls, check_example, configure, run


def test_tarball(prefix, tmp_path):
    check_example(prefix, tmp_path)
    (tmp_path / "instrlower").symlink_to(prefix / "bin/instrlower")
    check_cov(tmp_path / "instrlower", tmp_path)


def test_tarball_serves_cargo(prefix, release, tmp_path):
    if f"LLVM version: {release}." not in run("rustc", "-vV"):
        pytest.skip(f"needs a rustc on LLVM {release}")
    check_cargo(prefix / "bin", tmp_path)


def test_archives_keep_their_names(packages, release):
    version = run("cargo", "pkgid", cwd=ROOT).strip().split("#")[-1].split("@")[-1]
    tail = f"{version}-llvm{release}-{platform.machine()}"
    names = {f"instrlower-{tail}.tar.gz"}
    if shutil.which("dpkg-shlibdeps"):
        names |= {f"instrlower-{tail}.deb", f"instrlower-plugin-{tail}.deb"}
    assert {path.name for path in packages.iterdir()} == names


def test_a_missing_file_has_the_cure_for_its_install(prefix, built, release, tmp_path):
    absent = 18 if release == 17 else 17
    copy = shutil.copytree(prefix, tmp_path / "tools", symlinks=True)
    program = copy / "bin/instrlower"
    complaint = complaint_about(absent, program, tmp_path)
    assert f"no plugin for LLVM {absent} (installed: {release})" in complaint
    assert f"-DCMAKE_C_COMPILER=clang-{absent} and install it into {copy}," in complaint
    for unsupported in (15, 23):
        complaint = complaint_about(unsupported, program, tmp_path)
        assert f"LLVM {unsupported} is not supported" in complaint
        assert "CMAKE_C_COMPILER" not in complaint

    (copy / "lib/libinstrlower_rt.a").unlink()
    complaint = run(program, "cov", "true", cwd=tmp_path, fails=True)
    assert f"libinstrlower_rt.a is missing; install instrlower into {copy} again" in complaint

    (tmp_path / "elsewhere/bin").mkdir(parents=True)
    alone = shutil.copy(built / "instrlower", tmp_path / "elsewhere/bin")
    complaint = complaint_about(release, alone, tmp_path)
    assert "(no plugin is installed)" in complaint
    assert "make a symbolic link" in complaint
    (tmp_path / "elsewhere/bin/deps").mkdir()
    assert f"`scripts/build --llvm {release}`" in complaint_about(release, alone, tmp_path)


def test_package_files_name_no_absolute_path(prefix):
    files = [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]
    assert len(files) == 7
    for file in files:
        for path in (str(ROOT), "build tree", "/usr/local"):
            assert path not in file.read_text(), file


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="CPack makes no .deb without dpkg")
def test_deb(packages, release, tmp_path):
    (deb,) = packages.glob("instrlower-[0-9]*.deb")
    depends = run("dpkg-deb", "--field", deb, "Depends")
    assert f"clang-{release}" in depends
    assert "libc6" in depends
    run("dpkg-deb", "--extract", deb, tmp_path / "file system")
    check_example(tmp_path / "file system/usr", tmp_path)
    check_cov(tmp_path / "file system/usr/bin/instrlower", tmp_path)


def test_fetch_content_and_install_from_git(warm_cargo, tmp_path):
    url = commit_work_tree(tmp_path / "origin")
    project, build = tmp_path / "project", tmp_path / "build tree"
    project.mkdir()
    (project / "main.cpp").write_text("int main() {}\n")
    (project / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(user CXX)
        include(FetchContent)
        FetchContent_Declare(InstrLower GIT_REPOSITORY "{url}" GIT_TAG main)
        FetchContent_MakeAvailable(InstrLower)
        add_executable(app main.cpp)
        instrlower_instrument(app COVERAGE THREADS)
        instrlower_coverage_report(coverage TARGETS app COMMAND app)
    """)
    cargo = warm_cargo(build / "cargo")
    configure(project, build, cargo)
    clone, fetched = build / "_deps/instrlower-src", build / "_deps/instrlower-build"
    date_like_work_tree(clone)
    run("cmake", "--build", build)
    assert not (fetched / "instrlower").exists(), "only the report needs the front end"
    run("cmake", "--build", build, "--target", "coverage")
    assert calls((build / "coverage-report/lcov.info").read_text()) == {"main": 1}
    assert "main.cpp.o" not in run("cmake", "--build", build)
    check_cov(fetched / "instrlower", tmp_path)

    # The same clone, now as a project of its own.
    libdir = "CMAKE_INSTALL_LIBDIR=odd/library place"
    configure(clone, build / "alone", cargo, libdir, generator="Unix Makefiles")
    run("cmake", "--build", build / "alone")
    run("cmake", "--install", build / "alone", "--prefix", tmp_path / "first place")
    (tmp_path / "first place").rename(tmp_path / "second place")
    shutil.rmtree(build)
    shutil.rmtree(tmp_path / "origin")
    check_example(tmp_path / "second place/odd/library place/cmake", tmp_path)
    check_cov(tmp_path / "second place/bin/instrlower", tmp_path)


def test_gcc_cannot_choose_a_release(tmp_path):
    message = configure(ROOT, tmp_path, "CMAKE_C_COMPILER=gcc", fails=True)
    assert "a plugin for clang 16 to 22" in message
    assert "-DCMAKE_C_COMPILER=clang-22" in message
