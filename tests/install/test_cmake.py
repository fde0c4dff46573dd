"""The functions of the CMake package."""

import shutil
from pathlib import Path

import pytest

from support import calls, configure, lowering, run

ONE_RUN = {"main": 1, "in_archive": 1000, "in_shared": 70}


class Project:
    def __init__(self, directory, prefix):
        self.source = shutil.copytree(Path(__file__).with_name("project"), directory / "a project")
        self.tree = directory / "its build"
        self.prefix = prefix

    def configure(self, text, *definitions, **options):
        (self.source / "calls.cmake").write_text(text)
        found = f"CMAKE_PREFIX_PATH={self.prefix}"
        return configure(self.source, self.tree, found, *definitions, **options)

    def build(self, target="all", fails=False):
        return run("cmake", "--build", self.tree, "--target", target, fails=fails)

    def report(self, name):
        return (self.tree / "coverage-report" / name).read_text()

    def run_and_merge(self, ending):
        """Runs with the profile name that the flags gave the program."""
        profiles, merged = self.tree / "profiles", self.source / "app.profdata"
        profiles.mkdir()
        run(self.tree / "app", ending, cwd=profiles, fails=ending != "exit")
        run(self.prefix / "bin/instrlower-profdata", "merge", *profiles.iterdir(), "-o", merged)
        return merged


@pytest.fixture
def project(tmp_path, prefix):
    return Project(tmp_path, prefix)


def each(call):
    return "".join(call.format(target) + "\n" for target in ("app", "user::archive", "shared"))


def covered(keywords, command="app", targets="app archive shared"):
    report = f"instrlower_coverage_report(coverage TARGETS {targets} COMMAND {command})"
    return each(f"instrlower_instrument({{}} COVERAGE {keywords})") + report


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [("", "per process"), ("THREADS", "per thread"), ("SHARE", "per thread")],
)
def test_report_counts_the_last_run_only(project, keywords, expected):
    # A project may well have variables with the keywords' names.
    project.configure(covered(keywords), "CMAKE_BUILD_TYPE=Release", "COVERAGE=ON", "THREADS=4")
    assert "warning" not in project.build("coverage")
    assert "TOTAL" in project.build("coverage")
    assert calls(project.report("lcov.info")) == ONE_RUN
    assert "shared.cpp" in project.report("summary.txt")
    assert "archive.c" in project.report("html/index.html")
    assert lowering(project.tree / "libarchive.a") == expected
    if keywords:
        commands = run("ninja", "-C", project.tree, "-t", "commands", "archive")
        assert f"-instrlower={keywords.lower()}" in commands


def test_targets_find_the_headers(project):
    project.configure(
        "instrlower_instrument(archive COVERAGE)\n"
        "target_link_libraries(shared InstrLower::headers)\n"
        'target_compile_options(archive PRIVATE "SHELL:-include instrlower.h")\n'
        'target_compile_options(shared PRIVATE "SHELL:-include instrlower.h")\n'
    )
    for target, library in ("archive", "libarchive.a"), ("shared", "libshared.so"):
        project.build(target)
        assert "instrlower_test" in run("llvm-nm", project.tree / library)


@pytest.mark.parametrize(
    ("keywords", "ending"),
    [
        ("", "kill"),
        ("THREADS", "kill"),
        ("THREADS CONTINUOUS", "kill"),
        ("SHARE", "fail"),
        ("SHARE", "kill"),
    ],
)
def test_report_survives_the_command(project, keywords, ending):
    project.configure(covered(keywords, f"app {ending}"))
    assert "The report covers what ran" in project.build("coverage", fails=True)
    assert calls(project.report("lcov.info")) == ONE_RUN


def test_a_kill_spares_a_plain_library_beside_a_store(project):
    project.configure("""
        instrlower_instrument(app COVERAGE SHARE)
        instrlower_instrument(archive COVERAGE THREADS)
        instrlower_instrument(shared COVERAGE)
        instrlower_coverage_report(coverage TARGETS app archive shared COMMAND app kill)
    """)
    project.build("coverage", fails=True)
    assert calls(project.report("lcov.info")) == ONE_RUN


def test_report_is_llvm_covs(project, tmp_path):
    """With a source outside the project, and a member that has no code."""
    (tmp_path / "outside.c").write_text("int outside(int n) { return n ? 1 : 2; }\n")
    (project.source / "table.c").write_text("int table[] = {1};\n")
    sources = "target_sources(archive PRIVATE ../outside.c table.c)\n"
    project.configure(sources + covered("SHARE"))
    output = project.build("coverage")
    assert "warning" not in output
    assert project.report("summary.txt") in output

    objects = [project.tree / "libshared.so", *project.tree.rglob("outside.c.o")]
    common = [project.tree / "app", *(f"-object={path}" for path in objects)]
    common += [f"-instr-profile={project.tree}/coverage-report/merged.profdata"]
    assert project.report("summary.txt") == run("llvm-cov", "report", *common)
    theirs = run("llvm-cov", "export", "-format=lcov", *common)
    assert project.report("lcov.info") == theirs
    assert "outside.c" in project.report("html/index.html")
    assert "llvm-cov" not in project.report("html/index.html")


def test_report_says_why_there_is_no_profile(project):
    project.configure(covered("", "true"))
    assert "left no profile" in project.build("coverage", fails=True)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_arguments_stay_text(project, generator):
    text = """two  words; 'single' "double" $HOME `id` *"""
    project.configure(covered("", f"app exit [=[{text}]=]"), generator=generator)
    assert f"[{text}]" in project.build("coverage")


def test_static_library_brings_its_link_flags(project):
    project.configure("""
        instrlower_instrument(archive COVERAGE THREADS)
        instrlower_coverage_report(coverage TARGETS archive COMMAND app)
    """)
    project.build("coverage")
    assert calls(project.report("lcov.info")) == {"in_archive": 1000}


def test_object_library_of_two_files(project):
    (project.source / "unused.c").write_text("void unused(void) {}\n")
    project.configure("""
        add_library(objects OBJECT archive.c unused.c)
        target_link_libraries(app objects)
        instrlower_instrument(objects COVERAGE THREADS)
        instrlower_coverage_report(coverage TARGETS objects COMMAND app)
    """)
    project.build("coverage")
    assert calls(project.report("lcov.info")) == {"in_archive": 1000, "unused": 0}


def test_mcdc(project, release):
    if release < 19:
        assert "clang 19 or later" in project.configure(covered("MCDC"), fails=True)
        return
    project.configure(covered("THREADS MCDC"))
    project.build("coverage")
    (row,) = (line for line in project.report("summary.txt").splitlines() if "archive.c" in line)
    assert "MC/DC Conditions" in project.report("summary.txt")
    assert row.split()[-3:] == ["2", "0", "100.00%"]


@pytest.mark.parametrize("keywords", ["COVERAGE", "PGO", "PGO THREADS"])
def test_continuous_needs_no_pattern(project, keywords):
    project.configure(each(f"instrlower_instrument({{}} {keywords} CONTINUOUS)"))
    project.build()
    merged = project.run_and_merge("kill")
    shown = run("llvm-profdata", "show", "--text", "--function=in_shared", merged)
    assert "Counter Values:\n70\n" in shown


@pytest.mark.parametrize(("keywords", "ending"), [("", "exit"), ("CONTINUOUS", "kill")])
def test_pgo_cycle(project, keywords, ending):
    strict = ("CMAKE_BUILD_TYPE=Release", "CMAKE_C_FLAGS=-Werror -save-temps=obj")
    project.configure(each(f"instrlower_instrument({{}} PGO {keywords})"), *strict)
    project.build()
    assert lowering(project.tree / "libarchive.a") == "per process"
    profile = project.run_and_merge(ending)

    project.configure(each("instrlower_use_profile({} app.profdata)"))
    project.build()
    assert ".text.hot" in run("llvm-objdump", "--section-headers", project.tree / "libarchive.a")
    profile.touch()
    assert "archive.c.o" in project.build()


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_objects_follow_the_plugin(project, tmp_path, generator):
    project.prefix = shutil.copytree(project.prefix, tmp_path / "other tools", symlinks=True)
    project.configure("instrlower_instrument(archive COVERAGE)", generator=generator)
    project.build()
    assert ".c.o" not in project.build()
    next(project.prefix.rglob("libinstrlower.so")).touch()
    rebuilt = project.build()
    assert "archive.c.o" in rebuilt
    assert "main.c.o" not in rebuilt


@pytest.mark.parametrize(("language", "name"), [("C", "gcc"), ("CXX", "g++"), ("C", "clang-{}")])
def test_wrong_compiler(project, release, language, name):
    name = name.format(16 if release == 19 else 19)
    if not shutil.which(name):
        pytest.skip(f"needs {name} beside the release under test")
    message = project.configure(covered(""), f"CMAKE_{language}_COMPILER={name}", fails=True)
    assert f"a plugin for clang {release}, but" in message
    assert f"-DCMAKE_C_COMPILER=clang-{release}" in message


def test_mistaken_calls(project):
    for text, message in {
        "instrlower_instrument(app)": "exactly one of COVERAGE and PGO",
        "instrlower_instrument(app COVERAGE PGO)": "exactly one of COVERAGE and PGO",
        "instrlower_instrument(app COVERAGE THREAD)": '"THREAD" is none of',
        "instrlower_instrument(app COVERAGE SHARE CONTINUOUS)": "cannot be CONTINUOUS",
        "instrlower_instrument(app PGO MCDC)": "MCDC needs COVERAGE",
        "instrlower_instrument(app PGO)\n" * 2: "instrumented already",
        "instrlower_instrument(ap PGO)": 'no target named "ap"',
        "add_library(h INTERFACE)\ninstrlower_instrument(h PGO)": 'compiles nothing for "h"',
        "instrlower_use_profile(app absent.profdata)": "absent.profdata does not exist",
        "instrlower_coverage_report(c TARGETS app)": "Usage:",
        "instrlower_coverage_report(c TARGETS app COMMAND app)": "(app COVERAGE) first",
    }.items():
        assert message in project.configure(text, fails=True)


def test_report_skips_a_cut_profile(project):
    (project.source / "run.sh").write_text(
        '"$1" && cd "$(dirname "$LLVM_PROFILE_FILE")" && set -- * && head -c 200 "$1" >cut.profraw'
    )
    command = 'sh "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" $<TARGET_FILE:app>'
    project.configure(covered("", command))
    output = project.build("coverage")
    assert "cut.profraw: truncated" in output
    assert "TOTAL" in output
