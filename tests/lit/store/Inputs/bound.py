"""bound.py --work=DIRECTORY --plugin=PLUGIN --runtime=RUNTIME --seeds=FIRST..LAST FLAG...

Tests the bound for a thread that dies while computing under `share`, at every instruction of random
programs: a count is off by at most what one pass through each interrupted function adds to it.

The programs keep a clock, and a bit for each function that is on the stack, in `progress`. The
built-in lowering gives the true counts for each time on that clock. No loop counts in registers or
is unrolled. So with no inlining, one pass adds at most 1, and only to the function's own counters.
With inlining it adds at most 1 for each chain of calls that leads to the counter's function.

The pass is one through the optimised code. LLVM can turn a loop of two rounds into straight code
even with unrolling off, and a pass then adds 2. The seeds that are in use have no such loop.
"""

import argparse
import functools
import random
import re
from collections import defaultdict
from pathlib import Path

import generate
import stepped_programs
from every_instruction import Run, build, name_hash

KILLS = 4
BITS = 16
PRELUDE = f"""\
extern volatile unsigned long progress;
#define ADVANCE(bit) (progress = (progress + (1 << {BITS})) ^ (bit))
__attribute__((always_inline, no_profile_instrument_function))
static inline void leave(const unsigned *bit) {{ ADVANCE(*bit); }}
#define ENTER(index) __attribute__((cleanup(leave))) const unsigned bit = 1 << index; ADVANCE(bit);
"""


def write_program(seed, path):
    """Returns the body of each function that has a bit, in the order of the bits."""
    *definitions, table = generate.functions(random.Random(seed))
    bodies, parts = {}, []
    for index, definition in enumerate(definitions):
        head, body = definition.split("{\n", 1)
        bodies[re.search(r"(\w+)\(unsigned a", head)[1]] = body
        # A statement ends with a semicolon, and then the line does.
        body = body.replace(";\n", "; ADVANCE(0);\n")
        parts.append(f"{head}{{\nENTER({index})\n{body}")
    main = stepped_programs.C_MAIN.replace("round < 3", "round < 1")
    path.write_text("\n".join([PRELUDE, stepped_programs.C_PRELUDE, *parts, table, main]))
    return bodies


def check(settings, seed):
    source = settings.work / f"seed{seed}.c"
    bodies = write_program(seed, source)
    # The name of a static function begins with that of its file.
    names = {
        name_hash(prefix + name): name for name in bodies for prefix in ("", f"{source.name}:")
    }
    inlines = not {"-O0", "-fno-inline"} & set(settings.flags)

    @functools.cache
    def one_pass(function, owner):
        callees = re.findall(r"\b(leaf\d|f\d)\(", bodies[function]) if inlines else []
        return (function == owner) + sum(one_pass(callee, owner) for callee in callees)

    build(settings, source, None)
    builtin, truths, stacks = Run(settings.work), defaultdict(list), defaultdict(set)
    for progress, raw in zip(builtin.progress, builtin.profiles, strict=True):
        time = progress >> BITS
        truths[time].append(builtin.counters(raw))
        # A function is entered just before it sets its bit, and left just after it clears that.
        for near in (time - 1, time, time + 1):
            stacks[near].update(name for bit, name in enumerate(bodies) if progress >> bit & 1)

    build(settings, source, "share")
    ours, inexact = Run(settings.work), 0
    assert ours.progress[-1] == builtin.progress[-1]
    for progress, raw in zip(ours.progress, ours.profiles, strict=True):
        time = progress >> BITS
        first, last = truths[time][0], truths[time][-1]
        for key, value in ours.counters(raw).items():
            error = max(first[key] - value, value - last[key])
            if error > 0 and (owner := names.get(key[0])):
                inexact += 1
                bound = sum(one_pass(function, owner) for function in stacks[time])
                assert error <= bound, (
                    f"{source}: at time {time}, in {stacks[time]}, counter {key[1]} of {owner}"
                    f" is {value}, not {first[key]}..{last[key]}: off by more than {bound}"
                )
    assert inexact, "every count was exact, so nothing was shared"
    assert not ours.negative_counts().keys() - builtin.negative_counts().keys()
    ours.confirm_store(KILLS)


def main():
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    for name in ("--work", "--plugin", "--runtime", "--seeds"):
        parser.add_argument(name, required=True)
    settings, flags = parser.parse_known_args()
    settings.flags = [*flags, "-fno-unroll-loops", "-mllvm", "-do-counter-promotion=false"]
    settings.work = Path(settings.work).resolve()
    settings.work.mkdir(parents=True, exist_ok=True)
    first, last = map(int, settings.seeds.split(".."))
    assert first <= last, "no seeds"
    for seed in range(first, last + 1):
        check(settings, seed)


if __name__ == "__main__":
    main()
