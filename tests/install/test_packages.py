"""Each way of getting instrlower ends in a working main job."""

import shutil

import pytest

from support import ROOT, calls, check_example, configure, run


def test_tarball(prefix, tmp_path):
    check_example(prefix, tmp_path)


def test_package_files_name_no_absolute_path(prefix):
    files = [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]
    assert len(files) == 7
    for file in files:
        for path in (str(ROOT), "build tree", "/usr/local"):
            assert path not in file.read_text(), file


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="CPack makes no .deb without dpkg")
def test_deb(packages, release, tmp_path):
    (deb,) = packages.glob("*.deb")
    depends = run("dpkg-deb", "--field", deb, "Depends")
    assert f"clang-{release}" in depends
    assert "libc6" in depends
    run("dpkg-deb", "--extract", deb, tmp_path / "file system")
    check_example(tmp_path / "file system/usr", tmp_path)


def commit_work_tree(repository):
    """A repository of the files as they are now, committed or not."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    git = ("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=Snapshot")


def test_fetch_content_and_install_from_git(warm_cargo, tmp_path):
    commit_work_tree(tmp_path / "origin")
    project, build = tmp_path / "project", tmp_path / "build tree"
    project.mkdir()
    (project / "main.cpp").write_text("int main() {}\n")
    (project / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(user CXX)
        include(FetchContent)
        FetchContent_Declare(InstrLower GIT_REPOSITORY "file://{tmp_path}/origin" GIT_TAG main)
        FetchContent_MakeAvailable(InstrLower)
        add_executable(app main.cpp)
        instrlower_instrument(app COVERAGE THREADS)
        instrlower_coverage_report(coverage TARGETS app COMMAND app)
    """)
    cargo = warm_cargo(build / "cargo")
    configure(project, build, cargo)
    run("cmake", "--build", build, "--target", "coverage")
    assert calls((build / "coverage-report/lcov.info").read_text()) == {"main": 1}
    assert "main.cpp.o" not in run("cmake", "--build", build)

    # The same clone, now as a project of its own.
    configure(build / "_deps/instrlower-src", build / "alone", cargo, generator="Unix Makefiles")
    run("cmake", "--build", build / "alone")
    run("cmake", "--install", build / "alone", "--prefix", tmp_path / "first place")
    (tmp_path / "first place").rename(tmp_path / "second place")
    shutil.rmtree(build)
    shutil.rmtree(tmp_path / "origin")
    check_example(tmp_path / "second place", tmp_path)


def test_gcc_cannot_choose_a_release(tmp_path):
    message = configure(ROOT, tmp_path, "CMAKE_C_COMPILER=gcc", fails=True)
    assert "a plugin for clang 16 to 22" in message
    assert "-DCMAKE_C_COMPILER=clang-22" in message
