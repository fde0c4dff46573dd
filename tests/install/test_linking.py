"""Flags that link the runtime do so from any position, and change no probe's answer."""

import re
import shlex
import shutil
import subprocess

import pytest

from support import ROOT, configure, lowering, run

COVERAGE = ["-fprofile-instr-generate", "-fcoverage-mapping"]
NO_GOLD = pytest.mark.skipif(not shutil.which("ld.gold"), reason="gold is not installed")
LINKERS = ["bfd", "lld", pytest.param("gold", marks=NO_GOLD)]
ASSEMBLY = 'nop\n.section .note.GNU-stack, "", @progbits'
SOURCES = {
    "empty.c": "int main(void) { return 0; }",
    "tick.c": "void tick(void) {}",
    "main.c": "void tick(void);\nint main(void) { for (int i = 0; i < 70; i++) tick(); }",
    "needs-threads.c": "#if !HAVE_THREADS\n#error The probe failed\n#endif\nint threads;",
    "writes.c": "int __llvm_profile_write_file(void);\n"
    "int main(void) { return __llvm_profile_write_file(); }",
    "may-write.c": "__attribute__((weak)) int __llvm_profile_write_file(void);\n"
    "int main(void) { if (__llvm_profile_write_file) __llvm_profile_write_file(); }",
    "missing.c": "int missing(void);\nint main(void) { return missing(); }",
    "header.h": "void tick(void);",
    "plain.s": ASSEMBLY,
    "preprocessed.S": ASSEMBLY,
}


@pytest.fixture(autouse=True)
def sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in SOURCES.items():
        (tmp_path / name).write_text(text + "\n")


@pytest.fixture(scope="module")
def flags(tmp_path_factory, prefix):
    """Each way to get the flags, from a prefix that word splitting leaves whole."""
    copy = shutil.copytree(prefix, tmp_path_factory.mktemp("linking") / "prefix", symlinks=True)
    packages = next(copy.rglob("pkgconfig"))

    def ask(*words):
        return shlex.split(run("pkg-config", *words, env={"PKG_CONFIG_PATH": packages}))

    manual = re.search(r'^threads=".*?"$', (ROOT / "docs/usage.md").read_text(), re.M | re.S)
    script = f"{manual[0]}; echo $threads"
    return {
        "manual": run("bash", "-c", script, env={"lib": packages.parent}).split(),
        "threads": ask("--cflags", "instrlower-threads"),
        "share": ask("--cflags", "instrlower-share"),
        "two packages": ask("--cflags", "instrlower", "instrlower-threads"),
        "libs": ask("--libs", "instrlower-threads"),
    }


def ticks(program):
    shutil.rmtree("profiles", ignore_errors=True)
    assert not run(program, env={"LLVM_PROFILE_FILE": "profiles/%m.profraw"})
    run("llvm-profdata", "merge", "profiles", "-o", "merged")
    shown = run("llvm-profdata", "show", "--function=tick", "merged")
    return int(re.search(r"Function count: (\d+)", shown)[1])


def answer(command):
    """Whether it builds, whether it says anything, and how what it built ends."""
    done = subprocess.run(command, capture_output=True)
    if done.returncode == 0 and command[-1] == "probe":
        done = subprocess.run("./probe", capture_output=True)
    return done.returncode, bool(done.stderr)


@pytest.mark.parametrize(
    ("kind", "instrumentation"),
    [("manual", COVERAGE), ("threads", COVERAGE), ("share", []), ("two packages", [])],
)
def test_probes_keep_their_answers(flags, kind, instrumentation):
    probes = [
        "-E empty.c",
        "-M empty.c",
        "-fsyntax-only empty.c",
        "-S empty.c",
        "-c empty.c",
        "-c plain.s",
        "-c preprocessed.S",
        "-c header.h",
        "empty.o -o probe",
        "-x c empty.c -o probe",
        "-shared -fPIC -Wl,-z,defs tick.c",
        "missing.c -o probe",
        "writes.c -o probe",
        "may-write.c -o probe",
    ]
    if kind != "manual":
        probes += ["header.h -o header.pch", "-v"]

    def answers(*added):
        clang = ["clang", "-Werror", *instrumentation, *added]
        return {probe: answer([*clang, *probe.split()]) for probe in probes}

    stock = answers()
    assert stock["empty.o -o probe"] == (0, False)
    assert answers(*flags[kind]) == stock


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("extra", ["-Wl,--gc-sections", "-static", "-flto", "-flto=thin"])
def test_any_position(flags, linker, extra):
    clang = ["clang", "-O1", "-Werror", *COVERAGE]
    lto = [extra] if "lto" in extra else []
    run(*clang, *lto, *flags["threads"], "-c", "main.c", "tick.c")
    assert lowering("tick.o") == "per thread"
    for before, after in [
        (flags["threads"], []),
        (flags["libs"], []),
        (flags["manual"], flags["manual"]),
        (flags["threads"] * 2, flags["libs"]),
    ]:
        run(*clang, f"-fuse-ld={linker}", extra, *before, "main.o", "tick.o", *after)
        assert ticks("./a.out") == 70


@pytest.mark.parametrize("linker", LINKERS)
def test_shared_library(flags, linker):
    clang = ["clang", "-Werror", f"-fuse-ld={linker}", *flags["threads"]]
    run(*clang, *COVERAGE, "-shared", "-fPIC", "-Wl,-z,defs", "tick.c", "-o", "tick.so")
    for instrumentation in (COVERAGE, []):
        run(*clang, *instrumentation, "./tick.so", "main.c")
        assert ticks("./a.out") == 70


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("kind", ["threads", "share"])
def test_link_without_llvms_runtime(flags, tmp_path, kind, linker):
    run("clang", *COVERAGE, *flags[kind], "-c", "main.c", "tick.c")
    for extra in ("-pie", "-static"):
        run("clang", f"-fuse-ld={linker}", extra, *flags["libs"], "main.o", "tick.o")
        assert not run("./a.out")
        warning = run("./a.out", env={"LLVM_PROFILE_FILE": "%m%c.profraw"})
        assert "link with -fprofile-instr-generate" in warning
        assert not list(tmp_path.glob("*.profraw"))


def test_make(flags, tmp_path):
    (tmp_path / "Makefile").write_text(
        "CPPFLAGS := $(shell $(CC) $(CFLAGS) empty.c -pthread && echo -DHAVE_THREADS)\n"
        "LDFLAGS = $(CFLAGS)\n"
        "main: main.o tick.o needs-threads.o\n"
    )
    run("make", "CC=clang", f"CFLAGS={shlex.join(['-Werror', *COVERAGE, *flags['threads']])}")
    assert (ticks("./main"), lowering("main")) == (70, "per thread")


def test_autoconf(flags, tmp_path):
    (tmp_path / "configure.ac").write_text(
        "AC_INIT([main], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAM_PROG_AS\n"
        "AC_CHECK_FUNC([pthread_create], [AC_DEFINE([HAVE_THREADS])])\n"
        "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n"
    )
    (tmp_path / "Makefile.am").write_text(
        "bin_PROGRAMS = main\nmain_SOURCES = main.c tick.c needs-threads.c preprocessed.S\n"
    )
    run("autoreconf", "--install")
    run("./configure", "CC=clang", f"CFLAGS={shlex.join([*COVERAGE, *flags['threads']])}")
    run("make")
    assert (ticks("./main"), lowering("main")) == (70, "per thread")


@pytest.mark.parametrize("linker_flags", [None, "libs"])
def test_unmodified_cmake_project(flags, tmp_path, linker_flags):
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.21)
        project(main C)
        include(CheckFunctionExists)
        check_function_exists(pthread_create HAVE_THREADS)
        add_compile_definitions(HAVE_THREADS=${HAVE_THREADS})
        add_library(tick SHARED tick.c)
        add_executable(main main.c needs-threads.c)
        target_link_libraries(main tick)
    """)
    compiling = f"CMAKE_C_FLAGS={shlex.join([*COVERAGE, *flags['threads']])}"
    linking = f"CMAKE_EXE_LINKER_FLAGS={shlex.join(flags.get(linker_flags, []))}"
    configure(".", "build", compiling, linking)
    run("cmake", "--build", "build")
    assert (ticks("build/main"), lowering("build/libtick.so")) == (70, "per thread")


def test_unmodified_meson_project(flags, tmp_path):
    (tmp_path / "meson.build").write_text("""
        project('main', 'c', default_options: ['werror=true'])
        found = meson.get_compiler('c').has_function('pthread_create')
        executable('main', 'main.c', 'needs-threads.c', 'preprocessed.S',
          c_args: '-DHAVE_THREADS=@0@'.format(found.to_int()),
          link_with: shared_library('tick', 'tick.c'))
    """)
    env = {"CC": "clang", "CFLAGS": shlex.join([*COVERAGE, *flags["threads"]])}
    run("meson", "setup", "build", env=env)
    run("meson", "compile", "-C", "build")
    assert (ticks("build/main"), lowering("build/libtick.so")) == (70, "per thread")
