"""The lit suite. `scripts/test` runs it, and passes these parameters:

-Dllvm_config=  the llvm-config of the release under test
-Dplugin=       libinstrlower.so, built for that release
-Dwriter=       instrlower-profdata
-Druntime=      libinstrlower_rt.a
-Doutput=       a directory for what the tests write
"""

import os
import shlex
import subprocess
import sys

import lit.formats

config = globals()["config"]
params = globals()["lit_config"].params


def llvm_config(flag):
    return subprocess.check_output([params["llvm_config"], flag], text=True).strip()


release = int(llvm_config("--version").split(".")[0])
bindir = llvm_config("--bindir")

config.name = f"instrlower-llvm{release}"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".ll", ".c", ".cpp", ".rs", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = params["output"]

# Tests name the release's tools plainly: opt, clang, llvm-profdata, FileCheck, not.
tools = [bindir, os.path.join(os.path.dirname(bindir), "libexec", "llvm")]
config.environment["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])
for name in ("HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

for name in ("plugin", "writer", "runtime"):
    config.substitutions.append((f"%{name}", shlex.quote(os.path.abspath(params[name]))))
config.substitutions.append(("%python", shlex.quote(sys.executable)))
config.substitutions.append(("%release", str(release)))

# `REQUIRES: llvm19-or-later`, `UNSUPPORTED: llvm18`.
config.available_features.add(f"llvm{release}")
config.available_features.update(f"llvm{n}-or-later" for n in range(16, release + 1))
