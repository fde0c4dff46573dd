"""Runs the commands that a page of the manual shows.

Every `sh` block runs, from top to bottom, in one shell for the page. A comment on the line before a
block changes what is done with it:

    <!-- not run: REASON -->   nothing
    <!-- fails -->             it must exit with a status other than 0
    <!-- file: NAME -->        it is saved as NAME, whatever its language
    <!-- output -->            the last block that ran must have printed these lines, in this order;
                               `...` stands for any text, and spacing is ignored

`<!-- run: COMMAND -->` runs a command that readers need not see.
"""

import re
import shlex
import subprocess
import textwrap
from dataclasses import dataclass, field

_PART = re.compile(
    r"^ *<!-- run: (?P<hidden>[^\n]*) -->$"
    r"|^(?: *<!-- (?P<note>[^\n]*) -->\n+)? *```(?P<language>\w*)\n(?P<body>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Step:
    line: int
    script: str
    fails: bool = False
    prints: list[str] = field(default_factory=list)


def parse(page):
    steps, shown = [], None
    for part in _PART.finditer(page):
        line = page.count("\n", 0, part.start()) + 1
        note, body = part["note"] or "", textwrap.dedent(part["body"] or "")
        if part["hidden"]:
            steps.append(Step(line, part["hidden"]))
        elif note.startswith("file: "):
            name = shlex.quote(note.removeprefix("file: "))
            save = f'mkdir -p "$(dirname {name})"; printf %s {shlex.quote(body)} >{name}'
            steps.append(Step(line, save))
        elif note == "output":
            assert shown, f"line {line}: no command has run that could print this"
            shown.prints += filter(str.strip, body.splitlines())
        elif note.startswith("not run: "):
            shown = None
        elif note not in ("", "fails"):
            raise AssertionError(f"line {line}: unknown comment '{note}'")
        elif part["language"] == "sh":
            shown = Step(line, body, fails=note == "fails")
            steps.append(shown)
    return steps


def _check_output(step, output):
    printed = ("".join(line.split()) for line in output.splitlines())
    for wanted in step.prints:
        pattern = ".*".join(map(re.escape, "".join(wanted.split()).split("...")))
        if pattern != ".*":
            found = any(re.search(pattern, line) for line in printed)
            assert found, f"line {step.line} should print\n{wanted}\nbut printed\n{output}"


def execute(steps, directory, logs, env):
    script = ["set -e -o pipefail"]
    for step in steps:
        log = shlex.quote(str(logs / str(step.line)))
        if step.fails:
            script.append(f"set +e; (set -e\n{step.script}\n) &>{log}; (($?)) || exit 1; set -e")
        else:
            # -e overlooks a failure before `&&`, so look at the block's own status too.
            script.append(f"{{ {step.script}\n}} &>{log}; (($? == 0))")
    command = ["bash", "-c", "\n".join(script)]
    done = subprocess.run(command, cwd=directory, env=env, stdin=subprocess.DEVNULL, timeout=900)

    started = [step for step in steps if (logs / str(step.line)).exists()]
    assert started, "the shell could not parse the first block"
    for step in started:
        output = (logs / str(step.line)).read_text(errors="replace")
        if step is started[-1] and (done.returncode or step is not steps[-1]):
            verb = "should fail" if step.fails else "failed"
            raise AssertionError(f"line {step.line} {verb}:\n{step.script}\n{output}")
        _check_output(step, output)
