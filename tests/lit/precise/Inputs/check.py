"""Compares the lines that option `precise` reports with a generated program's own tally.

usage: check.py DIRECTORY PLUGIN RUNTIME LANGUAGE SEEDS BUILD...

A build is like `share,precise:-O2:-flto=thin`. $INSTRLOWER_TEST_SEEDS multiplies the seeds.
"""

import json
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

from generate import Program

RUNS = 3
directory, plugin, runtime, language, seeds, *builds = sys.argv[1:]
source = f"program.{language}"


def run(*command, **variables):
    subprocess.run(command, env={**os.environ, **variables}, check=True)


def compile_program(output, options=None, flags=()):
    if language == "rs":
        command = ["rustc", "--edition=2021", "-Clink-arg=support.o", *flags]
        if options:
            command += [
                "-Cinstrument-coverage",
                f"-Zllvm-plugins={plugin}",
                f"-Clink-arg={runtime}",
            ]
            command += ["-Zinline-mir=no", "-Cdebuginfo=line-tables-only"] * ("precise" in options)
    else:
        command = ["clang", "-w", "-pthread", "-fuse-ld=lld", "support.o", *flags]
        command += ["--driver-mode=g++"] * (language == "cpp")
        if options:
            command += ["-fprofile-instr-generate", "-fcoverage-mapping", "-gline-tables-only"]
            command += [f"-fpass-plugin={plugin}", "-Wl,-u,__instrlower_counter_bias", runtime]
    run(*command, source, "-o", output, INSTRLOWER_OPTIONS=options or "", RUSTC_BOOTSTRAP="1")


def execute(binary, seed, **variables):
    """Returns the tallies."""
    shutil.rmtree("store", ignore_errors=True)
    Path("tallies").unlink(missing_ok=True)
    variables |= {"SEED": str(seed), "INSTRLOWER_STORE": "store"}
    # Rust does not let a cancellation unwind through its frames.
    variables |= {"NO_CANCEL": "1"} if language == "rs" else {}
    subprocess.run([f"./{binary}"], env={**os.environ, **variables})
    return [count for (count,) in struct.iter_unpack("Q", Path("tallies").read_bytes())]


def report():
    command = [os.environ["FRONT_END"], "report", "--profile=store", "--json=-"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["data"][0]


def wrong_lines(program, tallies):
    found = report()
    (counts,) = (dict(file["lines"]) for file in found["files"])
    for number, line in enumerate(program.lines, 1):
        count = counts.get(number)
        if count is not None and line.exactly:
            if count != (real := max(tallies[it] for it in line.exactly)):
                yield f"{source}:{number}: {count}, and not {real}: {line.plain}"
        elif count and line.at_most and not any(tallies[it] for it in line.at_most):
            yield f"{source}:{number}: {count}, and never reached: {line.plain}"
    for function in found["functions"]:
        if function["span"][0] in program.functions and "closure" not in function["name"]:
            called, returned = (tallies[it] for it in program.functions[function["span"][0]])
            if function["count"] != called or (called != returned and "uncertain" not in function):
                yield f"{function} has {called} calls and {returned} returns"


def check(seed):
    program = Program(language, seed)
    Path(source).write_text(program.text(is_tallying=True))
    compile_program("tallying")
    Path(source).write_text(program.text(is_tallying=False))
    tallies = [execute("tallying", RUNS * seed + number) for number in range(RUNS)]
    compile_program("plain", "share", builds[0].split(":")[1:])
    execute("plain", seed, CALM="1")
    calm = report()
    for build in builds:
        options, *flags = build.split(":")
        compile_program("precise", options, flags)
        for number, expected in enumerate(tallies, RUNS * seed):
            execute("precise", number)
            if wrong := list(wrong_lines(program, expected)):
                sys.exit("\n".join([f"seed {seed}, run {number}, {build}:", *wrong]))
        if build == builds[0]:
            execute("precise", seed, CALM="1")
            assert report()["files"] == calm["files"], f"seed {seed}: a calm run's report differs"
            assert "uncertain" not in json.dumps(report())

    # Without the option, the same check must fail.
    def fails_without(number):
        execute("plain", RUNS * seed + number)
        return any(it.startswith(source) for it in wrong_lines(program, tallies[number]))

    return any(map(fails_without, range(RUNS)))


os.makedirs(directory, exist_ok=True)
os.chdir(directory)
run("clang", "-O1", "-w", "-fPIC", "-fexceptions", "-c", Path(__file__).with_name("support.c"))
first = int(os.environ.get("INSTRLOWER_FIRST_SEED", 0))
total = int(seeds) * int(os.environ.get("INSTRLOWER_TEST_SEEDS", 1))
assert sum(check(seed) for seed in range(first, first + total)) > 0
