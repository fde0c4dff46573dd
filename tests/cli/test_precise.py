"""`--precise` through the front end. tests/lit/precise checks the corrections themselves."""

import json
import re
from pathlib import Path

import pytest

from cargo_projects import manifest
from front import cov, instrlower, lines, who
from support import run, write_files

pytestmark = pytest.mark.usefixtures("project")

SERVER = """
    #include <sys/wait.h>
    #include <unistd.h>
    static void serve(int dies) {
      if (dies)
        kill(getpid(), SIGKILL);
    }
    static int calm(int x) {
      return x > 1 ? 1 : 0;
    }
    int main(int argc, char **argv) {
      serve(calm(argc));
      if (fork())
        wait(0);
      return 0;
    }
"""
STEPS = "$CC -O2 -s main.c; INSTRLOWER_TEST=forks ./a.out; INSTRLOWER_TEST=dies ./a.out x; true"
ADVICE = "under `instrlower cov --precise`"


def test_every_answer_has_the_true_lines():
    write_files({"main.c": SERVER})
    assert cov(STEPS).stderr.count(ADVICE) == 1
    assert "dies" in who("main.c:14")

    done = cov(STEPS, "--precise", "--html=report", "--json=report.json")
    assert ADVICE not in done.stderr and "uncertain: main, serve\n" in done.stderr
    counts = lines()["main.c"]
    assert [counts[line] for line in (5, 6, 8, 11, 12, 13, 14)] == [1, 1, 2, 2, 1, 1, 2]
    assert who("main.c:14") == {"forks": 2}
    assert who("main.c:11") == {"dies": 1, "forks": 1}
    instrlower("report", "--test=dies", "--lcov=lcov.info")
    assert lines()["main.c"][14] == 0

    functions = json.loads(Path("report.json").read_text())["data"][0]["functions"]
    assert {it["span"][0] for it in functions if it.get("uncertain")} == {3, 10}
    page = "".join(it.read_text() for it in Path("report").rglob("*.html"))
    rows = re.findall(r"id=L(\d+)(.*)", page)
    assert [line for line, row in rows if "branch uncertain" in row] == ["4", "12"]
    assert "uncertain" not in dict(rows)["8"]

    # The option lasts for one command.
    assert ADVICE in cov(STEPS).stderr


def test_cargo_builds_again_with_the_option(release):
    if f"LLVM version: {release}." not in run("rustc", "-vV"):
        pytest.skip(f"needs a rustc on LLVM {release}")
    source = """
        pub fn check(n: u32) {
            assert!(n < 2);
            std::hint::black_box(n);
        }
        #[test]
        #[should_panic]
        fn panics() {
            check(1);
            check(2);
            check(1);
        }
    """
    write_files({"Cargo.toml": manifest("p"), "src/lib.rs": source})
    cov("cargo test --release --lib")
    assert lines()["src/lib.rs"][10] == 1
    cov("cargo test --release --lib", "--precise")
    assert [lines()["src/lib.rs"][line] for line in (2, 3, 8, 9, 10)] == [2, 1, 1, 1, 0]


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_calls_later_lines_are_found_with_any_line_ends(end):
    rows = ["#include <unistd.h>", "int main(void) {", "_exit(", "0 // )", ");", "return 1; }"]
    Path("main.c").write_bytes(end.join(rows).encode())
    cov("$CC main.c && ./a.out", "--precise")
    assert lines()["main.c"] == {2: 1, 3: 1, 4: 1, 5: 1, 6: 0}
