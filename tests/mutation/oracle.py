"""Compares `who` and `report --test` with llvm-cov on each test's own profile."""

from tally import Lcov


def every_line(recording):
    """Those without code too, of each file that has some."""
    files = {file for lcov in recording.tally.tests.values() for file, _ in lcov.lines}
    return [
        (file, line)
        for file in sorted(files)
        for line in range(1, len(recording.files[file].splitlines()) + 1)
    ]


def who_differs(recording, place):
    """Yields a description of each difference."""
    shown = "{}:{}".format(*place)
    expected = recording.tally.who(place)
    names = recording.instrlower("who", shown, check=False)
    if not recording.tally.has_code(place):
        if names.returncode != 1 or "has no code" not in names.stderr:
            yield f"{shown} has no code, but who says {names.stdout + names.stderr!r}"
        return
    if names.returncode or names.stdout.splitlines() != sorted(expected):
        yield f"{shown} was run by {sorted(expected)}, but who says {names.stdout + names.stderr!r}"
    rows = recording.instrlower("who", "--counts", shown, check=False).stdout.splitlines()
    if rows != [f"{name}\t{count}" for name, count in sorted(expected.items())]:
        yield f"{shown} has the counts {expected}, but who says {rows}"


def report_differs(recording, test):
    """The report has other tests' binaries too, so it may have more lines that did not run."""
    text = recording.instrlower("report", "--test", test, "--lcov=-").stdout
    ours, theirs = Lcov.parse(text, recording.source), recording.tally.tests[test]
    for place in sorted(theirs.lines.keys() | ours.ran().keys()):
        expected, actual = theirs.lines.get(place), ours.lines.get(place)
        if actual != expected:
            yield f"{test} ran {place} {expected} times, but the report says {actual}"
