"""refuses.py TEST COMMAND...

TEST has paragraphs of the form below. For each, COMMAND gets a module with that body on its
standard input, and must fail with that message as its one error.

    ERROR: the message
    IR: a call, written from after `llvm.instrprof.`, or a global
"""

import re
import subprocess
import sys
from pathlib import Path

MODULE = """\
source_filename = "bad.ll"
target triple = "x86_64-unknown-linux-gnu"
@name = private constant [4 x i8] c"name"
@other = private constant [5 x i8] c"other"
{globals}
define void @f(ptr %pointer, i64 %i64, i32 %i32) {{
{body}
ret void
}}
"""


def module(lines):
    variables = [line for line in lines if line.startswith("@")]
    body = [f"call void @llvm.instrprof.{line}" for line in lines if line not in variables]
    declarations = {}
    for name, arguments in (re.match(r"(\S+?)\((.*)\)", call[10:]).groups() for call in body):
        types = re.findall(r"(?:^|, )(\w+)", re.sub(r"\(.*\)", "", arguments))
        declarations[name] = f"declare void {name}({', '.join(types)})\n"
    text = MODULE.format(globals="\n".join(variables), body="\n".join(body))
    return text + "".join(declarations.values())


def main():
    test, *command = sys.argv[1:]
    cases = re.findall(r"^ERROR: (.*)\n((?:IR: .*\n)+)", Path(test).read_text(), re.MULTILINE)
    assert cases, "no cases"
    for message, lines in cases:
        text = module(re.findall(r"IR: (.*)", lines))
        ran = subprocess.run(command, input=text, capture_output=True, text=True)
        errors = re.findall(r"error: .*", ran.stderr)
        is_clear = len(errors) == 1 and "instrlower: bad.ll: " in errors[0] and message in errors[0]
        if ran.returncode != 1 or not is_clear:
            sys.exit(f"{text}\nwanted: {message}\ngot status {ran.returncode}: {ran.stderr}")


if __name__ == "__main__":
    main()
