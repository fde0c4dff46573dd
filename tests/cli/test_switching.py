"""What INSTRLOWER_TEST and `instrlower_test` give to each test."""

from pathlib import Path

import pytest

from front import cov, instrlower, lines, messages, who
from support import run, write_files

pytestmark = pytest.mark.usefixtures("project")

LIBRARY = "volatile int sink;\nvoid %s(int times) {\n  while (times--)\n    sink++;\n}\n"
SOURCES = {
    "own.c": LIBRARY % "own",
    "linked.c": LIBRARY % "linked",
    "loaded.c": LIBRARY % "loaded",
    "harness.c": """
        #include <dlfcn.h>
        #include <pthread.h>
        #include <signal.h>
        #include <stdlib.h>
        #include <sys/wait.h>
        #include <unistd.h>
        void instrlower_test(const char *), own(int), linked(int);
        void __llvm_profile_reset_counters(void);
        static pthread_barrier_t barrier;
        static void *serve(void *unused) {
          for (;;)
            pthread_barrier_wait(&barrier), own(10), pthread_barrier_wait(&barrier);
        }
        static void ask_server(void) {
          pthread_barrier_wait(&barrier), pthread_barrier_wait(&barrier);
        }
        static void *once(void *unused) { return linked(100), unused; }
        int main(int argc, char **argv) {
          if (argc > 2)
            return own(1000), 0;
          pthread_t thread;
          pthread_barrier_init(&barrier, 0, 2);
          pthread_create(&thread, 0, serve, 0);
          own(1);
          instrlower_test("threads");
          own(2), linked(3), ask_server();
          pthread_create(&thread, 0, once, 0), pthread_join(thread, 0);
          instrlower_test("loads");
          void *library = dlopen("./libloaded.so", RTLD_NOW);
          void (*loaded)(int) = dlsym(library, "loaded");
          loaded(4), ask_server();
          instrlower_test("unloads");
          loaded(5), dlclose(library);
          instrlower_test("children");
          own(6);
          if (!fork())
            own(200), exit(0);
          wait(0), system("./harness a child");
          instrlower_test("resets");
          own(50), __llvm_profile_reset_counters(), own(7);
          instrlower_test(0);
          own(8);
          instrlower_test("threads");
          own(20);
          instrlower_test("last");
          own(9), linked(30), ask_server();
          if (argc > 1)
            raise(SIGKILL);
        }
    """,
}
BUILD = """
    $CC {0} -shared linked.c -o liblinked.so && $CC {0} -shared loaded.c -o libloaded.so &&
    $CC {0} -pthread harness.c own.c ./liblinked.so -o harness
"""


@pytest.mark.parametrize(("level", "end", "status"), [("-O0", "", 0), ("-O2", "killed", 137)])
def test_a_switch_reaches_every_thread_library_and_child(level, end, status):
    write_files(SOURCES)
    cov(f"{BUILD.format(level).strip()} && INSTRLOWER_TEST=all ./harness {end}", status=status)
    expected = {
        # The forked child repeats what its test had counted, and nothing of earlier tests.
        "own.c": {"all": 9, "threads": 32, "loads": 10, "children": 1212, "resets": 7, "last": 19},
        "linked.c": {"threads": 103, "last": 30},
        "loaded.c": {"loads": 4, "unloads": 5},
    }
    for file, counts in expected.items():
        assert who(f"{file}:4") == counts
        assert lines()[file][4] == sum(counts.values())
    assert who("--function=linked") == {"threads": 2, "last": 1}

    for pattern, own, linked in [("l*", 29, 30), ("{threads,resets}", 39, 103), ("all", 1289, 133)]:
        instrlower("report", "--test", pattern, "--lcov=some.info")
        counts = lines("some.info")
        assert (counts["own.c"][4], counts["linked.c"][4]) == (own, linked)


BUSY = """
    #include <pthread.h>
    #include <stdio.h>
    void instrlower_test(const char *);
    static _Atomic int is_done;
    __attribute__((noinline)) long step(long count) {
      return is_done ? -count : count + 1;
    }
    static void *spin(void *unused) {
      long count = 1;
      while (count > 0)
        count = step(count);
      return (void *)-count;
    }
    int main(void) {
      pthread_t threads[2];
      char name[20];
      instrlower_test("first");
      for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], 0, spin, 0);
      for (int i = 0; i < 2000; i++)
        sprintf(name, "test %d", i), instrlower_test(name);
      is_done = 1;
      long total = 0, *count;
      for (int i = 0; i < 2; i++)
        pthread_join(threads[i], (void **)&count), total += (long)count;
      printf("%ld\\n", total);
    }
"""


def test_no_count_is_lost_to_switches_beside_running_threads():
    write_files({"busy.c": BUSY})
    cov("$CC -O2 -pthread busy.c && ./a.out >calls")
    calls = int(Path("calls").read_text())
    assert lines()["busy.c"][5] == calls
    assert sum(who("--function=step").values()) == calls


FLAGS = """
    void instrlower_test(const char *);
    int decide(int a, int b) {
      if (a && b)
        return 1;
      return 0;
    }
    int main(void) {
      instrlower_test("both");
      decide(1, 1), decide(0, 0), decide(1, 0);
      instrlower_test("again");
      decide(1, 1), decide(0, 0);
      instrlower_test("none");
    }
"""


def test_each_test_has_its_own_mcdc_bits_and_coverage_bytes(release):
    if release < 19:
        pytest.skip("needs clang 19")
    write_files({"flags.c": FLAGS})
    cov("$CC -fcoverage-mcdc flags.c && ./a.out")
    for options, share in [([], 100), (["--test=both"], 100), (["--test=again"], 50)]:
        instrlower("report", *options, "--profdata=p")
        shown = run("llvm-cov", "show", "--show-mcdc", "a.out", "--instr-profile=p")
        assert f"MC/DC Coverage for Decision: {share}.00%" in shown

    cov("$CC -mllvm -enable-single-byte-coverage flags.c && ./a.out")
    assert who("--function=decide") == {"both": 1, "again": 1}
    assert lines()["flags.c"][2] == 1


SANDBOXED = """
    #include <sys/prctl.h>
    void instrlower_test(const char *);
    void early(void) {}
    void late(void) {}
    int main(void) {
      prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
      instrlower_test("early");
      early();
      for (int i = 0; i < 100; i++)
        instrlower_test(i % 2 ? "odd" : "even");
      instrlower_test("late");
      late();
    }
"""


def test_counts_after_a_switch_that_found_no_room_are_no_tests():
    write_files({"a.c": SANDBOXED})
    done = cov("$CC a.c && INSTRLOWER_STORE_RESERVE=3 ./a.out")
    assert sum("later counts belong to no test" in it for it in messages(done)) == 1
    assert who("--function=early") == {"early": 1}
    done = instrlower("who", "--function=late")
    assert (done.stdout, messages(done)) == (
        "",
        ["instrlower: note: late ran only outside any test"],
    )
