"""%compare [OPTION...] CLANG-ARGUMENT... [-- CLANG-ARGUMENT...]...

Builds a program with the built-in lowering and with ours, runs both, and demands the same output,
exit status and profile. The plugin's log must account for every counter in the profile.

Each `--` starts a step of the build, and the arguments before the first go to every step. The last
step must make a.out. The last build of each side stays in the directories `builtin` and `ours` of
%t.compared, with its profile as `profdata` and the plugin's log as `log`.
"""

import argparse
import difflib
import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import stores

PATTERNS = {
    "plain": "p.profraw",
    "continuous": "p%c.profraw",
    "merged": "p%m.profraw",
    "merged-continuous": "p%m%c.profraw",
}
# The built-in's loop promotion loses counts across a longjmp or an exit.
EXACT_BUILT_IN = ["-mllvm", "-do-counter-promotion=false"]
RELOCATION = ["-mllvm", "-runtime-counter-relocation"]


def make_parser():
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    option = parser.add_argument
    option("--work", type=Path, required=True)
    option("--levels", default="0,2", help="the -O levels")
    option("--options", action="append", help="INSTRLOWER_OPTIONS; repeat it for several builds")
    option("--ours", action="append", default=[], help="a last argument for our side alone")
    option("--builtin", action="append", default=[], help="the same for the built-in's side")
    option("--modes", default="plain,continuous", help="our runs: store, or keys of PATTERNS")
    option("--dies", action="store_true", help="run both sides only with %%c or a store")
    option("--status", type=int, default=0, help="the exit status, negative for a signal")
    option("--argument", action="append", default=[], help="an argument for the program")
    return parser


def parse(parser, arguments):
    groups = itertools.groupby(arguments, lambda argument: argument == "--")
    first, *steps = [list(group) for is_separator, group in groups if not is_separator]
    settings, common = parser.parse_known_args(first)
    settings.steps = [common + step for step in steps or [[]]]
    return settings


def execute(command, directory, status=0, **variables):
    environment = {**os.environ, **variables}
    ran = subprocess.run(
        command, cwd=directory, env=environment, capture_output=True, text=True, timeout=600
    )
    if ran.returncode != status:
        sys.exit(f"{shlex.join(command)}: status {ran.returncode}, not {status}\n{ran.stderr}")
    return ran


def build(directory, steps, flags, options=""):
    """Returns how many counters the plugin says that it lowered."""
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    variables = {"INSTRLOWER_LOG": "debug", "INSTRLOWER_OPTIONS": options}
    commands = (["clang", "-Qunused-arguments", *step, *flags] for step in steps)
    log = "".join(execute(command, directory, **variables).stderr for command in commands)
    (directory / "log").write_text(log)
    return sum(map(int, re.findall(r"lowered .*: (\d+) counters", log)))


def run(directory, mode, settings):
    """Returns what the program printed, followed by its profile as text."""
    command, profiles = ["./a.out", *settings.argument], mode
    if mode == "store":
        store, profiles = stores.Store(directory / mode), "store.profdata"
        ran = execute(command, directory, settings.status, **store.variables)
        store.check_used()
        assert not any(directory.glob("*.profraw"))
        stores.merge(store.path, "-o", directory / profiles)
    else:
        (directory / mode).mkdir()
        path = f"{mode}/{PATTERNS[mode]}"
        ran = execute(command, directory, settings.status, LLVM_PROFILE_FILE=path)
    merged = execute(["llvm-profdata", "merge", "--text", "--num-threads=1", profiles], directory)
    if merged.stderr:
        sys.exit(f"{directory / mode}: {merged.stderr}")
    return ran.stdout + ran.stderr + merged.stdout


def counters_in(outcome):
    return sum(map(int, re.findall(r"^# Num Counters:\n(\d+)", outcome, re.MULTILINE)))


def demand_equal(expected, actual, label):
    if expected != actual:
        lines = expected.splitlines(), actual.splitlines()
        sys.exit("\n".join(difflib.unified_diff(*lines, "built-in", label, n=8, lineterm="")))


def compare(settings, inputs=()):
    """`inputs` are further arguments for the first step."""
    steps = [[*inputs, *settings.steps[0]], *settings.steps[1:]]
    builtin, ours = settings.work / "builtin", settings.work / "ours"
    modes = settings.modes.split(",")
    if settings.dies:
        modes = [mode for mode in modes if mode in ("continuous", "store")]
    builtin_mode = "continuous" if settings.dies else "plain"
    builtin_flags = EXACT_BUILT_IN + (RELOCATION if settings.dies else []) + settings.builtin

    for level in settings.levels.split(","):
        if build(builtin, steps, [f"-O{level}", *builtin_flags]):
            sys.exit("the reference build loaded the plugin")
        expected = run(builtin, builtin_mode, settings)
        for options in settings.options or [""]:
            label = " ".join(["ours", *inputs, f"-O{level}", options])
            lowered = build(ours, steps, [f"-O{level}", *settings.ours], options)
            if not 0 < counters_in(expected) <= lowered:
                sys.exit(f"{label}: lowered {lowered} of {counters_in(expected)} counters")
            for mode in modes:
                demand_equal(expected, run(ours, mode, settings), f"{label} {mode}")
    return {builtin: builtin_mode, ours: "store.profdata" if modes[-1] == "store" else modes[-1]}


def main():
    for directory, last in compare(parse(make_parser(), sys.argv[1:])).items():
        execute(["llvm-profdata", "merge", "--num-threads=1", last, "-o", "profdata"], directory)


if __name__ == "__main__":
    main()
