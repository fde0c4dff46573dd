"""Applies a mutant, runs every test without instrumentation, and judges what `affected` chose."""

import re
from dataclasses import dataclass, field, replace

from mutants import Mutant
from suites import SUITES, Cargo


@dataclass(frozen=True)
class Choice:
    tests: frozenset
    widened: tuple
    """The reasons that were given for choosing every test."""


@dataclass
class Verdict:
    mutant: Mutant
    known: frozenset
    failed: set
    choices: list
    """For a committed mutant, the second is for undoing it."""
    entered: frozenset
    """The tests that entered a function around a changed line, by llvm-cov."""
    is_in_bodies: bool
    filters: dict = field(default_factory=dict)
    """The tests that each runner started, given its filter."""

    def missed(self):
        """A new test is in no list of names. Only widening, and then a filter, can cover it."""
        missed = set()
        for choice in self.choices:
            missed |= (self.failed & self.known if choice.widened else self.failed) - choice.tests
        for form, started in self.filters.items():
            missed |= self.failed - started - _beyond(form)
        return missed

    def needless(self):
        needless = set()
        for choice in self.choices:
            if self.is_in_bodies and not choice.widened:
                needless |= choice.tests - self.entered
        for form, started in self.filters.items():
            # Beside doctests, libtest can only be told parts of names.
            if form != "cargo" or Cargo.doctests not in self.choices[0].tests:
                needless |= (started & self.known) - self.choices[0].tests
        return needless

    def narrowed(self):
        """As if `affected` never widened."""
        return replace(self, choices=[Choice(self.entered, ())], filters={})

    def share(self):
        return len(self.choices[0].tests) / len(self.known)

    def faults(self):
        for fault, tests in (("misses", self.missed()), ("needlessly chooses", self.needless())):
            if tests:
                yield f"{fault} {sorted(tests)} for {self.mutant}"


def _beyond(form):
    """The tests that a runner cannot run."""
    return {Cargo.doctests} if form == "nextest" else set()


class Judge:
    def __init__(self, recording):
        self.recording = recording
        self.suite = SUITES[recording.name](recording.source, recording.directory / "plain")
        self.known = frozenset(recording.tally.tests)
        self.require_no_change()

    def require_no_change(self):
        """A stray file would have every test chosen for every mutant, which proves nothing."""
        assert self._choice() == Choice(frozenset(), ())

    def statuses(self):
        """Of each test, in the working tree as it is. None if that does not compile."""
        entries = self.suite.build()
        return entries and {name: entry.run().status for name, entry in entries.items()}

    def judge(self, mutant, with_filters=False):
        """None if it does not compile."""
        recording = self.recording
        texts = mutant.texts(recording.files)
        self._write(texts)
        verdict = self._try(mutant, with_filters)
        self._write({file: recording.files.get(file) for file in texts})
        if verdict and mutant.is_committed:
            # The tree is again the one that was recorded, so only the revision shows a change.
            recording.commit()
            verdict.choices.append(self._choice("HEAD~1"))
        return verdict

    def _write(self, texts):
        for file, text in texts.items():
            if text:
                (self.recording.source / file).write_text(text)
            else:
                (self.recording.source / file).unlink()

    def _try(self, mutant, with_filters):
        statuses = self.statuses()
        if statuses is None:
            return None
        revision = []
        if mutant.is_committed:
            self.recording.commit()
            revision = ["HEAD~1"]
        failed = {name for name, status in statuses.items() if status}
        choices = [self._choice(*revision)]
        verdict = Verdict(mutant, self.known, failed, choices, *self._locate(mutant))
        # A test that crashes or loops would keep a runner from starting the rest of its binary.
        if failed - self.known or (with_filters and min(statuses.values()) >= 0):
            for form in self.suite.formats:
                text = self.recording.instrlower("affected", f"--format={form}", *revision).stdout
                verdict.filters[form] = self.suite.run_filter(form, text.rstrip("\n"))
        return verdict

    def _choice(self, *revision):
        done = self.recording.instrlower("affected", *revision)
        reasons = re.findall(r"every test is chosen, since (.*)", done.stderr)
        return Choice(frozenset(done.stdout.splitlines()), tuple(reasons))

    def _locate(self, mutant):
        tally, edits = self.recording.tally, mutant.edits
        entered = frozenset().union(*(tally.entered_around(it.file, it.lines) for it in edits))
        return entered, all(tally.is_in_body(it.file, line) for it in edits for line in it.lines)
