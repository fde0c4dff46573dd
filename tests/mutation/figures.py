"""Sums up verdicts."""

import re
import statistics
from collections import Counter


def _mean_share(verdicts):
    return f"{statistics.mean(it.share() for it in verdicts):.0%}" if verdicts else ""


def _figures(verdicts):
    bodies = [it for it in verdicts if it.is_in_bodies]
    return {
        "Mutants": len(verdicts),
        "Made a test fail": sum(bool(it.failed) for it in verdicts),
        "Missed a failing test": sum(bool(it.missed()) for it in verdicts),
        "Would miss without widening": sum(bool(it.narrowed().missed()) for it in verdicts),
        "Chose a test needlessly": sum(bool(it.needless()) for it in verdicts),
        "Committed": sum(it.mutant.is_committed for it in verdicts),
        "Run by their filters too": sum(bool(it.filters) for it in verdicts),
        "Only in bodies": len(bodies),
        "Only in bodies, but widened": sum(bool(it.choices[0].widened) for it in bodies),
        "Tests chosen": _mean_share(verdicts),
        "Tests chosen, for bodies": _mean_share(bodies),
        "Tests chosen, for others": _mean_share([it for it in verdicts if not it.is_in_bodies]),
    }


def _counted(title, names):
    return f"{title}: " + ", ".join(f"{name} ({n})" for name, n in Counter(names).most_common())


def summary(projects):
    """Takes the verdicts of each project, by its name. Shares are means over the mutants."""
    everything = [verdict for verdicts in projects.values() for verdict in verdicts]
    columns = {name: _figures(it) for name, it in {**projects, "all": everything}.items()}
    rows = [f"{'':28}" + "".join(f"{name:>7}" for name in columns)]
    for label in columns["all"]:
        rows.append(f"{label:28}" + "".join(f"{it[label]:>7}" for it in columns.values()))
    rows.append(_counted("Kinds", (it.mutant.kind for it in everything)))
    bodies = (it.choices[0] for it in everything if it.is_in_bodies)
    causes = (re.sub(r".*? (?=has )", "", it.widened[0], count=1) for it in bodies if it.widened)
    return "\n".join([*rows, _counted("Why a change in a body widened", causes)])
