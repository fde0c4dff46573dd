"""Runs `instrlower`, and reads what it writes."""

import os
import subprocess
from pathlib import Path

# `work` is called 4,000 times, on four threads. `tool` is built and never run.
SOURCES = {
    "src/work.c": """
        int work(int n) {
          if (n < 0)
            return -1;
          return n % 3;
        }
    """,
    "src/unlinked.c": "int unlinked(void) { return 1; }\n",
    "src/stub.S": '.section .note.GNU-stack,"",%progbits\n',
    "check.c": """
        #include <pthread.h>
        #include <signal.h>
        int work(int n);
        static void *body(void *unused) {
          for (int i = 0; i < 1000; i++)
            work(i);
          return unused;
        }
        int main(int argc, char **argv) {
          pthread_t threads[4];
          for (int i = 0; i < 4; i++)
            pthread_create(&threads[i], 0, body, argv);
          for (int i = 0; i < 4; i++)
            pthread_join(threads[i], 0);
          if (argc > 1)
            raise(SIGKILL);
          return 0;
        }
    """,
    "tool.cpp": "int main() { return 0; }\n",
    "Makefile": """
        CFLAGS = -O2 -Wall -Werror -pthread
        test: check tool
        \t./check $(KILL)
        check: check.o libwork.a
        \t$(CC) $(CFLAGS) $^ -o $@
        libwork.a: src/work.o src/unlinked.o src/stub.o
        \t$(AR) rcs $@ $^
        clean:
        \trm -f *.[oa] src/*.o check tool
    """,
}


def instrlower(*arguments, status=0, cwd=None, **variables):
    done = subprocess.run(
        ["instrlower", *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def cov(line, *options, **keywords):
    """Runs a line of the shell, and leaves lcov.info."""
    return instrlower("cov", "--lcov=lcov.info", *options, "--", "sh", "-c", line, **keywords)


def messages(done):
    return [line for line in done.stderr.splitlines() if line.startswith("instrlower")]


def lines(path="lcov.info"):
    """The count of each line of each file, by its relative path."""
    files = {}
    for row in Path(path).read_text().splitlines():
        kind, _, value = row.partition(":")
        if kind == "SF":
            counts = files[os.path.relpath(value)] = {}
        elif kind == "DA":
            line, count = value.split(",")
            counts[int(line)] = int(count)
    return files


def work_lines(calls):
    return {1: calls, 2: calls, 3: 0, 4: calls, 5: calls}


def who(*arguments):
    """How often each test ran something, by its name as it is printed."""
    rows = instrlower("who", "--counts", *arguments).stdout.splitlines()
    return {name: int(count) for name, count in (row.split("\t") for row in rows)}
