"""The commands in README.md and docs/ do what the pages say."""

import os
import re
import shutil
from pathlib import Path

import pytest

import manual
from support import ROOT, run

PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
PAGES_WITH_COMMANDS = [page for page in PAGES if manual.parse(page.read_text())]


@pytest.fixture(scope="module")
def installed(tmp_path_factory, prefix):
    """A prefix that the shell's word splitting leaves whole, with the names the manual uses."""
    copy = shutil.copytree(prefix, tmp_path_factory.mktemp("manual") / "prefix")
    for tool in Path(shutil.which("clang")).parent.iterdir():
        (copy / "bin" / f"{tool.name}-22").symlink_to(tool)
    return copy


@pytest.mark.parametrize("page", PAGES_WITH_COMMANDS, ids=lambda page: page.name)
def test_page(page, installed, release, tmp_path):
    steps = manual.parse(page.read_text())
    left_out = []
    if f"LLVM version: {release}." not in run("rustc", "-vV"):
        left_out = [step for step in steps if re.search(r"\b(cargo|rustc)\b", step.script)]
    steps = [step for step in steps if step not in left_out]

    checkout = tmp_path / "checkout"
    leftovers = shutil.ignore_patterns("target", "build")
    shutil.copytree(ROOT / "examples", checkout / "examples", ignore=leftovers)
    (checkout / "target/release").mkdir(parents=True)
    for file in [*installed.glob("bin/*instrlower*"), *installed.glob("lib*/libinstrlower*")]:
        (checkout / "target/release" / file.name).symlink_to(file)
    env = {
        **os.environ,
        "PATH": f"{installed / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(next(installed.rglob("pkgconfig"))),
    }
    if steps:
        manual.execute(steps, checkout, tmp_path, env)
    if left_out:
        lines = ", ".join(str(step.line) for step in left_out)
        pytest.skip(f"the blocks at lines {lines} need a rustc on LLVM {release}")


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        ("```sh\nfalse\ntrue\n```\n", "line 1 failed"),
        ("```sh\nfalse && true\n```\n\n```sh\ntrue\n```\n", "line 1 failed"),
        ("```sh\nfalse | cat\n```\n", "line 1 failed"),
        ("<!-- run: false -->\n", "line 1 failed"),
        ("<!-- fails -->\n```sh\ntrue\n```\n", "line 1 should fail"),
        ("```sh\nseq 2\n```\n<!-- output -->\n```text\n2\n1\n```\n", "should print\n1"),
        ("<!-- skip -->\n```sh\ntrue\n```\n", "unknown comment"),
    ],
)
def test_a_wrong_page_is_noticed(page, complaint, tmp_path):
    with pytest.raises(AssertionError, match=complaint):
        manual.execute(manual.parse(page), tmp_path, tmp_path, os.environ)
