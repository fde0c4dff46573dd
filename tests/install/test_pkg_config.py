"""The pkg-config files, from a prefix with a space in its name."""

import shlex

import pytest

from support import ROOT, calls, lowering, run


@pytest.mark.parametrize(
    ("package", "expected"),
    [
        ("instrlower", "per process"),
        ("instrlower-threads", "per thread"),
        ("instrlower-share", "per thread"),
    ],
)
def test_flags(prefix, tmp_path, package, expected):
    def ask(question):
        env = {"PKG_CONFIG_PATH": next(prefix.rglob("pkgconfig"))}
        return shlex.split(run("pkg-config", question, package, env=env))

    sources = ROOT / "tests/install/project"
    clang = ("clang", "-O2", "-Werror", "-fprofile-instr-generate", "-fcoverage-mapping")
    clang += (*ask("--cflags"),)
    run(
        *clang,
        "-c",
        sources / "main.c",
        sources / "archive.c",
        sources / "shared.cpp",
        cwd=tmp_path,
    )
    run(*clang, "-fsyntax-only", "-include", "instrlower.h", sources / "main.c")
    run(*clang, "main.o", "archive.o", "shared.o", *ask("--libs"), "-o", "app", cwd=tmp_path)
    run("./app", cwd=tmp_path)
    run(prefix / "bin/instrlower-profdata", "merge", "default.profraw", "-o", "p", cwd=tmp_path)
    lcov = run("llvm-cov", "export", "-format=lcov", "app", "-instr-profile=p", cwd=tmp_path)
    assert calls(lcov) == {"main": 1, "in_archive": 1000, "in_shared": 70}
    assert lowering(tmp_path / "archive.o") == expected
