"""Makes seeded changes to a project's text. Its sources have one statement to a line."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass, replace

from designed import DESIGNED


@dataclass(frozen=True)
class Edit:
    """Puts `rows` in place of `count` lines, from line `first`."""

    file: str
    first: int
    count: int
    rows: tuple

    @property
    def lines(self):
        return range(self.first, self.first + max(self.count, 1))


@dataclass(frozen=True)
class Mutant:
    kind: str
    edits: tuple
    is_committed: bool = False

    def texts(self, files):
        """The new text of each file that it changes. A file with no text is deleted."""
        changed = {}
        for edit in sorted(self.edits, key=lambda it: -it.first):
            rows = changed.setdefault(edit.file, files.get(edit.file, "").splitlines())
            rows[edit.first - 1 : edit.first - 1 + edit.count] = edit.rows
        return {file: "".join(f"{row}\n" for row in rows) for file, rows in changed.items()}

    def __str__(self):
        edits = (f"{it.file}:{it.first},{it.count} -> {list(it.rows)}" for it in self.edits)
        return f"{self.kind}{' (committed)' * self.is_committed}: {'; '.join(edits)}"


_OPPOSITES = ("+ -", "* /", "% /", "+= -=", "*= +=", "< <=", "> >=", "< >", "== !=", "&& ||")
_NARROWER = {"long": "short", "int": "char", "uint32_t": "uint16_t", "u32": "u16", "i32": "i64"}
_RETURNS = {
    False: ("return 0;", "return;", "return {};"),
    True: ("return Default::default();", "return None;"),
}


def _replacements(row):
    """Yields each kind of change within a line, with the new line."""

    def each(pattern, new):
        for found in re.finditer(pattern, row):
            yield row[: found.start()] + new(found[0]) + row[found.end() :]

    for pair in map(str.split, _OPPOSITES):
        for old, new in (pair, pair[::-1]):
            for changed in each(f"(?<= ){re.escape(old)}(?= )", lambda _, new=new: new):
                yield "operator", changed
    for step in (1, -1):
        for changed in each(r"(?<![\w.%])\d+\b", lambda it, step=step: str(abs(int(it) + step))):
            yield "number", changed
    for changed in each(r'(?<=[ (]")[a-z]', str.upper):
        yield "string", changed
    for changed in each(rf"\b({'|'.join(_NARROWER)})\b", _NARROWER.get):
        yield "type", changed
    if found := re.fullmatch(r"( +if )(\(.*\))( \{)?", row):
        yield "condition", f"{found[1]}(!{found[2]}){found[3] or ''}"
    elif found := re.fullmatch(r"( +if )((?!let ).*) \{", row):
        yield "condition", f"{found[1]}!({found[2]}) {{"


def _statement_edits(file, rows, line):
    """Yields each kind of change to the statement on a line, with the edit."""
    row, following = rows[line - 1], rows[line]
    indent = re.match(" *", row)[0]
    is_declaration = re.match(r" +(let |static |const |[\w:<>]+ [*&]?\w+)", row)
    is_rust = file.endswith(".rs")
    if not is_declaration:
        yield "deleted statement", Edit(file, line, 1, ())
        yield "inserted statement", Edit(file, line, 0, (row,))
    if re.fullmatch(rf"{indent}\w.*;", following):
        yield "moved statement", Edit(file, line, 2, (following, row))
    for statement in _RETURNS[is_rust]:
        yield "early return", Edit(file, line, 0, (indent + statement,))


def _candidates(files, is_in_body):
    """Every single edit, by its kind."""
    edits = defaultdict(list)
    for file, text in files.items():
        if not re.match("(src|include|tests|data)/", file):
            continue
        rows = text.splitlines()
        for line, row in enumerate(rows, 1):
            if re.match(r"#include|#pragma| *//(?!/ assert)", row):
                continue
            is_macro = "#define" in row or rows[line - 2].endswith("\\") or "macros" in file
            for kind, changed in _replacements(row):
                if file.startswith("data/"):
                    kind = "data"
                elif is_macro:
                    kind = "macro"
                elif "///" in row:
                    kind = "doctest"
                elif kind != "type" and not is_in_body(file, line):
                    kind = "constant"
                edits[kind].append(Edit(file, line, 1, (changed,)))
            if is_in_body(file, line) and re.fullmatch(r" +[\w*].*;", row):
                for kind, edit in _statement_edits(file, rows, line):
                    edits[kind].append(edit)
    return edits


def designed(project, files):
    def edit(file, old, new):
        text = files.get(file, "")
        if old is None:
            return Edit(file, 1, len(text.splitlines()), tuple(new.splitlines()))
        assert text.count(old) == 1, f"{file} must have this once: {old}"
        line = text[: text.index(old)].count("\n") + 1
        row = text.splitlines()[line - 1]
        return Edit(file, line, 1, tuple(row.replace(old, new).splitlines()))

    return [Mutant(kind, tuple(edit(*it) for it in edits)) for kind, *edits in DESIGNED[project]]


_WEIGHTS = {"operator": 4, "number": 3, "deleted statement": 2, "early return": 3, "type": 2}
_PAIRS, _COMMITTED = 0.15, 0.2


def seeded(files, is_in_body, seed):
    """Yields different mutants for as long as there are edits. Some will not compile."""
    chance = random.Random(seed)
    edits = _candidates(files, is_in_body)

    def draw():
        kinds = [kind for kind in sorted(edits) if edits[kind]]
        (kind,) = chance.choices(kinds, [_WEIGHTS.get(kind, 1) for kind in kinds])
        return kind, edits[kind].pop(chance.randrange(len(edits[kind])))

    while sum(map(len, edits.values())) > 1:
        kind, edit = draw()
        mutant = Mutant(kind, (edit,))
        if chance.random() < _PAIRS:
            _, other = draw()
            if other.file != edit.file or not {*other.lines} & {*edit.lines}:
                mutant = Mutant("two edits", (edit, other))
        yield replace(mutant, is_committed=chance.random() < _COMMITTED)
