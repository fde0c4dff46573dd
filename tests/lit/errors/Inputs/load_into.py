"""load_into.py PLUGIN RELEASE DIRECTORY...

Each directory has the tools of another release. Each host among them must refuse the plugin with
one message that names both releases.
"""

import subprocess
import sys
from pathlib import Path

plugin, release, *directories = sys.argv[1:]
assert directories
for directory in map(Path, directories):
    host = subprocess.check_output([directory / "llvm-config", "--version"], text=True)[:2]
    commands = {
        "opt": [f"-load-pass-plugin={plugin}", "-passes=instrprof-lower", "-disable-output"],
        "clang": [f"-fpass-plugin={plugin}", "-xc", "-S", "-", "-o", "-"],
        "ld.lld": ["-mllvm", f"-load={plugin}", "-shared", "/dev/null"],
    }
    wanted = (
        f"error: instrlower: this plugin was built for LLVM {release}, but was loaded into LLVM "
        f"{host}; build it with `--no-default-features --features llvm{host}`\n"
    )
    for tool in filter(Path.exists, (directory / name for name in commands)):
        ran = subprocess.run([tool, *commands[tool.name]], input="", capture_output=True, text=True)
        if (ran.returncode, ran.stderr) != (1, wanted):
            sys.exit(f"{tool}: status {ran.returncode}\n{ran.stderr}")
