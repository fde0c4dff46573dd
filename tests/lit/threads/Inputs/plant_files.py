"""plant_files.py PROGRAM DIRECTORY: what has a pool file's name, but is not one, is left alone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from check import compare

program, directory = sys.argv[1], Path(sys.argv[2])
pool = directory / "pool"
shutil.rmtree(directory, ignore_errors=True)


def run():
    environment = {**os.environ, "LLVM_PROFILE_FILE": f"{pool}/p%c.profraw"}
    ran = subprocess.run([program, "none"], env=environment, capture_output=True, timeout=300)
    assert (ran.returncode, ran.stderr) == (0, b""), ran


run()
[first] = pool.glob("*-0.profraw")
good = first.read_bytes()
shutil.rmtree(pool)
pool.mkdir()
slots = (pool / first.name.replace("-0.", f"-{slot}.") for slot in range(100))


def flipped(offset):
    damaged = bytearray(good)
    damaged[offset] ^= 1
    return bytes(damaged)


MAGIC, COUNTER_COUNT, A_RECORD, NAMES = 0, 40, 256, -16
contents = [b"", b"notes", good[:-8], good + bytes(8), bytes(len(good))]
contents += map(flipped, [MAGIC, COUNTER_COUNT, A_RECORD, NAMES])
planted = {next(slots): content for content in contents}
victim, absent = directory / "victim", directory / "absent"
planted[victim] = good
for path, content in planted.items():
    path.write_bytes(content)
next(slots).symlink_to(victim)
next(slots).symlink_to(absent)
os.mkfifo(next(slots))
next(slots).mkdir()
not_ours = set(pool.iterdir())

run()
run()
assert all(path.read_bytes() == content for path, content in planted.items())
assert not absent.exists()
ours = set(pool.iterdir()) - not_ours
assert len(ours) == 3, ours
(directory / "ours").mkdir()
for path in ours:
    shutil.copy(path, directory / "ours")
compare(directory / "ours", ["tick=6000"])
shutil.rmtree(directory)
