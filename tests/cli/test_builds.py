"""`instrlower cov` on C and C++ projects that know nothing of it."""

import json
import os
import platform
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from front import SOURCES, cov, instrlower, lines, messages, work_lines
from support import lowering, run, write_files

BUILD_FILES = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        project(work C CXX ASM)
        add_compile_options(-Wall -Werror)
        include(CheckCSourceRuns)
        check_c_source_runs("int main(void) { return 0; }" RUNS)
        find_package(Threads REQUIRED)
        add_library(work SHARED src/work.c src/unlinked.c src/stub.S)
        add_executable(check check.c)
        target_link_libraries(check work Threads::Threads)
        add_executable(tool tool.cpp)
        enable_testing()
        if(RUNS)
          add_test(check check)
        endif()
    """,
    "meson.build": """
        project('work', 'c', 'cpp', default_options: ['werror=true'])
        assert(meson.get_compiler('c').run('int main(void) { return 0; }').returncode() == 0)
        work = library('work', 'src/work.c', 'src/unlinked.c', 'src/stub.S')
        test('check', executable('check', 'check.c', link_with: work,
                                 dependencies: dependency('threads')))
        executable('tool', 'tool.cpp')
    """,
    "configure.ac": """
        AC_INIT([work], [1])
        AM_INIT_AUTOMAKE([foreign subdir-objects])
        AC_PROG_CC
        AC_PROG_CXX
        AM_PROG_AS
        LT_INIT([disable-static])
        AC_LANG_WERROR
        AC_RUN_IFELSE([AC_LANG_SOURCE([int main(void) { return 0; }])], [], [AC_MSG_ERROR([no])])
        AC_CONFIG_FILES([Makefile])
        AC_OUTPUT
    """,
    "Makefile.am": """
        AM_CFLAGS = -Wall -Werror -pthread
        lib_LTLIBRARIES = libwork.la
        libwork_la_SOURCES = src/work.c src/unlinked.c src/stub.S
        # This makes libtool link the library as C++, with -nostdlib.
        nodist_EXTRA_libwork_la_SOURCES = none.cpp
        check_PROGRAMS = threaded tool
        threaded_SOURCES = check.c
        threaded_LDADD = libwork.la
        tool_SOURCES = tool.cpp
        TESTS = threaded
    """,
}


@pytest.fixture(autouse=True)
def sources(project, monkeypatch, release):
    write_files(SOURCES)
    monkeypatch.setenv("CC", "clang")


def check_report(calls=4000):
    report = lines()
    assert report["src/work.c"] == work_lines(calls)
    assert report["check.c"][9] == calls // 4000
    assert (report["tool.cpp"], report["src/unlinked.c"]) == ({1: 0}, {1: 0})
    assert len(report) == 4


@pytest.mark.parametrize(
    "command",
    [
        "make",
        "cmake -B build -G Ninja && cmake --build build && ctest --test-dir build",
        "meson setup build && ninja -C build && meson test -C build",
        "autoreconf --install 2>&1 && ./configure && make -j2 check",
    ],
    ids=lambda command: command.split()[0],
)
def test_build_system(command):
    write_files(BUILD_FILES)
    assert messages(cov(command)) == []
    check_report()
    assert lowering(next(Path().rglob("*work*.o"))) == "per thread"
    assert not list(Path().rglob("*.profraw"))


def test_it_starts_afresh_unless_told_to_append(monkeypatch):
    monkeypatch.delenv("CC")
    run("git", "init")
    cov("make")
    cov("make")
    check_report()
    cov("make", "--append")
    check_report(8000)
    assert "instrlower" not in run("git", "status", "--porcelain")

    assert "was not found" in instrlower("cov", "--", "mkae", status=1).stderr
    instrlower("report", "--lcov", "../lcov.info", cwd="src")
    assert lines() == {"src/work.c": work_lines(8000), "src/unlinked.c": {1: 0}}


def test_a_command_that_fails_or_is_killed_gets_its_report():
    done = cov("make KILL=yes", "--fail-under=100", status=2)
    check_report()
    (abrupt,) = [line for line in messages(done) if "abruptly" in line]
    assert "1 of 1 runs" in abrupt
    instrlower("cov", "--lcov=lcov.info", "--", "./check", "kill", status=128 + signal.SIGKILL)
    check_report()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_the_command_and_not_the_report(stop):
    line = "make -s && echo ready && exec sleep 600"
    command = ["instrlower", "cov", "--lcov=lcov.info", "--", "sh", "-c", line]
    # A shell makes its background jobs ignore SIGINT.
    command = ["env", "--default-signal", *command]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        assert "another instrlower" in cov("true", status=1).stderr
        process.send_signal(stop)
        assert "TOTAL" in process.stdout.read()
    assert process.returncode == 128 + stop
    check_report()


def test_the_steps_can_run_apart():
    run("sh", "-c", 'eval "$(instrlower env)" && eval "$(instrlower env)" && make && ./check')
    instrlower("report", "--lcov=lcov.info")
    check_report(8000)


def test_the_wrappers_work_alone():
    run("make", "CC=instrlower cc", "CXX=instrlower c++", env={"INSTRLOWER_STORE": "counts"})
    instrlower("report", "--profile=counts", "--lcov=lcov.info")
    assert lines()["src/work.c"] == work_lines(4000)
    assert "clang version" in instrlower("c++", "--version").stdout


def test_a_program_whose_environment_is_cleared_still_counts():
    assert messages(cov("make && env -i ./check")) == []
    check_report(8000)


def test_ccache_keeps_checkouts_and_jobs_apart(project, monkeypatch):
    monkeypatch.setenv("CCACHE_DIR", str(project.parent / "cache"))
    monkeypatch.setenv("CC", "ccache clang")
    run("make")
    cov("make clean && make check tool && make clean && ccache --zero-stats && make")
    check_report()
    assert "direct_cache_hit\t4" in run("ccache", "--print-stats")

    other = project.parent / "other"
    write_files(SOURCES, other)
    monkeypatch.chdir(other)
    cov("make", "--dir", project / ".instrlower")
    check_report()


def test_unusual_command_lines_work_as_they_do_with_clang():
    write_files({"a.h": "int work(int);\n", "flags": '-shared "src/work.c" -o libwork.so'})
    done = cov("""set -e
        $CC -v 2>version; $CC -Werror a.h -o a.pch; $CC -Werror -MM check.c
        $CC -Werror @flags
        $CC -Werror -xc -c - -o piped.o <check.c && $CC -Werror -r piped.o -o partial.o
        $CC -Werror partial.o -pthread -L. -lwork -Wl,-rpath,. && ./a.out""")
    assert lines()["src/work.c"] == work_lines(4000)
    assert messages(done) == []


def test_each_main_has_its_own_counts():
    """They have one name and one hash, so a merged profile adds them up."""
    text = "int main(int argc, char **argv) {\n  if (argc > 1)\n    return 0;\n}\n"
    write_files({f"{name}.c": text for name in ("a", "b", "unrun", "probe")})
    done = cov("make a b unrun probe && ./a && ./b 1 && ./b 1 && ./probe 1 && rm probe probe.c")
    assert {name: (counts[1], counts[3]) for name, counts in lines().items()} == {
        "a.c": (1, 0),
        "b.c": (2, 2),
        "unrun.c": (0, 0),
    }
    assert messages(done) == []


def test_versions_of_one_function_are_added_up():
    work = """
        int work(int n) {
        #ifdef CHECK
          if (n < 500) return 0;
        #endif
          return n;
        }
    """
    write_files({"src/work.c": work})
    build = "$CC -pthread check.c src/work.c"
    done = cov(
        f"{build} -o a && {build} -DCHECK -o b && ./a && ./b && ./b", "--profdata=p", "--json=j"
    )
    assert [lines()["src/work.c"][line] for line in (1, 3, 5)] == [12000, 8000, 8000]
    segments = json.loads(Path("j").read_text())["data"][0]["files"][1]["segments"]
    assert [5, 3, 8000, True, True, False] in segments
    assert "warning" not in done.stderr
    done = instrlower("report", "--profile=p", "--object=a", "--object=b")
    assert "several versions of work;" in done.stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs -m32")
def test_without_a_runtime_it_says_so_and_uses_atomics():
    done = cov("$CC -m32 -O2 -pthread check.c src/work.c && ./a.out kill || true")
    assert lines()["src/work.c"] == work_lines(4000)
    assert "atomic counters" in done.stderr
    assert "lock" in run("llvm-objdump", "--disassemble-symbols=work", "a.out")


def test_gcc_is_refused_before_the_build():
    assert "CC=gcc: this is gcc" in cov("make", status=1, CC="gcc").stderr
    assert "CXX=g++: this is gcc" in cov("make", status=1, CXX="g++").stderr
    assert "CC=clnag: there is no such program" in cov("make", status=1, CC="clnag").stderr
    assert not Path("check").exists()


def test_a_clang_without_a_plugin_is_named():
    write_files({"old cc": "#!/bin/sh\necho clang version 14.0.6; echo Target: x86_64-linux-gnu\n"})
    Path("old cc").chmod(0o755)
    assert "LLVM 14" in cov("make", status=1, CC="./old cc").stderr


def test_a_build_that_is_up_to_date_is_noticed():
    run("make")
    assert "If the build was up to date, clean it" in cov("make", status=1).stderr
    Path("check.o").unlink()
    assert "not compiled for coverage" in "".join(messages(cov("make")))
    assert messages(cov("make clean && make")) == []
    check_report()


def test_changes_after_the_run_are_noticed():
    cov("make")
    Path("src/work.c").write_text("int work(int n) {\n  while (n > 5) n--;\n  return n;\n}\n")
    assert "wrong lines: src/work.c" in instrlower("report").stderr
    run("sh", "-c", 'eval "$(instrlower env)" && make check')
    said = instrlower("report").stderr
    assert "rebuilt since it ran: check;" in said
    assert "work is left out: the profile is of another version of it than is in check" in said
    os.remove("check")
    assert "deleted since it ran: check;" in instrlower("report").stderr


def test_what_an_earlier_build_left_is_not_reported():
    cov("make")
    Path("tool.cpp").write_text("int main() {\n  return 0;\n}\n")
    assert "older than a source and not run, and so left out: tool" in cov("./check").stderr
    assert "tool.cpp" not in lines()


def test_programs_and_libraries_that_were_up_to_date_are_named():
    Path("lib").mkdir()
    run("sh", "-c", "make tool && clang -shared src/work.c -o lib/libwork.so")
    said = cov("$CC -pthread check.c -Llib -lwork -Wl,-rpath,lib && ./a.out").stderr
    assert "not built for coverage, and so left out: tool;" in said
    assert "/lib/libwork.so; if they are" in said


def test_a_static_library_can_go_into_a_shared_one():
    cov("""make libwork.a && rm src/*.o && $CC -shared -Wl,-u,work libwork.a -o libboth.so &&
        $CC -pthread check.c ./libboth.so && ./a.out""")
    assert (lines()["src/work.c"], lines()["src/unlinked.c"]) == (work_lines(4000), {1: 0})


def test_prefix_maps_do_not_hide_the_sources():
    flags = '-ffile-prefix-map="$PWD"=/usr/src -ffile-prefix-map=../= -ffile-compilation-dir=.'
    cov(f'set -- {flags} "$PWD/check.c"; mkdir b; cd b; $CC "$@" ../src/work.c -pthread && ./a.out')
    assert lines().keys() == {"check.c", "src/work.c"}


def test_two_paths_to_one_file_are_one_source():
    Path("alias").symlink_to("src")
    build = "$CC -pthread check.c"
    cov(f"{build} alias/work.c -o a && {build} src/work.c -o b && ./a && ./b")
    assert lines()["alias/work.c"] == work_lines(8000)
    assert len(lines()) == 2


def test_what_only_bitcode_has_is_named():
    done = cov("make CFLAGS='-flto -pthread -fuse-ld=lld -Qunused-arguments' AR=llvm-ar")
    assert "in no binary, and so left out: src/unlinked.c" in done.stderr


def test_a_deleted_source_does_not_hide_a_binary():
    cov("make && $CXX -xc++ tool.cpp src/unlinked.c -o tool && rm src/unlinked.c")
    assert lines()["tool.cpp"] == {1: 0}


def test_a_rule_that_compiles_and_links_gets_no_further_input():
    write_files({"GNUmakefile": "CXXFLAGS = -MMD\n-include *.d\n"})
    cov("make tool && rm tool && make tool && ./tool", CC="clang -std=gnu11")
    assert lines() == {"tool.cpp": {1: 1}}


def test_a_damaged_run_is_named_and_the_rest_is_reported():
    cov("make && ./check")
    damaged = next(Path(".instrlower/store").glob("*.run"))
    damaged.write_bytes(damaged.read_bytes()[:50])
    assert damaged.name in instrlower("report", "--lcov=lcov.info").stderr
    check_report()


def test_a_directory_of_the_users_is_never_emptied():
    shutil.copytree("src", "mine/store")
    assert "did not make" in cov("make", "--dir=mine", status=1).stderr
    assert Path("mine/store/work.c").exists()
