"""Compiles a program as a variant, and checks which lowering did the work."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cache import Cache, Step
from process import BenchmarkError, run
from sources import PROGRAMS, CProgram, c_program, own
from variants import VARIANTS, Variant
from workloads import RELEASE_BUILD, Placement, Recipe, Workload

RELEASE = 22

_LIBRARY = "libjob.so"
"""The name that programs/c/loader.c opens."""


@functools.cache
def _llvm_config(flag: str) -> str:
    return run([f"llvm-config-{RELEASE}", flag]).output.strip()


def llvm_tool(name: str) -> Path:
    return Path(_llvm_config("--bindir")) / name


@dataclass(frozen=True)
class Build:
    executable: Path
    libraries: tuple[Path, ...]
    compile_seconds: float
    compile_peak_bytes: int


def _built(executable: Path, libraries: tuple[Path, ...], steps: list[Step]) -> Build:
    seconds = sum(step.cpu_seconds for step in steps)
    return Build(executable, libraries, seconds, max(step.peak_bytes for step in steps))


def _functions(file: Path) -> dict[tuple[str, int], str]:
    """The address of each function that `file` defines, by its name and size."""
    symbols = run([llvm_tool("llvm-nm"), "--print-size", "--defined-only", file]).output
    found = re.findall(r"^(\w+) (\w+) [tTW] (\S+)$", symbols, re.MULTILINE)
    return {(name, int(size, 16)): address for address, size, name in found}


def _compiler(variant: Variant, cxx: bool) -> str | Path:
    if variant.gcc:
        return "g++" if cxx else "gcc"
    return llvm_tool("clang++" if cxx else "clang")


def _optimisation(recipe: Recipe) -> list[str]:
    """For the C compiler, when it compiles and when it links."""
    return ["-O2" if recipe.optimised else "-O0", *(["-flto=thin"] if recipe.thinlto else [])]


def check_lowering(variant: Variant, objects: list[Path]) -> None:
    """Only the plugin calls our runtime, or adds a bias unasked by -fprofile-continuous."""
    symbols = run([llvm_tool("llvm-nm"), *objects]).output
    mark = "U __instrlower_claim_slab" if variant.needs_runtime else "__llvm_profile_counter_bias"
    expected = variant.options is not None or "-fprofile-continuous" in variant.flags
    if (mark in symbols) != expected:
        state = "lacks" if expected else "has"
        raise BenchmarkError(f"the wrong lowering ran: {objects[0]} {state} '{mark}'")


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

    def build(self, workload: Workload, variant: Variant) -> Build:
        if workload.program == "rust":
            return self._build_rust(workload.recipe, variant)
        return self.build_c(c_program(workload.program), variant, workload.recipe)

    def build_driven(self, unit: Path, variant: Variant) -> Build:
        """A generated unit, under programs/c/driver.c."""
        (source,) = own("driver.c")
        driver = self.compile(source, CProgram([]), VARIANTS["none"]).directory / "unit.o"
        # Relocating the driver's table of functions would add the same time to every variant.
        flags: list[str | Path] = [driver, "-no-pie"]
        executable, steps = self._image("program", CProgram([unit]), RELEASE_BUILD, variant, flags)
        return _built(executable, (), steps)

    def build_tool(self, source: str) -> Path:
        """An uninstrumented program of one file."""
        return self._image("tool", CProgram(own(source)), RELEASE_BUILD, VARIANTS["none"])[0]

    def text_bytes(self, executable: Path, variant: Variant) -> int:
        """The size of `.text`, less those functions of our runtime that the linker kept."""
        sections = run([llvm_tool("llvm-size"), "-A", executable]).output
        text = sum(map(int, re.findall(r"^\.text\s+(\d+)", sections, re.MULTILINE)))
        if not variant.needs_runtime:
            return text
        runtime = _functions(self._artifact(self._runtime))
        # By address, since a function may have several names.
        kept = {
            at: size
            for (name, size), at in _functions(executable).items()
            if (name, size) in runtime
        }
        return text - sum(kept.values())

    def compile(
        self,
        source: Path,
        program: CProgram,
        variant: Variant,
        recipe: Recipe = RELEASE_BUILD,
        cpu_limit: int | None = None,
    ) -> Step:
        cxx = source.suffix == ".cpp"
        flags = [*_optimisation(recipe), *(["-std=c++17"] if cxx else [])]
        flags += [*program.flags, *variant.flags]
        if not variant.gcc:
            flags += program.clang_flags
        if variant.options is not None:
            flags.append(f"-fpass-plugin={self._artifact(self._plugin)}")
        if variant.options:
            flags += ["-mllvm", f"-instrlower={variant.options}"]
        return self._cache.step(
            lambda out: [_compiler(variant, cxx), *flags, "-c", source, "-o", out / "unit.o"],
            [source, *sorted(source.parent.glob("*.h"))],
            cpu_limit=cpu_limit,
        )

    def _image(
        self,
        name: str,
        program: CProgram,
        recipe: Recipe,
        variant: Variant,
        link_flags: Sequence[str | Path] = (),
    ) -> tuple[Path, list[Step]]:
        """An executable or shared library with its own runtime, and the steps that compiled it."""
        steps = [self.compile(source, program, variant, recipe) for source in program.sources]
        objects = [step.directory / "unit.o" for step in steps]
        check_lowering(variant, objects)

        cxx = any(source.suffix == ".cpp" for source in program.sources)
        command = [_compiler(variant, cxx), *_optimisation(recipe), *variant.flags, *objects]
        command += [*link_flags, "-pthread", "-lm"]
        if recipe.thinlto:
            command.append("-fuse-ld=lld")
        if variant.needs_runtime:
            command.append(self._artifact(self._runtime))
        link = self._cache.step(lambda out: [*command, "-o", out / name])
        return link.directory / name, steps

    def build_c(self, program: CProgram, variant: Variant, recipe: Recipe = RELEASE_BUILD) -> Build:
        job, harness = [*program.sources, *own(*recipe.extra_sources)], own("harness.c")
        if recipe.placement is Placement.EXECUTABLE:
            whole = replace(program, sources=[*job, *harness])
            executable, steps = self._image("program", whole, recipe, variant)
            return _built(executable, (), steps)

        # Nothing here depends on how the library is loaded, so the cache makes it once.
        code = replace(program, sources=job, flags=(*program.flags, "-fPIC"))
        shared = ["-shared", f"-Wl,-soname={_LIBRARY}"]
        library, steps = self._image(_LIBRARY, code, recipe, variant, shared)

        # DT_RUNPATH, unlike DT_RPATH, lets LD_LIBRARY_PATH name a copy of the library.
        flags: list[str | Path] = [f"-Wl,--enable-new-dtags,-rpath={library.parent}"]
        if recipe.placement is Placement.LINKED_LIBRARY:
            flags.append(library)
        else:
            harness += own("loader.c")
            # -rdynamic would also export the profile runtime's variables to the library.
            flags += [f"-Wl,--export-dynamic-symbol={name}" for name in ("arena_*", "fail")]
            flags.append("-ldl")
        host = replace(program, sources=harness)
        executable, host_steps = self._image("program", host, recipe, variant, flags)
        return _built(executable, (library,), [*steps, *host_steps])

    def _plain_builtin_plugin(self) -> Path:
        source = PROGRAMS / "rust" / "plain_builtin.cpp"
        flags = [*_llvm_config("--cxxflags").split(), "-fno-rtti", "-shared", "-fPIC"]
        step = self._cache.step(
            lambda out: [llvm_tool("clang++"), *flags, source, "-o", out / "plugin.so"], [source]
        )
        return step.directory / "plugin.so"

    def _build_rust(self, recipe: Recipe, variant: Variant) -> Build:
        rustc = run(["rustc", "-vV"]).output
        if f"LLVM version: {RELEASE}." not in rustc:
            raise BenchmarkError(f"the Rust workload needs a rustc that is built on LLVM {RELEASE}")
        flags = ["-Cinstrument-coverage"] if variant.writes_profile else []
        if variant.name.startswith("builtin"):
            flags.append(f"-Zllvm-plugins={self._plain_builtin_plugin()}")
        if variant.options is not None:
            flags.append(f"-Zllvm-plugins={self._artifact(self._plugin)}")
        if variant.needs_runtime:
            flags.append(f"-Clink-arg={self._artifact(self._runtime)}")
        if variant.lines:
            flags += ["-Zinline-mir=no", "-Ccollapse-macro-debuginfo=yes"]
            # The dev profile has more than that already.
            flags += ["-Cdebuginfo=line-tables-only"] * recipe.optimised
        env = {
            "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(flags),
            "INSTRLOWER_OPTIONS": variant.options or "",
            "RUSTC_BOOTSTRAP": "1",
        }
        # Naming the target keeps the flags away from build scripts.
        (host,) = re.findall(r"host: (\S+)", rustc)
        profile, directory = ("release", "release") if recipe.optimised else ("dev", "debug")
        cargo = [
            "cargo",
            "build",
            f"--profile={profile}",
            "--locked",
            "--jobs=1",
            f"--target={host}",
        ]
        step = self._cache.step(
            lambda out: [*cargo, "--manifest-path", PROGRAMS / "Cargo.toml", "--target-dir", out],
            [PROGRAMS / "Cargo.lock", PROGRAMS / "rust" / "src" / "main.rs"],
            env,
        )
        products = step.directory / host / directory
        check_lowering(variant, sorted(products.glob("deps/*.rlib")))
        return _built(products / "orders", (), [step])
