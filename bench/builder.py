"""Compiles a program as a variant, and checks which lowering did the work."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from cache import Cache, Step
from process import BenchmarkError, run
from variants import Variant
from workloads import PROGRAMS, CProgram, c_program

RELEASE = 22


@functools.cache
def _llvm_config(flag: str) -> str:
    return run([f"llvm-config-{RELEASE}", flag]).output.strip()


def llvm_tool(name: str) -> Path:
    return Path(_llvm_config("--bindir")) / name


@dataclass(frozen=True)
class Build:
    executable: Path
    compile_seconds: float
    compile_peak_bytes: int

    def text_bytes(self) -> int:
        sections = run([llvm_tool("llvm-size"), "-A", self.executable]).output
        return sum(map(int, re.findall(r"^\.text\s+(\d+)", sections, re.MULTILINE)))


def _compiler(variant: Variant, cxx: bool) -> str | Path:
    if variant.gcc:
        return "g++" if cxx else "gcc"
    return llvm_tool("clang++" if cxx else "clang")


def check_lowering(variant: Variant, objects: list[Path]) -> None:
    """Only the plugin gives an object a bias without being asked by -fprofile-continuous."""
    symbols = run([llvm_tool("llvm-nm"), *objects]).output
    bias = "__instrlower_counter_bias" if variant.needs_runtime else "__llvm_profile_counter_bias"
    expected = variant.options is not None or "-fprofile-continuous" in variant.flags
    if (bias in symbols) != expected:
        state = "lacks" if expected else "has"
        raise BenchmarkError(f"the wrong lowering ran: {objects[0]} {state} {bias}")


class Builder:
    def __init__(self, cache: Cache, plugin: Path, runtime: Path) -> None:
        self._cache = cache
        self._snapshots = {
            file: cache.snapshot(file) for file in (plugin, runtime) if file.is_file()
        }
        self._plugin = plugin
        self._runtime = runtime

    def _artifact(self, file: Path) -> Path:
        if file not in self._snapshots:
            raise BenchmarkError(f"{file} does not exist; scripts/build makes it")
        return self._snapshots[file]

    def build(self, program: str, variant: Variant) -> Build:
        if program == "rust":
            return self._build_rust(variant)
        return self._build_c(c_program(program), variant)

    def compile(self, source: Path, program: CProgram, variant: Variant) -> Step:
        cxx = source.suffix == ".cpp"
        flags = ["-O2", *(["-std=c++17"] if cxx else []), *program.flags, *variant.flags]
        if not variant.gcc:
            flags += program.clang_flags
        if variant.options is not None:
            flags.append(f"-fpass-plugin={self._artifact(self._plugin)}")
        if variant.options:
            flags += ["-mllvm", f"-instrlower={variant.options}"]
        return self._cache.step(
            lambda out: [_compiler(variant, cxx), *flags, "-c", source, "-o", out / "unit.o"],
            [source, *sorted(source.parent.glob("*.h"))],
        )

    def _build_c(self, program: CProgram, variant: Variant) -> Build:
        steps = [self.compile(source, program, variant) for source in program.sources]
        objects = [step.directory / "unit.o" for step in steps]
        check_lowering(variant, objects)

        cxx = any(source.suffix == ".cpp" for source in program.sources)
        command = [_compiler(variant, cxx), "-O2", *variant.flags, *objects, "-pthread", "-lm"]
        if "-flto=thin" in program.clang_flags:
            command += ["-fuse-ld=lld", *program.clang_flags]
        if variant.needs_runtime:
            command.append(self._artifact(self._runtime))
        link = self._cache.step(lambda out: [*command, "-o", out / "program"])
        return Build(
            link.directory / "program",
            sum(step.cpu_seconds for step in steps),
            max(step.peak_bytes for step in steps),
        )

    def _plain_builtin_plugin(self) -> Path:
        source = PROGRAMS / "rust" / "plain_builtin.cpp"
        flags = [*_llvm_config("--cxxflags").split(), "-fno-rtti", "-shared", "-fPIC"]
        step = self._cache.step(
            lambda out: [llvm_tool("clang++"), *flags, source, "-o", out / "plugin.so"], [source]
        )
        return step.directory / "plugin.so"

    def _build_rust(self, variant: Variant) -> Build:
        rustc = run(["rustc", "-vV"]).output
        if f"LLVM version: {RELEASE}." not in rustc:
            raise BenchmarkError(f"the Rust workload needs a rustc that is built on LLVM {RELEASE}")
        flags = ["-Cinstrument-coverage"] if variant.writes_profile else []
        if variant.name == "builtin":
            flags.append(f"-Zllvm-plugins={self._plain_builtin_plugin()}")
        if variant.options is not None:
            flags.append(f"-Zllvm-plugins={self._artifact(self._plugin)}")
        if variant.needs_runtime:
            flags.append(f"-Clink-arg={self._artifact(self._runtime)}")
        env = {
            "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(flags),
            "INSTRLOWER_OPTIONS": variant.options or "",
            "RUSTC_BOOTSTRAP": "1",
        }
        # Naming the target keeps the flags away from build scripts.
        (host,) = re.findall(r"host: (\S+)", rustc)
        cargo = ["cargo", "build", "--release", "--locked", "--jobs=1", f"--target={host}"]
        step = self._cache.step(
            lambda out: [*cargo, "--manifest-path", PROGRAMS / "Cargo.toml", "--target-dir", out],
            [PROGRAMS / "Cargo.lock", PROGRAMS / "rust" / "src" / "main.rs"],
            env,
        )
        products = step.directory / host / "release"
        check_lowering(variant, sorted(products.glob("deps/*.rlib")))
        return Build(products / "orders", step.cpu_seconds, step.peak_bytes)
