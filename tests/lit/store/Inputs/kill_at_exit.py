"""kill_at_exit.py STEPS-PROGRAM STORE

Runs the program 100 times, and kills half of the runs at a random moment around their exit, when
they have done all their counting. Another thread merges the store again and again. No merge may
fail, lose a run or count one twice, although files come and are replaced under it.
"""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE

from check import read_counters
from stores import Store

RUNS, TICKS = 100, 807
program, store = sys.argv[1], Store(sys.argv[2])
begun = finished = 0


def run(delay=None):
    """Returns how long the exit took."""
    global begun, finished
    begun += 1
    steps = ["ticks=7", "blocked-threads=8", "wait"]
    with store.start(program, *steps, stdin=PIPE, stdout=PIPE) as process:
        assert process.stdout.readline()
        finished += 1
        start = time.monotonic()
        process.stdin.close()
        if delay is not None:
            time.sleep(delay)
            process.kill()
    assert process.returncode in (0, -9)
    return time.monotonic() - start


def run_the_rest(exit_time):
    moments = random.Random(7)
    while begun < RUNS:
        run(moments.uniform(0, exit_time) if begun % 2 else None)


with ThreadPoolExecutor() as executor:
    runner = executor.submit(run_the_rest, min(run(), run(), 0.03))
    while not runner.done():
        at_least = finished * TICKS
        counted = read_counters(store.path)["tick"][0]
        assert at_least <= counted <= begun * TICKS, (at_least, counted, begun * TICKS)
    runner.result()

store.check_used()
assert read_counters(store.path)["tick"] == [RUNS * TICKS]
