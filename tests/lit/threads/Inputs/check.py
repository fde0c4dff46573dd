"""check.py DIRECTORY [OPTION...] [FUNCTION=COUNTS...] [-- COMMAND...]

Compares the profiles in DIRECTORY with the true counts. llvm-profdata reads them, or our writer if
they are a store. COUNTS lists a function's first counters, with commas; LOW..HIGH is a range.

Given a command, it first runs that, once for each mode and in a fresh directory. The command must
succeed and print no message. It may print further FUNCTION=COUNTS, which are added up over runs.
With --builds, all that is done once for each build, whose name replaces BUILD in the command.
"""

import argparse
import collections
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import stores

PATTERNS = {
    "plain": "p.profraw",
    "merged": "p%m.profraw",
    "pool": "p%c.profraw",
    "merged-pool": "p%m%c.profraw",
}
POOL_FILE = re.compile(r"p-?[0-9a-f]{16}-\d+\.profraw")
QEMU_SIGNAL = re.compile(r"qemu: uncaught target signal .*\n")


def read_text(path):
    if stores.is_store(path):
        return stores.merge(path, "--text")
    command = ["llvm-profdata", "merge", "--text", "--num-threads=1", path]
    merged = subprocess.run(command, capture_output=True, text=True)
    assert merged.returncode == 0 and not merged.stderr, merged.stderr
    return merged.stdout


def read_counters(path):
    record = r"^(\S+)\n# Func Hash:\n\d+\n# Num Counters:\n\d+\n# Counter Values:\n((?:\d+\n)+)"
    found = re.findall(record, read_text(path), re.MULTILINE)
    return {name: [int(count) for count in counts.split()] for name, counts in found}


def bounds(wanted):
    low, _, high = wanted.partition("..")
    return int(low), int(high or low)


def is_within(actual, wanted):
    low, high = bounds(wanted)
    return low <= actual <= high


def compare(path, truths):
    assert truths, "nothing to compare"
    counters = read_counters(path)
    for truth in truths:
        name, counts = truth.split("=")
        wanted = counts.split(",")
        actual = counters.get(name, [])[: len(wanted)]
        is_right = len(actual) == len(wanted) and all(map(is_within, actual, wanted))
        assert is_right, f"{path}: {name} counted {actual}, not {counts}"


def run_all(command, mode, options, variables, cwd=None):
    environment = {**os.environ, **variables, "PROFILES": str(options.directory / mode)}
    label = f"{command[0]}, {mode}"
    lows, highs = collections.Counter(), collections.Counter()
    for _ in range(options.runs):
        # The pipes stay open until every process that the command started has ended.
        ran = subprocess.run(
            command, env=environment, cwd=cwd, capture_output=True, text=True, timeout=300
        )
        assert ran.returncode == options.status, f"{label}: status {ran.returncode}\n{ran.stderr}"
        wanted = f"instrlower: warning: .*{options.warning}.*\n" if options.warning else ""
        messages = QEMU_SIGNAL.sub("", ran.stderr)
        assert re.fullmatch(wanted, messages), f"{label}: printed {ran.stderr!r}"
        for truth in ran.stdout.split():
            name, count = truth.split("=")
            low, high = bounds(count)
            lows[name] += low
            highs[name] += high
    return [f"{name}={lows[name]}..{highs[name]}" for name in lows]


def check_files(directory, options, is_pool):
    names = os.listdir(directory)
    if options.files:
        assert is_within(len(names), options.files), f"{len(names)} files, not {options.files}"
    if is_pool:
        assert all(map(POOL_FILE.fullmatch, names)), f"not a pool: {names}"


def check_sizes(store, options):
    files = [run.stat() for run in store.runs()]
    apparent, disk = sum(f.st_size for f in files), sum(f.st_blocks * 512 for f in files)
    for wanted, actual in [(options.apparent_size, apparent), (options.disk, disk)]:
        assert not wanted or is_within(actual, wanted), f"runs take {actual} bytes, not {wanted}"


def check_mode(command, mode, options):
    directory = options.directory / mode
    if mode == "store":
        store = stores.Store(directory)
        printed = run_all(command, mode, options, store.variables, store.elsewhere)
        store.check_used()
        check_sizes(store, options)
    else:
        shutil.rmtree(directory, ignore_errors=True)
        variables = {"LLVM_PROFILE_FILE": f"{directory}/{PATTERNS[mode]}"}
        printed = run_all(command, mode, options, variables)
        if "%c" in PATTERNS[mode]:
            check_files(directory, options, is_pool=not options.no_pool)
    compare(directory, options.truths + printed)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("directory", type=Path)
    parser.add_argument("truths", nargs="*")
    parser.add_argument("--modes", default="plain,pool,store", help="store, or keys of PATTERNS")
    parser.add_argument("--builds", default="BUILD", help="names, with commas")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--status", type=int, default=0, help="negative for a signal")
    parser.add_argument("--warning", help="what the one warning of each run must say")
    parser.add_argument("--files", help="how many files there are, under %%c")
    parser.add_argument("--no-pool", action="store_true", help="%%c leaves other files")
    parser.add_argument("--apparent-size", help="that of a store's run files in all, in bytes")
    parser.add_argument("--disk", help="the bytes of disk that those take")
    arguments = sys.argv[1:]
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options, command = parser.parse_intermixed_args(arguments[:split]), arguments[split + 1 :]

    if not command:
        if options.files:
            check_files(options.directory, options, is_pool=False)
        return compare(options.directory, options.truths)
    for build in options.builds.split(","):
        for mode in options.modes.split(","):
            check_mode([word.replace("BUILD", build) for word in command], mode, options)


if __name__ == "__main__":
    main()
