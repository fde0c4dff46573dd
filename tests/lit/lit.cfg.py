"""The lit suite. `scripts/test` runs it, and passes these parameters:

-Dllvm_config=  the llvm-config of the release under test
-Dplugin=       libinstrlower.so, built for that release
-Dwriter=       instrlower-profdata
-Druntime=      libinstrlower_rt.a
-Doutput=       a directory for what the tests write

To test another architecture, it runs lit where qemu starts that architecture's programs, and adds:

-Demulated=     the architecture, for which `clang` and `rustc` then compile
-Dresource_dir= a resource directory for clang, with that architecture's profile runtime

In a test, `opt` and `clang` are the release's own tools, and so the reference. `%opt` and `%clang`
load the plugin. Inputs/compare.py explains `%compare`, and Inputs/random_programs.py `%random`.
"""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

config = globals()["config"]
lit_config = globals()["lit_config"]
params = lit_config.params


def output(*command):
    return subprocess.check_output(command, text=True).strip()


release = int(output(params["llvm_config"], "--version").split(".")[0])
bindir = output(params["llvm_config"], "--bindir")
emulated = params.get("emulated")
arch = emulated or platform.machine()

config.name = f"instrlower-llvm{release}"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".ll", ".c", ".cpp", ".rs", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = params["output"]

# Tests name the release's tools plainly: opt, clang, llvm-profdata, FileCheck, not.
tools = [bindir, os.path.join(os.path.dirname(bindir), "libexec", "llvm")]
config.environment["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])
for name in os.environ:
    if name in ("HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN") or name.startswith(
        "QEMU_"
    ):
        config.environment[name] = os.environ[name]
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
# Every directory's scripts can import those of Inputs. Inputs/stores.py runs the writer.
config.environment["PYTHONPATH"] = os.path.join(config.test_source_root, "Inputs")
config.environment["WRITER"] = os.path.abspath(params["writer"])
config.environment["RELEASE"] = str(release)

if emulated:
    # Wrappers on PATH, unlike substitutions, also reach the tests' scripts.
    wrappers = Path(config.test_exec_root, "wrappers")
    wrappers.mkdir(parents=True, exist_ok=True)
    flags = {"clang": f"-resource-dir={params['resource_dir']}", "rustc": "-Clinker=clang"}
    for tool, flag in flags.items():
        real = shutil.which(tool, path=config.environment["PATH"])
        command = shlex.join([real, f"--target={arch}-unknown-linux-gnu", flag])
        (wrappers / tool).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (wrappers / tool).chmod(0o755)
    config.environment["PATH"] = os.pathsep.join([str(wrappers), config.environment["PATH"]])

# The tool directory of every other supported release that is installed.
others = (shutil.which(f"llvm-config-{n}") for n in range(16, 23) if n != release)
other_releases = [output(other, "--bindir") for other in others if other]

verify = "-fverify-intermediate-code" if release >= 18 else ""
comparison = " ".join(f"--ours={flag}" for flag in ["-fpass-plugin=%plugin", *verify.split()])
config.substitutions += [
    (r"%opt\b", "opt -load-pass-plugin=%plugin -S"),
    (r"%clang\b", f"clang -fpass-plugin=%plugin {verify}"),
    (r"%compare\b", f"%python %inputs/compare.py --work=%t.compared {comparison}"),
    (r"%random\b", f"%python %inputs/random_programs.py --work=%t.compared {comparison}"),
    (r"%one_error\b", "FileCheck --implicit-check-not=error: --implicit-check-not='Stack dump'"),
    (r"%inputs\b", shlex.quote(os.path.join(config.test_source_root, "Inputs"))),
    (r"%other_releases\b", shlex.join(other_releases)),
]
for name in ("plugin", "writer", "runtime"):
    config.substitutions.append((f"%{name}", shlex.quote(os.path.abspath(params[name]))))
front_end = os.path.join(os.path.dirname(os.path.abspath(params["writer"])), "instrlower")
config.environment["FRONT_END"] = front_end
config.substitutions.append(("%front_end", shlex.quote(front_end)))
config.substitutions.append(("%python", shlex.quote(sys.executable)))
config.substitutions.append(("%release", str(release)))

# `REQUIRES: llvm19-or-later`, `UNSUPPORTED: llvm18`.
config.available_features.add(f"llvm{release}")
config.available_features.update(f"llvm{n}-or-later" for n in range(16, release + 1))


def has_library(name, *flags):
    """Whether clang has this part of compiler-rt, under either of its two ways to name it."""
    builtins = output(f"{bindir}/clang", *flags, "--rtlib=compiler-rt", "-print-libgcc-file-name")
    directory, file = os.path.split(builtins)
    return os.path.exists(os.path.join(directory, file.replace("builtins", name)))


def rustc_release():
    found = shutil.which("rustc") and re.search(r"LLVM version: (\d+)", output("rustc", "-vV"))
    return found and int(found[1])


# Where one of these is missing, tests are skipped. CI installs them all, so there it is an error.
installed = {"other-releases": other_releases, "any-rustc": rustc_release()}
if arch == "x86_64":
    installed["i386"] = has_library("profile", "-m32")
for name, is_there in installed.items():
    if os.environ.get("CI") and not is_there:
        lit_config.error(f"CI is set, but the tools for '{name}' are missing")

features = {
    **installed,
    arch.replace("_", "-"): True,
    "qemu": emulated,
    "qemu-large-pages": emulated and int(os.environ["QEMU_PAGESIZE"]) > os.sysconf("SC_PAGESIZE"),
    # Whether rustc is built on the release under test, or on another.
    "rustc": rustc_release() == release,
    "other-rustc": rustc_release() not in (None, release),
}
config.available_features.update(name for name, holds in features.items() if holds)
if platform.system() == "Linux" and arch in ("x86_64", "aarch64"):
    config.available_features.add("runtime")
