"""`who` and `affected`, on a harness that sets INSTRLOWER_TEST."""

import os
import shutil
import time
from pathlib import Path

import pytest

from front import cov, instrlower, messages, who
from support import run, write_files

pytestmark = pytest.mark.usefixtures("project")

SOURCES = {
    ".gitignore": "app\nlcov.info\n",
    "README.md": "An example.\n",
    "src/limit.h": "#define LIMIT 3\n",
    "src/work.c": """
        #include "limit.h"
        int add(int x) {
          if (x > LIMIT)
            return LIMIT;

          return x + 1;
        }
        int subtract(int x) {
          return x - 1;
        }
        int unused(int x) {
          return x * 7;
        }
        int set_up(void) { return 40; }
    """,
    "main.c": """
        int add(int), subtract(int), set_up(void);
        int main(int argc, char **argv) {
          for (char *step = argv[1]; *step; step++)
            *step == '+' ? add(1) : *step == '-' ? subtract(1) : set_up();
        }
    """,
    "check": """
        $CC main.c src/work.c -o app
        ./app s
        INSTRLOWER_TEST=adds ./app ++
        INSTRLOWER_TEST=both ./app +-
        INSTRLOWER_TEST=subtracts ./app -
    """,
}
ALL = ["adds", "both", "subtracts"]


def commit():
    run("git", "init", "--quiet")
    run("git", "add", "--all")
    run("git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "--quiet", "--message=m")


def record(*options):
    write_files(SOURCES)
    commit()
    return cov("sh check", *options)


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def affected(*arguments, **keywords):
    done = instrlower("affected", *arguments, **keywords)
    return done.stdout.splitlines(), done.stderr


def test_who_answers_or_says_why_not():
    record()
    assert instrlower("who", "src/work.c:6").stdout == "adds\nboth\n"
    for place in ["work.c:6", "./src/../src/work.c:6:3:", f"{Path.cwd()}/src/work.c:4-7"]:
        assert who(place) == {"adds": 2, "both": 1}
    assert who("src/work.c:1-9") == {"adds": 2, "both": 1, "subtracts": 1}
    assert instrlower("who", "work.c:9", cwd="src").stdout == "both\nsubtracts\n"
    for arguments, status, message in [
        ("src/work.c:4", 0, "no test ran src/work.c:4"),
        ("src/work.c:14", 0, "src/work.c:14 ran only outside any test"),
        ("--function=unused", 0, "no test ran unused"),
        ("src/work.c:5", 1, "src/work.c:5 has no code"),
        ("src/work.c:900", 1, "src/work.c:900 has no code"),
        ("README.md:1", 1, "README.md is unknown to the recording"),
        ("ork.c:1", 1, "ork.c is unknown: there is no such file"),
        ("--function=ad", 1, "no function that is counted has the name ad"),
        ("src/work.c", 2, "wanted FILE:LINE"),
        ("src/work.c:0", 2, "with lines from 1"),
        ("src/work.c:6-4", 2, "the last line is before the first"),
    ]:
        done = instrlower("who", arguments, status=status)
        assert done.stdout == "" and message in done.stderr
    assert "matches no test" in instrlower("report", "--test=add", status=1).stderr

    # The answer is the recording's, whatever has been built or run since.
    edit("src/work.c", "int add", "\n\nint add")
    run(".instrlower/bin/instrlower-clang", "main.c", "src/work.c", "-o", "app")
    run("./app", "+")
    done = instrlower("who", "src/work.c:6")
    assert done.stdout == "adds\nboth\n"
    (message,) = messages(done)
    assert "src/work.c has changed" in message and "as they were in the recording" in message

    assert "no test was named" in cov("./app +", "--per-test").stderr
    for command in (["who", "src/work.c:6"], ["affected"], ["report", "--test=*"]):
        assert "record with `instrlower cov --per-test" in instrlower(*command, status=1).stderr


def test_a_name_is_one_line_whatever_it_holds():
    write_files(SOURCES)
    names = ["two\nlines", "a b/'c' \"d\" [e]*", "-\t$(x)", os.fsdecode(b"\xff")]
    script = '$CC main.c src/work.c && for name; do INSTRLOWER_TEST="$name" ./a.out +; done'
    instrlower("cov", "--", "sh", "-c", script, "-", *names)
    shown = [r'"-\t$(x)"', names[1], r'"two\nlines"', r'"\xff"']
    assert list(who("src/work.c:6")) == shown
    assert "only 4 of 4 tests" in instrlower("report", "--test=*").stderr
    for name in [*names, *shown]:
        assert "only 1 of 4 tests" in instrlower("report", "--test", name).stderr


def test_a_change_in_a_body_chooses_the_tests_that_entered_it():
    record("--html=report")
    assert affected() == ([], "instrlower: note: no code has changed, so no test is chosen\n")
    edit("src/work.c", "x * 7", "x * 8")
    names, said = affected()
    assert names == [] and "no test entered a function that has changed" in said
    edit("src/work.c", "  return x - 1;", "  if (x > 9)\n    x = 9;\n  return x - 1;")
    # Building and testing again changes nothing.
    run("sh", "check", env={"CC": ".instrlower/bin/instrlower-clang"})
    names, said = affected("--explain", cwd="src")
    assert names == ["both", "subtracts"]
    assert said.startswith("both: entered subtract (src/work.c:8)\nsubtracts: entered subtract")
    assert affected("--format=gtest")[0] == ["both:subtracts"]

    # A copy of the project is compared with its own files.
    shutil.copytree(".", "../copy", symlinks=True)
    edit("../copy/src/work.c", "x + 1", "x + 2")
    assert affected(cwd="../copy")[0] == ALL
    assert affected()[0] == ["both", "subtracts"]


def test_any_other_change_chooses_every_test_and_says_why():
    record()
    for change, reason in [
        ("sed -i s/3/4/ src/limit.h", "src/limit.h"),
        (
            "sed -i 's/add(int x/add(long x/' src/work.c",
            "src/work.c:2 has changed outside the body",
        ),
        (
            "sed -i s/40/41/ src/work.c",
            "set_up (src/work.c:14) has changed, and ran outside any test",
        ),
        ("echo >>check", "check has changed"),
        ("chmod +x check", "check has changed"),
        ("touch new.c", "new.c is new"),
        ("rm src/work.c", "src/work.c is deleted"),
        ("git mv README.md README", "README.md is deleted"),
    ]:
        run("sh", "-c", change)
        names, said = affected()
        assert names == ALL and f"every test is chosen, since {reason}" in said
        assert affected("--format=gtest")[0] == ["*"]
        run("sh", "-c", "git reset --hard --quiet && git clean --force --quiet")
    edit("README.md", "An", "The")
    edit("src/work.c", "int unused", "// Nobody calls this.\nint unused")
    names, said = affected("--exclude=*.md")
    assert names == [] and "only comments or spacing" in said

    Path(next(Path(".instrlower/store").glob("*.run"))).write_bytes(b"")
    names, said = affected("--exclude=*.md")
    assert names == ALL and "some counts are lost" in said


def test_a_revision_may_be_older_or_newer_than_the_recording():
    record()
    edit("src/work.c", "x - 1", "x - 2")
    commit()
    assert affected("HEAD~")[0] == ["both", "subtracts"]
    cov("sh check")
    assert affected()[0] == affected("HEAD")[0] == []
    assert affected("HEAD~")[0] == ["both", "subtracts"]
    Path("data").touch()
    cov("sh check")
    names, said = affected("HEAD")
    assert names == ALL and "data differs from HEAD" in said
    assert "nowhere is no commit here" in affected("nowhere", status=1)[1]


def test_a_recording_that_does_not_match_widens_the_choice():
    record()
    time.sleep(0.02)
    edit("src/work.c", "int add", "\nint add")
    cov("INSTRLOWER_TEST=adds ./app +")
    names, said = affected()
    assert names == ["adds"] and "not built again before the tests ran: src/work.c" in said

    cov("sh check")
    edit("src/work.c", "x + 1", "x ? 2 : 1")
    cov("$CC main.c src/work.c -o app && INSTRLOWER_TEST=later ./app +", "--append")
    names, said = affected()
    assert names == sorted([*ALL, "later"]) and "after some of the tests had run" in said
    assert "does not match the binaries of adds, both, subtracts" in said


def test_a_generator_that_an_earlier_build_ran_is_not_forgotten():
    write_files({**SOURCES, "make.c": "int main(void) {\n  return 0;\n}\n"})
    cov("$CC make.c -o make && ./make && sh check")
    time.sleep(0.02)
    cov("sh check")
    edit("make.c", "0", "1")
    names, said = affected()
    assert names == ALL and "is part of make, which may have run before the recording" in said
    assert "there is no git work tree" in said


def test_what_a_harness_runs_between_its_tests_concerns_them_all():
    harness = """
        void instrlower_test(const char *);
        int add(int), subtract(int), set_up(void);
        int main(int argc, char **argv) {
          if (argc > 1)
            return 0;
          set_up();
          instrlower_test("adds"), add(1), instrlower_test("subtracts"), subtract(1);
        }
    """
    write_files({**SOURCES, "main.c": harness})
    commit()
    steps = (
        "$CC main.c src/work.c -o app; INSTRLOWER_TEST=unit ./app; INSTRLOWER_TEST=other ./app x"
    )
    run("sh", "-c", f'eval "$(instrlower env)"; {steps}')
    assert who("--function=set_up") == {"unit": 1}
    edit("src/work.c", "x + 1", "x + 2")
    assert affected()[0] == ["adds", "unit"]
    assert [affected(f"--format={it}")[0] for it in ("gtest", "ctest")] == [["adds"], ["^(unit$)"]]
    edit("src/work.c", "40", "41")
    assert affected()[0] == ["adds", "subtracts", "unit"]

    # Only `cov` knows what the sources were when its tests ran.
    run("sh", "-c", f'eval "$(instrlower env)"; {steps}')
    time.sleep(0.02)
    edit("README.md", "An", "The")
    assert "changed after tests had run outside `instrlower cov`: README.md" in affected()[1]


def test_files_that_no_mapping_names_are_compared_too():
    files = {
        ".gitignore": "*.o\none\ntwo\n",
        "include/f.h": "static inline int f(void) {\n  return 3;\n}\n",
        "data.c": "int data = 1;\n",
        "main.c": "#include <f.h>\nextern int data;\nint main(void) { return f() + data != 4; }\n",
    }
    write_files(files)
    commit()
    link = "$CC -Iinclude main.c data.o -o one && $CC -isystem include main.c data.o -o two"
    check = f"{link}; INSTRLOWER_TEST=one ./one; INSTRLOWER_TEST=two ./two; true"
    cov(f"$CC -c data.c && {check}")
    edit("include/f.h", "3", "4")
    names, said = affected()
    assert names == ["one", "two"] and "is also used as a system header" in said

    edit("data.c", "1", "0")
    cov(check)
    names, said = affected()
    assert names == ["one", "two"] and "not built again before the tests ran: data.c" in said


def test_a_function_that_names_its_own_test_is_not_taken_for_the_test_before():
    main = """
        #include <instrlower.h>
        int first(void) { instrlower_test(__func__); return 1 + 1 != 2; }
        int second(void) { instrlower_test(__func__); return 2 + 2 != 4; }
        int main(void) { return first() || second(); }
    """
    write_files({".gitignore": "a.out\n", "main.c": main})
    commit()
    cov("$CC main.c && ./a.out")
    edit("main.c", "!= 4", "!= 5")
    names, said = affected()
    assert names == ["first", "second"] and "switches between tests" in said


def test_gaps_in_a_recording_draw_a_warning_and_an_error_selects_all():
    write_files(
        {**SOURCES, "src/work.c": SOURCES["src/work.c"].replace("return 40", "__builtin_trap()")}
    )
    commit()
    script = "sh check; INSTRLOWER_TEST=dies ./app s"
    cov(script, status=132)
    edit("src/work.c", "x - 1", "x - 2")
    names, said = affected()
    assert names == ["both", "subtracts"]
    assert "the recorded command failed" in said and "had yet to count: dies" in said

    run("git", "checkout", ".")
    cov(script, "--precise", status=132)
    edit("src/work.c", "x - 1", "x - 2")
    assert "had yet to count" not in affected()[1]
    assert affected("nowhere", "--format=gtest", status=1)[0] == ["*"]
