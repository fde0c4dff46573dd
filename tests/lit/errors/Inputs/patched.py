"""patched.py plugin FAULT PLUGIN COPY | patched.py host DIRECTORY COMMAND...

Stages faults that no input can cause, by changing a name inside a copy of a binary.

`plugin` copies the plugin with one of FAULTS. `host` runs a command as a vendor's compiler, whose
lowering has another class name. It keeps its copies in DIRECTORY for as long as the command runs.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FAULTS = {
    # The plugin asks for an attribute that does not exist, which fails an assertion.
    "panic": (b"nocallback", b"no_such_it"),
    # The plugin looks for the wrong kind of IR unit in callbacks, and so hears of no module pass.
    "deaf": (b"6TypeIdIPKNS_6ModuleEE2IdE\0", b"6TypeIdIPKNS_4LoopEE2IdE\0\0\0"),
}

# LLVM takes a pass's name from the compiler's description of a function template.
# Clang writes the namespace there, and GCC does not.
RENAMED_PASS = (rb"(DesiredTypeName = (?:llvm::)?)InstrProfiling", rb"\1VendorCounting")


def patch(source, copy, pattern, new):
    """Tells whether the source had anything to replace. Only then is there a copy."""
    contents, found = re.subn(pattern, new, Path(source).read_bytes())
    if found:
        Path(copy).write_bytes(contents)
        Path(copy).chmod(0o755)
    return found > 0


def run_as_vendor(directory, tool, *arguments):
    tool = shutil.which(tool)
    needed = subprocess.check_output(["ldd", tool], text=True)
    libraries = re.findall(r"=> (\S*/lib(?:LLVM|clang)\S*)", needed)
    os.makedirs(directory, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory) as work:
        copies = {path: os.path.join(work, os.path.basename(path)) for path in [tool, *libraries]}
        copies = {path: copy for path, copy in copies.items() if patch(path, copy, *RENAMED_PASS)}
        assert copies, "the host does not name its lowering"
        program = copies.pop(tool, tool)
        environment = {**os.environ, "LD_PRELOAD": " ".join(copies.values())}
        return subprocess.run([program, *arguments], env=environment).returncode


if __name__ == "__main__":
    if sys.argv[1] == "host":
        sys.exit(run_as_vendor(*sys.argv[2:]))
    fault, plugin, copy = sys.argv[2:]
    assert patch(plugin, copy, *FAULTS[fault]), "the plugin lacks that name"
