"""damage.py BINARY PROFILE: checks that damage to its tables gives a report or an error."""

import os
import random
import subprocess
import sys
from pathlib import Path

binary, profile = sys.argv[1:]
copy, section = Path(f"{binary}.damaged"), Path(f"{binary}.section")
subprocess.run(
    ["llvm-objcopy", f"--dump-section=instrlower_pieces={section}", binary, copy], check=True
)
whole, tables = Path(binary).read_bytes(), section.read_bytes()
start, outcomes = whole.index(tables), set()
for seed in range(100 * int(os.environ.get("INSTRLOWER_TEST_SEEDS", 1))):
    choose, damaged = random.Random(seed), bytearray(whole)
    for _ in range(choose.randint(1, 3)):
        damaged[start + choose.randrange(len(tables))] = choose.choice([0, 1, 2, 3, 9, 127, 255])
    copy.write_bytes(damaged)
    command = [os.environ["FRONT_END"], "report", "--include=*", "--profile", profile]
    done = subprocess.run([*command, "--object", copy], capture_output=True, text=True)
    assert done.returncode == 0 or (done.returncode == 1 and copy.name in done.stderr), (seed, done)
    outcomes.add(done.returncode)
assert outcomes == {0, 1}
