"""kill_often.py PROGRAM DIRECTORY: kills kills.c 100 times, and checks what it leaves.

The pool is set aside before every other run, so half of the runs have files to make. With --store
as a last argument, the runs use stores in the same way.
"""

import os
import random
import shutil
import struct
import subprocess
import sys
import time
from pathlib import Path

from check import POOL_FILE, read_counters

THREADS = 3
program, directory = sys.argv[1], Path(sys.argv[2])
uses_store = sys.argv[3:] == ["--store"]
shutil.rmtree(directory, ignore_errors=True)
pools, truth_file = directory / "pools", directory / "truth"
pools.mkdir(parents=True)
truth_file.write_bytes(bytes(4096))


def truth():
    words = struct.unpack_from(f"{2 * THREADS}q", truth_file.read_bytes())
    return words[0::2], words[1::2]


def start(pool):
    environment = {**os.environ, "LLVM_PROFILE_FILE": f"{pools}/{pool}/p%c.profraw"}
    if uses_store:
        environment["INSTRLOWER_STORE"] = f"{pools}/{pool}"
    return subprocess.Popen([program, truth_file], env=environment)


def kill(process):
    process.kill()
    assert process.wait() == -9


def check_pool_files():
    files = [path for path in pools.rglob("*") if path.is_file()]
    try:
        os.close(os.open(pools, os.O_TMPFILE | os.O_RDWR))
    except OSError:
        # Without unnamed files, a kill can leave a temporary one.
        for path in files:
            if path.suffix == ".tmp":
                path.unlink()
        files = [path for path in files if path.exists()]
    assert all(POOL_FILE.fullmatch(path.name) for path in files), files
    assert len({path.stat().st_size for path in files}) == 1
    assert all(len(os.listdir(pool)) <= THREADS for pool in pools.iterdir())


# Time a whole start-up, and read the pool while it is being counted in.
began = time.monotonic()
process = start("first")
try:
    while not all(truth()[1]):
        assert process.poll() is None
        time.sleep(0.0005)
    start_up = min(time.monotonic() - began, 0.03)
    at_least = sum(truth()[1])
    assert at_least <= read_counters(pools / "first")["tick"][0] <= sum(truth()[0])
finally:
    kill(process)

moments = random.Random(5)
for run in range(100):
    process = start(run // 2)
    time.sleep(moments.uniform(0, 1.5 * start_up))
    kill(process)

if uses_store:
    assert not any(pools.rglob("*.profraw"))
else:
    check_pool_files()

# A thread that was killed inside a call may or may not have counted it.
begun, finished = map(sum, truth())
counted = read_counters(pools)["tick"][0]
assert finished <= counted <= begun <= finished + 101 * THREADS, (finished, counted, begun)
shutil.rmtree(directory)
