"""forks.py SOURCE PREFIX BUILDS [--host PROGRAM] SCENARIO...

Runs each scenario in PREFIX.builtin under LLVM's ordinary mode, and in each PREFIX.BUILD with a
store. With the store, llvm-cov must cover all the lines that it covers without, and no count may
wrap. A line that ends in `// @runs` must be covered, and one that ends in `// @never` must not.
With --host, the builds are libraries, which that program loads.
"""

import argparse
import re
import shutil
from pathlib import Path

import stores
from compare import execute

# No true count is so high.
WRAPPED = 10**6


def line_counts(image, profile, source):
    command = ["llvm-cov", "export", "-format=lcov", image, f"-instr-profile={profile}", source]
    report = execute(command, ".").stdout
    lines = {int(line): int(n) for line, n in re.findall(r"^DA:(\d+),(\d+)", report, re.MULTILINE)}
    branches = [int(n) for n in re.findall(r"^BRDA:.*,(\d+)$", report, re.MULTILINE)]
    return lines, branches


def covered(lines):
    return {line for line, count in lines.items() if count}


def check(settings, scenario):
    host = [settings.host] if settings.host else []
    source = list(enumerate(Path(settings.source).read_text().splitlines(), 1))
    runs, never = ({n for n, text in source if text.endswith(end)} for end in ("@runs", "@never"))
    assert runs and never
    profile = f"{settings.prefix}.profdata"

    image, ordinary = f"{settings.prefix}.builtin", f"{settings.prefix}.ordinary"
    shutil.rmtree(ordinary, ignore_errors=True)
    # `execute` waits until every descendant has closed the pipes.
    execute([*host, image, scenario], ".", LLVM_PROFILE_FILE=f"{ordinary}/%p.profraw")
    stores.merge(ordinary, "-o", profile)
    expected = covered(line_counts(image, profile, settings.source)[0])
    assert expected

    for build in settings.builds.split(","):
        image, store = f"{settings.prefix}.{build}", stores.Store(f"{settings.prefix}.store")
        ran = execute([*host, image, scenario], store.elsewhere, **store.variables)
        assert not re.search("instrlower", ran.stderr), ran.stderr
        store.check_used()
        stores.merge(store.path, "-o", profile)
        lines, branches = line_counts(image, profile, settings.source)
        label = f"{build}, {scenario}"
        assert max(*lines.values(), *branches) < WRAPPED, f"{label}: wraps: {lines} {branches}"
        assert not (lost := (expected | runs) - covered(lines)), f"{label}: uncovered: {lost}"
        assert not (false := never & covered(lines)), f"{label}: covered: {false}"


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("source", "prefix", "builds", "--host"):
        parser.add_argument(name)
    parser.add_argument("scenarios", nargs="+")
    settings = parser.parse_intermixed_args()
    for scenario in settings.scenarios:
        check(settings, scenario)


if __name__ == "__main__":
    main()
