"""What `instrlower report` shows, and in which forms."""

import json
import os
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

from front import SOURCES, cov, instrlower, lines, messages, work_lines
from support import calls, run, write_files


@pytest.fixture
def recorded(project):
    write_files(SOURCES)
    return cov("make")


def shown(*options, **keywords):
    rows = instrlower("report", *options, **keywords).stdout.splitlines()
    return {row.split()[0] for row in rows[1:-1]}


def test_the_table_has_the_figures_of_llvm_cov(recorded):
    done = instrlower("report", "--profdata=out/p.profdata", "--json=out/p.json")
    rows = {row.split()[0]: row.split()[1:] for row in done.stdout.splitlines()}
    assert " ".join(rows["src/work.c"]) == "4/5 80.00% 1/1 100.00% 3/4 75.00% 1/2 50.00% 3"
    assert " ".join(rows["tool.cpp"]) == "0/1 0.00% 0/1 0.00% 0/1 0.00% 0/0 - 1"

    done = instrlower("report", "--profdata=out/p.profdata", "--object=check", "--json=-")
    command = shlex.split(messages(done)[-1].split("run: ")[1])
    theirs = run(*command).splitlines()[-1].split()
    totals = json.loads(done.stdout)["data"][0]["totals"]
    (ours,) = [row.split() for row in done.stderr.splitlines() if row.startswith("TOTAL")]
    for kind, our_column, column in (("lines", 1, 7), ("regions", 5, 1), ("branches", 7, 10)):
        count, missed, percent = theirs[column : column + 3]
        assert ours[our_column : our_column + 2] == [f"{int(count) - int(missed)}/{count}", percent]
        assert totals[kind]["count"] == int(count)


def test_cobertura(project):
    name = 'a<&">\x01.c'
    write_files({name: SOURCES["src/work.c"], "check.c": SOURCES["check.c"]})
    cov("$CC -pthread ./*.c && ./a.out", "--cobertura=c.xml")
    root = ElementTree.parse("c.xml").getroot()
    assert root.findtext("sources/source") == str(project)
    work = next(it for it in root.iter("class") if it.get("filename") == 'a<&">\\u{1}.c')
    rows = work.findall("lines/line")
    assert {int(row.get("number")): int(row.get("hits")) for row in rows} == work_lines(4000)
    assert rows[1].get("condition-coverage") == "50% (1/2)"
    assert (work.get("line-rate"), work.find("methods/method").get("name")) == ("0.8", "work")
    counts = [count for file in lines().values() for count in file.values()]
    assert int(root.get("lines-valid")) == len(counts)
    assert int(root.get("lines-covered")) == sum(count > 0 for count in counts)


def test_choosing_files(recorded, project):
    sources = {"src/work.c", "src/unlinked.c"}
    for glob in ("src", "./src/", "src/*", "**/src/*.c", f"{project}/src/*"):
        assert shown("--include", glob) == sources, glob
        assert shown("--exclude", glob) == {"check.c", "tool.cpp"}, glob
    assert shown("--include=*.c", "--include=.", "--exclude=*{link,check}*") == {
        "src/work.c",
        "tool.cpp",
    }
    assert shown(cwd="src") == {"work.c", "unlinked.c"}
    assert len(shown("--include=../*.cpp", cwd="src")) == 1

    Path("empty").mkdir()
    assert "under the working directory" in instrlower("report", cwd="empty", status=1).stderr
    assert "--include matches no" in instrlower("report", "--include=lib", status=1).stderr
    assert (
        "--include lib matches no" in instrlower("report", "--include=lib", "--include=src").stderr
    )
    assert "--exclude leaves no" in instrlower("report", "--exclude=*", status=1).stderr
    assert "'['" in cov("touch ran", "--exclude=[", status=1).stderr
    assert not Path("ran").exists()


def test_a_project_behind_a_symbolic_link(project):
    write_files(SOURCES)
    link = project.parent / "link"
    link.symlink_to(project)
    cov('$CC -pthread "$PWD/check.c" "$PWD/src/../src/work.c" && ./a.out', cwd=link, PWD=str(link))
    assert shown() == {"check.c", "src/work.c"}


def test_the_gate(recorded):
    for percent, status in (("80", 0), ("80%", 0), ("80.01", 1), ("101", 2), ("80,5", 2)):
        instrlower("report", "--include=src/work.c", "--fail-under", percent, status=status)


def test_an_output_that_fails_spares_the_others(recorded):
    done = instrlower("report", "--lcov=/dev/full", "--json=j", status=1)
    assert "/dev/full" in done.stderr and "TOTAL" in done.stdout and Path("j").exists()
    cov("touch ran", "--json=Makefile/j", status=1)
    assert not Path("ran").exists()


def test_changed_lines(project):
    def git(*arguments):
        run("git", "-c", "user.name=a", "-c", "user.email=a@localhost", *arguments)

    old = SOURCES["src/work.c"].replace("-1", "-2")
    write_files({**SOURCES, "src/old é.c": old})
    os.remove("src/work.c")
    git("init")
    git("add", "src", "check.c")
    git("commit", "-m", "First")
    git("mv", "src/old é.c", "src/work.c")
    git("config", "diff.interHunkContext", "9")
    write_files(SOURCES)
    Path("check.c").write_bytes(Path("check.c").read_bytes().replace(b"\n", b"\r\n"))

    cov("make", "--diff=HEAD", "--fail-under=1", status=1)
    assert lines() == {"src/work.c": {3: 0}, "tool.cpp": {1: 0}}
    assert shown("--diff=HEAD", cwd="src") == {"work.c"}
    git("add", ".")
    git("commit", "-m", "Second")
    assert "no line with code" in instrlower("report", "--diff=HEAD", "--fail-under=100").stderr
    write_files({"src/new.c": "int new(void) { return 0; }\n"})
    assert "not gated: src/new.c" in instrlower("report", "--diff=HEAD").stderr
    assert shown("--diff=HEAD~") == {"src/work.c", "tool.cpp"}
    assert "--diff mian is no commit" in instrlower("report", "--diff=mian", status=1).stderr
    instrlower("report", "--diff=--output=written", status=1)
    assert not Path("written").exists()


def test_a_profile_made_without_us(project):
    write_files(SOURCES)
    flags = [
        "-fprofile-instr-generate",
        "-fcoverage-mapping",
        "-fprofile-update=atomic",
        "-pthread",
    ]
    run("clang", *flags, "check.c", "src/work.c")
    run("./a.out")
    run("llvm-profdata", "merge", "default.profraw", "-o", "p.profdata")
    for profile in ("default.profraw", "p.profdata"):
        done = instrlower("report", "--profile", profile, "--object=a.out", "--lcov=-")
        assert calls(done.stdout) == {"main": 1, "body": 4, "work": 4000}
    assert not Path(".instrlower").exists()

    for options, complaint in (
        ([], "run `instrlower cov"),
        (["--profile=p.profdata"], "--object"),
        (["--profile=none", "--object=a.out"], "none"),
        (["--profile=a.out", "--object=a.out"], "a.out: "),
        (["--profile=p.profdata", "--object=check.c"], "check.c: "),
    ):
        assert complaint in instrlower("report", *options, status=1).stderr


def test_mcdc_is_left_to_llvm_cov(project, release):
    if release < 19:
        pytest.skip("needs clang 19")
    write_files({"a.c": "int main(int n, char **v) { return n > 1 && v[1][0] == 'x'; }\n"})
    done = cov("$CC -fcoverage-mcdc a.c && ./a.out && ./a.out y", "--profdata=p", CC="clang")
    assert "MC/DC Conditions" in run(*shlex.split(messages(done)[-1].split("run: ")[1]))
