"""%every_instruction [--options=OPTIONS]... [--seeds=FIRST..LAST] PROGRAM [FLAG...]

Stops a program after every instruction, and demands that no count which llvm-cov derives is then
negative. Where the built-in lowering makes one negative, ours must not make it any lower.
With --longest-wrap=N, nor may it last for over N instructions where the built-in's lasts for few.

Under `threads` and `share` it also kills the program at a few instructions, with a store. That must
then give the very counts that were checked for those instructions.

PROGRAM is a source file that calls `step_through`, or with --seeds the suffix of random ones.
"""

import argparse
import hashlib
import itertools
import json
import random
import re
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path

import derived
import stepped_programs
import stores
from compare import execute

STEPPER = Path(__file__).resolve().with_name("stepper.c")
# What `llvm-cov export` prints for a count that has wrapped.
WRAPPED = 2**63 - 1
KILLS = 3


def build(settings, source, options):
    """`options` is None for the built-in lowering."""
    is_ours, is_rust = options is not None, source.suffix == ".rs"
    variables = {"INSTRLOWER_OPTIONS": options or "", "RUSTC_BOOTSTRAP": "1"}
    plugin = [f"-fpass-plugin={settings.plugin}"] if is_ours else []
    execute(["clang", "-O1", "-fPIC", "-c", str(STEPPER), *plugin], settings.work, **variables)
    linked = ["stepper.o", *([settings.runtime] if options in ("threads", "share") else [])]
    if is_rust:
        command = ["rustc", "--edition=2024", "-Cinstrument-coverage", "-Coverflow-checks=no"]
        command += [f"-Zllvm-plugins={settings.plugin}"] if is_ours else []
        command += [*settings.flags, *(f"-Clink-arg={file}" for file in linked), "-Clink-arg=-lc"]
    else:
        command = ["clang++" if source.suffix == ".cpp" else "clang", "-w", *settings.flags]
        # clang's mapping is the same at every level, and at -O0 its updates are in order.
        command += ["-fprofile-instr-generate", "-fcoverage-mapping", *(plugin or ["-O0"]), *linked]
    execute([*command, str(source), "-o", "a.out"], settings.work, **variables)


def name_hash(name):
    return int.from_bytes(hashlib.md5(name.encode()).digest()[:8], "little")


class Run:
    """Every profile that the program in `work` passes through."""

    def __init__(self, work):
        self.work = work
        output = subprocess.check_output("./a.out", cwd=work, env={"LLVM_PROFILE_FILE": "end"})
        (size,) = struct.unpack_from("<Q", output)
        stops = list(struct.iter_unpack(f"<3Q{size}s", output[8:]))
        instructions, self.own_instructions, self.progress, self.profiles = zip(*stops, strict=True)
        self.lifetimes = [end - start for start, end in itertools.pairwise(instructions)]
        execute(["llvm-objcopy", "--dump-section=__llvm_covfun=covfun", "a.out", "copy"], work)
        self.formulas = derived.read_formulas((work / "covfun").read_bytes())
        places = derived.counter_places(self.profiles[0])
        self.places = {key: place for key, place in places.items() if key in self.formulas}

    def counts(self, raw):
        return {
            (function, formula): value
            for function, place in self.places.items()
            for formula, value in derived.evaluate(self.formulas[function], raw[place]).items()
        }

    def counters(self, raw):
        """Each counter's value, by the hash of its function's name and its index."""
        return {
            (name, index): value
            for (name, _), place in self.places.items()
            for index, value in enumerate(memoryview(raw[place]).cast("q"))
        }

    def confirm_store(self, kills):
        """Demands that a store has the sum of the profiles at which runs were killed."""
        store, expected = stores.Store(self.work / "store"), Counter()
        # Stepping is slow, and later rounds of a program run the same code again.
        for stop in random.Random(len(self.profiles)).sample(range(len(self.profiles) // 3), kills):
            variables = {**store.variables, "KILL_AT": str(self.own_instructions[stop])}
            execute(["./a.out"], self.work, -9, **variables)
            expected.update(self.counters(self.profiles[stop]))
        store.check_used()
        record = r"^(\S+)\n# Func Hash:\n\d+\n# Num Counters:\n\d+\n.*\n((?:\d+\n)+)"
        actual = Counter()
        for name, values in re.findall(record, stores.merge(store.path, "--text"), re.MULTILINE):
            actual.update({(name_hash(name), i): int(n) for i, n in enumerate(values.split())})
        wrong = {key: (actual[key], n) for key, n in expected.items() if actual[key] != n}
        assert any(expected.values()) and not wrong, f"{store.path}: {wrong}"

    def negative_counts(self):
        """The lowest value of each count that is ever negative, with a profile that has it."""
        lowest = {}
        for function, place in self.places.items():
            formulas = [f for f in self.formulas[function] if any(by < 0 for _, by in f)]
            for counters, raw in {raw[place]: raw for raw in self.profiles}.items():
                for formula, value in derived.evaluate(formulas, counters).items():
                    if value < lowest.get((function, formula), (0,))[0]:
                        lowest[function, formula] = value, raw
        return lowest

    def long_wraps(self, longest):
        """The counts that are negative for more instructions than this, in all."""
        durations = Counter()
        for raw, lifetime in zip(self.profiles, self.lifetimes, strict=False):
            durations.update({count: lifetime for count, n in self.counts(raw).items() if n < 0})
        return {count for count, duration in durations.items() if duration > longest}

    def confirm(self, raw):
        """Demands that llvm-cov finds the same counts in a profile. Tells whether one wrapped."""
        (self.work / "stop.profraw").write_bytes(raw)
        execute(["llvm-profdata", "merge", "stop.profraw", "-o", "stop.profdata"], self.work)
        report = execute(["llvm-cov", "export", "a.out", "-instr-profile=stop.profdata"], self.work)
        shown = {0}
        for function in json.loads(report.stdout)["data"][0]["functions"]:
            shown.update(region[4] for region in function["regions"])
            shown.update(count for branch in function["branches"] for count in branch[4:6])
        ours = {0, *(value if value >= 0 else WRAPPED for value in self.counts(raw).values())}
        if shown != ours:
            sys.exit(f"llvm-cov derives other counts: {sorted(shown ^ ours)}")
        return WRAPPED in shown

    def confirm_method(self):
        """Asks llvm-cov about a profile from half way, and about one that is made to wrap."""
        self.confirm(self.profiles[len(self.profiles) // 2])
        function, index = next(
            (function, index)
            for function, place in self.places.items()
            for formula in self.formulas[function]
            for index, by in formula
            if by < 0 and any(self.profiles[-1][place])
        )
        spoilt = bytearray(self.profiles[-1])
        struct.pack_into("<Q", spoilt, self.places[function].start + 8 * index, 10**9)
        assert self.confirm(bytes(spoilt))


def check(settings, source):
    build(settings, source, None)
    builtin = Run(settings.work)
    builtin.confirm_method()
    floors = {count: value for count, (value, _) in builtin.negative_counts().items()}
    for options in settings.options:
        label = f"{source} with '{options}'"
        build(settings, source, options)
        ours = Run(settings.work)
        if ours.counts(ours.profiles[-1]) != builtin.counts(builtin.profiles[-1]):
            sys.exit(f"{label}: the final counts are not the built-in's")
        for count, (value, raw) in ours.negative_counts().items():
            if value < floors.get(count, 0):
                assert ours.confirm(raw)
                sys.exit(f"{label}: {count} falls to {value} in {settings.work}/stop.profdata")
        longest = settings.longest_wrap
        if longest and (wraps := ours.long_wraps(longest) - builtin.long_wraps(longest // 2)):
            sys.exit(f"{label}: {wraps} stay negative")
        if options in ("threads", "share"):
            ours.confirm_store(KILLS)
        print(f"{label}: {len(ours.profiles)} profiles")


def main():
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    for name in ("--work", "--plugin", "--runtime"):
        parser.add_argument(name, required=True)
    parser.add_argument("--options", action="append", required=True)
    parser.add_argument("--seeds")
    parser.add_argument("--longest-wrap", type=int)
    parser.add_argument("program")
    parser.add_argument("flags", nargs=argparse.REMAINDER)
    settings = parser.parse_args()
    settings.work = Path(settings.work).resolve()
    settings.work.mkdir(parents=True, exist_ok=True)
    if not settings.seeds:
        check(settings, Path(settings.program).resolve())
        return
    first, last = map(int, settings.seeds.split(".."))
    assert first <= last, "no seeds"
    is_rust = settings.program == "rs"
    write = stepped_programs.rust_program if is_rust else stepped_programs.c_program
    for seed in range(first, last + 1):
        source = settings.work / f"seed{seed}.{settings.program}"
        source.write_text(write(seed))
        check(settings, source)


if __name__ == "__main__":
    main()
