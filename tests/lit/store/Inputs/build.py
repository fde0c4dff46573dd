"""build.py PLUGIN RUNTIME BUILDS CLANG-ARGUMENT...

Compiles and links once for each of BUILDS, such as threads-O0,share-O2. The build's name replaces
BUILD in the arguments. The instrumentation is clang's own, unless -fprofile-generate is among them.
"""

import os
import subprocess
import sys
from pathlib import Path

plugin, runtime, builds, *arguments = sys.argv[1:]
headers = Path(__file__).parents[2] / "threads" / "Inputs"
kind = [] if "-fprofile-generate" in arguments else ["-fprofile-instr-generate"]
for build in builds.split(","):
    option, level = build.split("-")
    command = ["clang", f"-{level}", "-pthread", f"-I{headers}", f"-fpass-plugin={plugin}", *kind]
    command += [*(word.replace("BUILD", build) for word in arguments), "-xnone", runtime]
    subprocess.run(command, env={**os.environ, "INSTRLOWER_OPTIONS": option}, check=True)
