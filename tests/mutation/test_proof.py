"""`who` agrees with llvm-cov, and `affected` chooses every test that a change makes fail.

The whole proof prints its figures: pytest tests/mutation -m slow
"""

import itertools
import random
from dataclasses import replace

import pytest

import mutants
import oracle
from figures import summary
from judge import Judge

SEED = 1
SEEDED = 100
"""The mutants of each project that compile, besides the designed ones."""
FILTERED = 5
"""One mutant in so many is run by each runner's filter too."""


def disagreements(recording, places, tests):
    found = [it for place in places for it in oracle.who_differs(recording, place)]
    return found + [it for test in tests for it in oracle.report_differs(recording, test)]


def faults(verdicts):
    return [fault for verdict in verdicts for fault in verdict.faults()]


# The three builds of the C++ project take nearly as long as both other samples.
@pytest.mark.parametrize("recording", ["c", "rust"], indirect=True)
def test_a_sample(recording):
    """It is one test, so that no two workers build the same project."""
    chance, tally = random.Random(SEED), recording.tally
    places = chance.sample(oracle.every_line(recording), 12)
    tests = chance.sample(sorted(tally.tests), 2)
    assert not disagreements(recording, places, tests)

    # The comparison can fail: here llvm-cov is made to give one count too many.
    place, _ = min(tally.tests[tests[0]].ran().items())
    tally.tests[tests[0]].lines[place] += 1
    assert len(disagreements(recording, [place], tests[:1])) == 2

    judge, verdicts = Judge(recording), []
    # A change to a header or a test takes longer to build.
    sources = {file: text for file, text in recording.files.items() if file.startswith("src/")}
    for mutant in itertools.islice(mutants.seeded(sources, tally.is_in_body, SEED), 10):
        verdict = judge.judge(replace(mutant, is_committed=True), with_filters=not verdicts)
        verdicts += filter(None, [verdict])
        if verdict and verdict.failed and verdict.is_in_bodies and verdict.share() < 1:
            break
    else:
        pytest.fail("no change to a body both made a test fail and left one out")
    designed = mutants.designed(recording.name, recording.files)
    *_, data = (it for it in designed if it.edits[0].file.startswith("data/"))
    verdicts.append(judge.judge(data))
    assert verdicts[-1].narrowed().missed()
    assert not faults(verdicts)

    # So can the judgement: on a choice that lacks a failing test, and on one of every test.
    (choice, _), lost = verdict.choices, {min(verdict.failed)}
    assert replace(verdict, choices=[replace(choice, tests=choice.tests - lost)]).missed() == lost
    assert replace(verdict, filters={"ctest": choice.tests - lost}).missed() == lost
    assert replace(verdict, choices=[replace(choice, tests=judge.known)]).needless()


@pytest.mark.slow
def test_every_line(recording, capsys):
    places, tests = oracle.every_line(recording), recording.tally.tests
    found = disagreements(recording, places, tests)
    with_code = sum(map(recording.tally.has_code, places))
    with capsys.disabled():
        print(
            f"\n{recording.name}: {len(tests)} tests and {len(places)} lines, "
            f"{with_code} with code: {len(found)} disagreements"
        )
    assert with_code
    assert not found, "\n".join(found)


@pytest.fixture(scope="module")
def all_verdicts(pytestconfig):
    projects = {}
    yield projects
    if projects:
        with pytestconfig.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
            print(f"\n{summary(projects)}")


@pytest.mark.slow
def test_every_mutant(recording, all_verdicts):
    judge = Judge(recording)
    assert judge.statuses() == dict.fromkeys(judge.known, 0)

    verdicts = []
    for number, mutant in enumerate(mutants.designed(recording.name, recording.files)):
        mutant = replace(mutant, is_committed=number % 3 == 2)
        verdict = judge.judge(mutant, with_filters=number % FILTERED == 0)
        assert verdict and verdict.failed, f"it must compile, and make a test fail: {mutant}"
        verdicts.append(verdict)

    wanted = len(verdicts) + SEEDED
    stream = mutants.seeded(recording.files, recording.tally.is_in_body, SEED)
    while batch := list(itertools.islice(stream, wanted - len(verdicts))):
        # Neighbours that change the same file need less to be built again.
        for mutant in sorted(batch, key=lambda it: it.edits[0].file):
            verdict = judge.judge(mutant, with_filters=len(verdicts) % FILTERED == 0)
            verdicts += filter(None, [verdict])
    all_verdicts[recording.name] = verdicts

    assert len(verdicts) == wanted
    judge.require_no_change()
    assert judge.statuses() == dict.fromkeys(judge.known, 0)
    assert not faults(verdicts), "\n".join(faults(verdicts))
    # Choosing every test would never miss one, and choosing only by functions must be caught.
    widened = [bool(it.choices[0].widened) for it in verdicts if it.is_in_bodies]
    assert sum(widened) < len(widened) / 4
    assert any(verdict.narrowed().missed() for verdict in verdicts)
