"""like_llvm.py PREFIX [OPTION...] [PLACE=COUNT...] -- ARGUMENT...

Runs PREFIX.builtin and PREFIX.threads, and PREFIX.share unless the pattern has %c, each in a fresh
directory. All must end and print alike, and leave profiles in exactly the given places, which are
subdirectories, with that count for the function `tick`.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from check import read_counters


def ticks_by_place(directory):
    places = {
        path.parent for path in directory.rglob("*") if path.is_file() and path.stat().st_size
    }
    return {f"{place.name}={read_counters(place)['tick'][0]}" for place in places}


def run(build, pattern, options, arguments):
    directory = Path(f"{options.prefix}.runs", build)
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    environment = {**os.environ, "LLVM_PROFILE_FILE": pattern}
    for _ in range(options.runs):
        command = [f"{options.prefix}.{build}", *arguments]
        ran = subprocess.run(
            command, cwd=directory, env=environment, capture_output=True, text=True
        )
        assert ran.returncode == options.status, f"{build} {pattern}: {ran}"
    places = ticks_by_place(directory)
    assert places == set(options.places), f"{build} {pattern}: {places}"
    return ran


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("prefix")
    parser.add_argument("places", nargs="*")
    parser.add_argument("--patterns", default="env/p.profraw,env/p%m%c.profraw")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--status", type=int, default=0)
    parser.add_argument("--warning", help="what our one warning must say")
    split = sys.argv.index("--")
    options, arguments = parser.parse_intermixed_args(sys.argv[1:split]), sys.argv[split + 1 :]

    for pattern in options.patterns.split(","):
        expected = run("builtin", pattern, options, arguments)
        is_continuous = "%c" in pattern + "".join(arguments)
        for build in ["threads"] if is_continuous else ["threads", "share"]:
            actual = run(build, pattern, options, arguments)
            assert actual.stdout == expected.stdout, f"{build} {pattern}: printed {actual.stdout!r}"
            # We may leave out LLVM's messages, but add none.
            news = "".join(
                set(actual.stderr.splitlines(True)) - set(expected.stderr.splitlines(True))
            )
            wanted = f"instrlower: warning: .*{options.warning}.*\n" if options.warning else ""
            assert re.fullmatch(wanted, news), f"{build} {pattern}: printed {actual.stderr!r}"


if __name__ == "__main__":
    main()
