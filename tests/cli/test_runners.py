"""Each test runner names its tests' counts, and takes the filters of `instrlower affected`."""

import json
import os
import platform
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from cargo_projects import manifest
from front import cov, instrlower, messages
from runner_projects import CARGO, CATCH2, CTEST, ENDINGS, GTEST, HOSTILE
from support import ROOT, run, write_files

TRIPLE = f"{platform.machine()}-unknown-linux-gnu"
RUNNER = f"CARGO_TARGET_{TRIPLE.upper().replace('-', '_')}_RUNNER"


@pytest.fixture
def cargo(project, release, monkeypatch):
    if f"LLVM version: {release}." not in run("rustc", "-vV"):
        pytest.skip(f"needs a rustc on LLVM {release}")
    for name in list(os.environ):
        if name.startswith(("RUSTC_", "RUSTDOC", "RUST_TEST", "CARGO_BUILD_", "CARGO_TERM_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("RUST_BACKTRACE", "0")


def commit(files):
    write_files({**files, ".gitignore": "/build\n/target\n/lcov.info\n/Cargo.lock\n"})
    run("git", "init", "--initial-branch=main")
    run("git", "add", ".")
    who = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    run("git", *who, "commit", "--no-gpg-sign", "--message=First")


def record(line, *options, **keywords):
    return cov(line, "--per-test", *options, **keywords)


def recorded():
    """The names in the store."""
    shown = run("instrlower-profdata", "show", ".instrlower/store")
    return {json.loads(name) for name in re.findall(r"^Test: (.*)", shown, re.MULTILINE)}


def who(file, mark):
    rows = Path(file).read_text().splitlines()
    (line,) = (number for number, row in enumerate(rows, 1) if row.endswith(f"// {mark}"))
    return set(instrlower("who", f"{file}:{line}").stdout.splitlines())


@contextmanager
def changed(file, mark):
    old = Path(file).read_text()
    status = Path(file).stat()
    Path(file).write_text(re.sub(rf"\d(;? // {mark})", r"9\1", old))
    yield
    Path(file).write_text(old)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def affected(form, file, mark):
    """The filter for a change to a line, as `$(...)` gives it, and the messages."""
    with changed(file, mark):
        done = instrlower("affected", f"--format={form}")
    assert done.stdout.count("\n") <= 1
    return done.stdout.rstrip("\n"), done.stderr


def chosen_by_ctest(*options):
    shown = run("ctest", "--test-dir", "build", "--show-only=json-v1", *options)
    return {test["name"] for test in json.loads(shown[shown.index("{") :])["tests"]}


def test_ctest_names_its_tests_however_it_is_started(project):
    commit(CTEST)
    cmake, ctest = shutil.which("cmake"), shutil.which("ctest")
    everything = {"plain", "a-b", "outer", *HOSTILE}

    # With their whole paths, these are out of our wrappers' reach.
    done = record(f"{cmake} -B build && make -C build && {ctest} --test-dir build -V -j4")
    assert recorded() == everything
    assert "<plain><1><2>(x)()(a;b)([)(${c})" in done.stdout
    assert who("work.c", "second") == {"plain", "a-b", "outer"}

    pattern, _ = affected("ctest", "work.c", "second")
    assert chosen_by_ctest("-R", pattern) == {"plain", "a-b", "outer"}
    pattern, said = affected("ctest", "work.c", "first")
    assert chosen_by_ctest("-R", pattern) == {*HOSTILE, "a-b"}
    assert "cannot spell `a\\nb` exactly" in said

    # The build stays as it was for any other command.
    for output in run(ctest, "--test-dir", "build", "-V"), cov("make -C build test ARGS=-V").stdout:
        assert "<unset><1><2>(x)()(a;b)([)(${c})" in output
    assert recorded() == set()

    # A test that has no counts is chosen for any change.
    record("cd build/sub && ctest -R ^a-b")
    assert recorded() == {"a-b"}
    record("ctest --test-dir build -R plain", "--append")
    pattern, _ = affected("ctest", "work.c", "first")
    assert chosen_by_ctest("-R", pattern) >= everything - {"a-b", "plain"}
    assert "plain" not in chosen_by_ctest("-R", pattern)

    # CMake writes its test files again with nothing linked, within the command and before it.
    for name in "inside", "before":
        with Path("CMakeLists.txt").open("a") as file:
            file.write(f"add_test(NAME {name} COMMAND app)\n")
        if name == "before":
            run("make", "-C", "build")
        done = record("make -C build all test")
        assert "Linking" not in done.stdout
        everything.add(name)
        assert recorded() == everything


def test_ctest_tests_that_need_a_chosen_one_are_chosen(project):
    commit(
        {
            "main.c": """
                int prepare(void) {
                  return 0; // prepare
                }
                int main(int argc, char **argv) { return argc > 1 && prepare(); }
                """,
            "CMakeLists.txt": """
                cmake_minimum_required(VERSION 3.22)
                project(p C)
                enable_testing()
                add_executable(app main.c)
                add_test(setup app prepare)
                foreach(name user follower other)
                  add_test(${name} app)
                endforeach()
                set_tests_properties(setup PROPERTIES FIXTURES_SETUP data)
                set_tests_properties(user PROPERTIES FIXTURES_REQUIRED data)
                set_tests_properties(follower PROPERTIES DEPENDS user)
                set_tests_properties(other PROPERTIES LABELS kept)
                """,
        }
    )
    done = record("cmake -Bbuild && make -C build && ctest --test-dir build")
    assert re.search(r"^kept +=", done.stdout, re.MULTILINE)
    pattern, _ = affected("ctest", "main.c", "prepare")
    assert chosen_by_ctest("-R", pattern) == {"setup", "user", "follower"}


def test_ctest_is_named_in_a_build_that_links_nothing(project):
    write_files(
        {
            "main.c": "int main(void) { return 0; }\n",
            "CMakeLists.txt": """
                cmake_minimum_required(VERSION 3.22)
                project(p NONE)
                add_subdirectory(sub)
                """,
            "sub/CMakeLists.txt": "enable_testing()\nadd_test(NAME only COMMAND ../../a.out)\n",
        }
    )
    record(f"$CC main.c && cmake -Bbuild && cd build/sub && {shutil.which('ctest')}")
    assert recorded() == {"only"}
    record("cmake -B build --no-such-option", status=1)


def ran(output):
    return set(re.findall(r"^test (.*) \.\.\. ok", output, re.MULTILINE))


def test_cargo_and_nextest_give_the_same_names_and_take_filters(cargo):
    commit(CARGO)
    first = {"my-crate tests::adds", "my-crate tests::größe", "my-crate::my-test spawns"}
    others = {"my-crate tests::adds_more"}
    others |= {f"my-crate::{kind}/my-{kind} basic" for kind in ("bin", "bench", "example")}

    def chosen_by_nextest(expression):
        line = 'cargo nextest list --all-targets --message-format=oneline -E "$E" >target/list'
        record(line, "--append", E=expression)
        return set(Path("target/list").read_text().splitlines())

    def run_by_cargo(words):
        return ran(record("cargo test -- $WORDS", "--append", WORDS=words).stdout)

    instrlower("cargo", "nextest", "--per-test", "--all-targets")
    odd, plain = (f"my-crate::own-main {name}" for name in (r"a (b), /c\ [*]|$", "a"))
    assert recorded() == first | others | {odd, plain} == chosen_by_nextest("all()")
    assert who("src/lib.rs", "first") == first
    assert chosen_by_nextest(affected("nextest", "src/lib.rs", "fourth")[0]) == {odd}

    record("cargo test --all-targets && cargo test --doc")
    assert recorded() == first | others | {"my-crate::own-main", "my-crate doctests"}
    assert who("src/lib.rs", "first") == first
    assert who("src/lib.rs", "third") == {"my-crate doctests"}

    filters = {
        (form, mark): affected(form, "src/lib.rs", mark)
        for form in ("cargo", "nextest")
        for mark in ("first", "third", "fourth")
    }
    assert chosen_by_nextest(filters["nextest", "first"][0]) == first
    assert chosen_by_nextest(filters["nextest", "third"][0]) == set()
    assert "warning: nextest cannot run `my-crate doctests`" in filters["nextest", "third"][1]
    assert "nextest runs `my-crate::own-main` only if" in filters["nextest", "fourth"][1]
    assert run_by_cargo(filters["cargo", "first"][0]) == {name.split()[1] for name in first}
    assert run_by_cargo(filters["cargo", "third"][0]) == {"src/lib.rs - third (line 7)"}
    assert filters["cargo", "fourth"][0] == ""
    assert "selects every test" in filters["cargo", "fourth"][1]

    assert "Err(NotPresent) 1" in record("cargo run").stdout
    record(
        "INSTRLOWER_TEST=outer cargo test --lib && INSTRLOWER_TEST=outer cargo nextest run --lib"
    )
    assert recorded() == {"outer"}
    cov("cargo test --lib")
    assert recorded() == set()


def test_cargo_test_prints_and_ends_as_libtest_does(cargo):
    write_files(ENDINGS)
    cases = ["", "-q", "--show-output", "--ignored", "--include-ignored passes ignored", "--list"]
    cases += ["--exact passes", "--skip fails --skip=must", "nothing", "--no-such-option"]
    line = "".join(
        f"cargo test -- --skip rough --test-threads=1 {case} 2>/dev/null; echo status $?; "
        for case in cases
        if "--exact" not in case
    )
    line += "cargo test -- --exact passes"

    def steady(done):
        return re.sub(r"finished in \S+|\(\d+\) panicked", "", done.stdout.split("\nFile ")[0])

    assert steady(record(line)) == steady(cov(line))

    done = record("cargo test -- --nocapture passes fails", status=101)
    assert "from passes\n" in done.stdout
    assert "as it must" in done.stderr
    assert "2 passed; 2 failed" in done.stdout

    try:
        done = record("cargo test rough -- --test-threads=2", status=101)
        assert not Path("left").exists()
    finally:
        Path("done").touch()
    assert "3 passed; 1 failed" in done.stdout
    assert re.search(r"rough::aborts stdout ----\nlast words\n\nnote: .*SIGABRT", done.stdout)
    assert who("src/lib.rs", "aborts") == {"endings rough::aborts"}

    done = record("cargo test -- --logfile=log passes")
    assert recorded() == {"endings"}
    assert "with --logfile, the tests of endings run in one process" in messages(done)[0]


def test_the_users_runner_still_runs_each_test(cargo):
    write_files(
        {
            "Cargo.toml": manifest("a", "[workspace]"),
            "src/lib.rs": "//! ```\n//! ```\n#[test]\nfn t() {}\n",
            "tools/runner": """
                #!/bin/sh
                [ -z "$INSTRLOWER_TEST" ] || echo "$1: $INSTRLOWER_TEST" >>"$0.log"
                shift
                exec "$@"
                """,
        }
    )
    Path("tools/runner").chmod(0o755)

    def logged(line, **variables):
        record(line, **variables)
        log = Path("tools/runner.log").read_text().splitlines()
        Path("tools/runner.log").unlink()
        return log

    config = """
        [target.'cfg(windows)']
        runner = "false"
        [target.'cfg(all(unix, not(target_os = "macos")))']
        runner = ["tools/runner", "by cfg"]
        """
    write_files({".cargo/config.toml": config})
    assert logged("cd src && cargo test") == ["by cfg: a t", "by cfg: a doctests"]
    config += f'[target.{TRIPLE}]\nrunner = ["tools/runner", "triple"]\n'
    write_files({".cargo/config.toml": config})
    assert logged("cargo nextest run") == ["triple: a t"]
    assert logged("cargo test --lib", **{RUNNER: "tools/runner outer"}) == ["outer: a t"]
    assert logged(f"{RUNNER}='tools/runner inner' cargo test --lib") == ["inner: a t"]


HARNESS = """
    #include <instrlower.h>
    int other(void);
    int main(void) {
      instrlower_test("named");
      return other();
    }
    """
OTHER = "#include <instrlower.h>\nint other(void);\nint other(void) { return 0; }\n"


def test_the_header_suits_any_build_and_yields_to_the_runtime(project, tmp_path):
    write_files({"main.c": HARNESS, "other.c": OTHER})
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-I", ROOT / "include"]
    for compiler in "gcc", "clang":
        for language in ["-std=c89", "-Wmissing-prototypes"], ["-xc++", "-std=c++2b", "-O2"]:
            run(compiler, *strict, *language, "main.c", "other.c")
            run("./a.out")

    cov("$CC -O2 main.c other.c && ./a.out")
    assert recorded() == {"named"}
    assert "instrlower_test" not in Path("lcov.info").read_text()
    instrlower("pgo", "train", "--", "sh", "-c", "$CC main.c other.c && ./a.out")
    probe = "cp main.c conftest.c && $CC -c conftest.c"
    instrlower("pgo", "use", "--", "sh", "-c", f"{probe} && $CC -c main.c")

    shutil.rmtree(".instrlower")
    instrlower("cc", "main.c", "other.c", XDG_CACHE_HOME=str(tmp_path / "cache"))
    run("./a.out", env={"INSTRLOWER_STORE": ".instrlower/store"})
    assert recorded() == {"named"}


def test_googletest_is_named_by_its_listener_and_takes_filters(project):
    commit(GTEST)
    first = {"Suite.First", "Some/Values.Each/0", "Made.a-b:c*"}

    def run_by_gtest(pattern):
        output = run("build/app", f"--gtest_filter={pattern}")
        return set(re.findall(r"\[ RUN +\] (.*)", output))

    killed = "build/app --gtest_also_run_disabled_tests '--gtest_filter=*.Killed'"
    record(f"cmake -B build && make -C build && build/app && {killed}", status=137)
    assert who("work.c", "first") == first
    assert who("one.cpp", "dies") == {"DeathTest.Forks", "DeathTest.Executes"}
    assert who("one.cpp", "killed") == {"DISABLED_Suite.Killed"}
    pattern, said = affected("gtest", "work.c", "first")
    assert run_by_gtest(pattern) == first
    assert "cannot spell `Made.a-b:c*` exactly" in said

    record("ctest --test-dir build")
    assert who("work.c", "first") == {"Suite.First"}
    assert who("one.cpp", "after") == {"ctest.Suite.First", "ctest.Suite.FirstNot"}
    assert run_by_gtest(affected("gtest", "one.cpp", "after")[0]) == {
        "Suite.First",
        "Suite.FirstNot",
    }
    assert chosen_by_ctest("-R", affected("ctest", "work.c", "first")[0]) == {"ctest.Suite.First"}


def test_catch2_is_named_by_its_listener(project):
    write_files(CATCH2)
    line = (
        "$CC -c work.c && $CXX -c cases.cpp && $CXX -include instrlower/catch2.h main.cpp plain.cpp"
    )
    cov(f"{line} work.o cases.o && INSTRLOWER_TEST=outer ./a.out")
    assert who("work.c", "first") == {'has "two", sections'}
    assert who("work.c", "second") == {"other"}
    assert who("main.cpp", "after") == {"outer"}

    # The unit that includes catch.hpp first cannot have the listener, and must not be silent.
    link = subprocess.run([".instrlower/bin/instrlower-clang++", "cases.o"], capture_output=True)
    assert b"must_also_be_in_the_unit_with_CATCH_CONFIG_MAIN" in link.stderr
