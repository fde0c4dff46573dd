"""`instrlower pgo` with clang."""

import re
from pathlib import Path

import pytest

from front import SOURCES, cov, instrlower, messages
from support import run, write_files


def pgo(step, line, *options, **keywords):
    return instrlower("pgo", step, *options, "--", "sh", "-c", line, CC="clang", **keywords)


@pytest.fixture(autouse=True)
def sources(project):
    write_files(SOURCES)


def entry_count(path):
    return int(re.search(r'"function_entry_count", i64 (\d+)', Path(path).read_text())[1])


def test_a_cycle():
    assert "pgo train" in pgo("use", "make", status=1).stderr
    pgo("train", "make")
    pgo("train", "make KILL=yes", "--append", "--profdata=kept", status=2)
    assert "If the build was up to date" in pgo("use", "make check", status=1).stderr

    done = pgo("use", "make clean && make && $CC -O2 -S -emit-llvm src/work.c")
    assert messages(done) == []
    assert entry_count("work.ll") == 8000
    assert "instrlower" not in run("llvm-nm", "check")
    assert "nothing was compiled" in pgo("use", "make").stderr

    run(
        "clang", "-O2", "-Werror", "-fprofile-use=kept", "-S", "-emit-llvm", "src/work.c", "-oplain"
    )
    assert entry_count("plain") == 8000
    assert "no program that was built for training ran" in pgo("train", "make", status=1).stderr


def test_a_build_that_tracks_dependencies_needs_no_cleaning():
    write_files({"GNUmakefile": "CPPFLAGS = -MMD\ninclude Makefile\n-include *.d src/*.d\n"})
    cov("make", CC="clang")
    pgo("train", "make check && ./check")
    assert messages(pgo("use", "make check")) == []
    assert "instrlower" not in run("llvm-nm", "check")


def test_a_profile_that_matches_nothing_is_an_error():
    write_files({"other.c": "int other(int n) { return n; }\n"})
    pgo("train", "make")
    assert "matches no function of" in pgo("use", "$CC -O2 -c other.c", status=1).stderr
    cov("make clean && make", "--profdata=coverage", CC="clang")
    assert "for coverage" in pgo("use", "make", "--profile=coverage", status=1).stderr
    assert "Makefile: " in pgo("use", "make", "--profile=Makefile", status=1).stderr
