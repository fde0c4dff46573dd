"""The installed completions, in the shells themselves."""

import shutil

import pytest

from support import run

# zsh completes only in a terminal, so the script gets stand-ins that print the choices.
ZSH = """
    fpath=("$1/zsh/site-functions" $fpath); autoload -U compinit; compinit -u -D
    [[ $_comps[instrlower] == _instrlower ]] || exit
    _arguments() { :; }; _describe() { print -l ${${(P)@[-1]}%%:*}; }
    _instrlower; _instrlower_commands
"""
BASH = """
    source "$1/bash-completion/completions/instrlower"
    COMP_WORDS=(instrlower ""); COMP_CWORD=1; _instrlower instrlower "" instrlower
    printf '%s\\n' "${COMPREPLY[@]}"
"""
FISH = """
    source $argv[2]/fish/vendor_completions.d/instrlower.fish
    complete --do-complete 'instrlower ' | cut -f1
"""


@pytest.mark.parametrize(
    ("shell", "script"), [("bash", BASH), ("zsh", ZSH), ("fish", FISH)], ids=["bash", "zsh", "fish"]
)
def test_commands_are_offered_unless_hidden(prefix, tmp_path, shell, script):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    env = {"HOME": tmp_path}
    offered = run(shell, "-c", script, shell, prefix / "share", cwd=tmp_path, env=env).split()
    listing = run(prefix / "bin/instrlower", "--help").split("Commands:\n")[1].split("\n\n")[0]
    commands = {line.split()[0] for line in listing.splitlines() if line[2] != " "}
    assert {"cov", "c++"} < commands
    assert {word for word in offered if not word.startswith("-")} == commands
