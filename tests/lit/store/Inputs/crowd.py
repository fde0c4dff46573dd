"""crowd.py STEPS-PROGRAM...: 50 processes start at once in one empty store, and lose nothing.

They belong to five users. Each is in a PID namespace of its own, so all have the same process ID.
"""

import shutil
import sys
import tempfile
from pathlib import Path
from subprocess import PIPE

from check import compare
from stores import Store

PROCESSES = 50
STEPS = ["blocked-threads=2", "wait", "fork", "ticks=30", "end", "ticks=20000"]

# The build directory and lit's TMPDIR may be closed to other users.
with tempfile.TemporaryDirectory(dir="/tmp") as name:
    Path(name).chmod(0o755)
    programs = [shutil.copy(program, name) for program in sys.argv[1:]]
    store = Store(f"{name}/store")
    store.path.mkdir()
    for directory in (store.path, store.elsewhere):
        directory.chmod(0o1777)

    def start(number):
        user = 60000 + number % 5
        sandbox = ["unshare", "--pid", "--fork", f"--setuid={user}", f"--setgid={user}"]
        # The first process of a namespace cannot kill itself, but `_exit` is as abrupt.
        steps = [*STEPS, "_exit"] if number % 3 == 0 else STEPS
        program = programs[number % len(programs)]
        return store.start(*sandbox, program, *steps, stdin=PIPE, stdout=PIPE, stderr=PIPE)

    processes = [start(number) for number in range(PROCESSES)]
    assert all(process.stdout.readline() for process in processes)
    compare(store.path, [f"tick={200 * PROCESSES}"])
    for process in processes:
        process.stdin.close()
    for process in processes:
        assert (process.stderr.read(), process.wait()) == (b"", 0)

    store.check_used()
    compare(store.path, [f"tick={20230 * PROCESSES}"])
    assert len({run.stat().st_uid for run in store.runs()}) == 5
    assert len(list(store.path.iterdir())) == PROCESSES + len(programs)
