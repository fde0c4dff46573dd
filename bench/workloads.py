"""The programs that are measured: their sources, their flags and their arguments."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path

from process import run
from variants import Variant

PROGRAMS = Path(__file__).resolve().parent / "programs"

C_LIBRARIES = ("sqlite", "lua", "zstd")
REAL = (*C_LIBRARIES, "cxx", "rust")
# Four more builds of SQLite would make a full run too long.
PGO_WORKLOADS = ("lua", "zstd", "cxx")
LOOPS = ("saxpy", "matmul", "histogram", "bytescan")
THINLTO_LOOPS = tuple(f"{loop}-thinlto" for loop in LOOPS)
WORKLOADS = (*REAL, *LOOPS, *THINLTO_LOOPS)
GROUPS = {"c": C_LIBRARIES, "real": REAL, "loops": LOOPS, "thinlto": THINLTO_LOOPS}


@dataclass(frozen=True)
class CProgram:
    sources: list[Path]
    flags: tuple[str, ...] = ()
    clang_flags: tuple[str, ...] = ()


def program_of(workload: str) -> str:
    """The four loops share one program."""
    if workload in REAL:
        return workload
    return "loops" if workload in LOOPS else "loops-thinlto"


def arguments(workload: str, threads: int, rounds: int) -> list[str]:
    loop = [] if workload in REAL else [workload.removesuffix("-thinlto")]
    return [str(threads), str(rounds), *loop]


def supports(program: str, variant: Variant) -> bool:
    if variant.pgo:
        return program in PGO_WORKLOADS
    if program == "rust":
        return not variant.gcc and variant.name not in ("continuous", "eager")
    return not (variant.gcc and program == "loops-thinlto")


@functools.cache
def crates() -> dict[str, Path]:
    """Where cargo has unpacked each dependency."""
    manifest = PROGRAMS / "Cargo.toml"
    command = ["cargo", "metadata", "--locked", "--format-version=1", f"--manifest-path={manifest}"]
    packages = json.loads(run(command).output)["packages"]
    return {package["name"]: Path(package["manifest_path"]).parent for package in packages}


def _own(*names: str) -> list[Path]:
    return [PROGRAMS / "c" / name for name in (*names, "harness.c")]


def _sqlite() -> CProgram:
    source = crates()["libsqlite3-sys"] / "sqlite3"
    settings = (
        # Threads with a connection each then share no lock.
        *("THREADSAFE=2", "DEFAULT_MEMSTATUS=0", "DISABLE_PAGECACHE_OVERFLOW_STATS"),
        # The job uses none of these, and the benchmark compiles SQLite ten times.
        *(f"OMIT_{part}" for part in ("JSON", "WAL", "LOAD_EXTENSION", "DEPRECATED")),
        *(f"OMIT_{part}" for part in ("SHARED_CACHE", "INTEGRITY_CHECK", "DATETIME_FUNCS")),
    )
    flags = (f"-I{source}", *(f"-DSQLITE_{setting}" for setting in settings))
    return CProgram([source / "sqlite3.c", *_own("sqlite_job.c")], flags)


def _lua() -> CProgram:
    (source,) = crates()["lua-src"].glob("lua-5.4.*")
    # Left alone, the hash seed, the sort's pivot and the string cache's slot vary between runs.
    pinned = ("-Dluai_makeseed(L)=1", "-Dl_randomizePivot()=1", "-DSTRCACHE_N=1", "-DSTRCACHE_M=2")
    flags = (f"-I{source}", "-DLUA_USE_POSIX", *pinned)
    return CProgram([*sorted(source.glob("*.c")), *_own("lua_job.c")], flags)


def _zstd() -> CProgram:
    source = crates()["zstd-sys"] / "zstd" / "lib"
    parts = ("common", "compress", "decompress")
    files = [file for part in parts for file in sorted((source / part).glob("*.c"))]
    unused = ("LAZY", "LAZY2", "BTLAZY2", "BTOPT", "BTULTRA")
    flags = (
        *(f"-I{source}", "-DZSTD_DISABLE_ASM", "-DDYNAMIC_BMI2=0"),
        *(f"-DZSTD_EXCLUDE_{strategy}_BLOCK_COMPRESSOR" for strategy in unused),
    )
    return CProgram([*files, *_own("zstd_job.c")], flags)


def _cxx() -> CProgram:
    return CProgram(_own("cxx_job.cpp"), ("-DNDEBUG",), ("-mllvm", "-system-headers-coverage"))


def _loops(*clang_flags: str) -> CProgram:
    # Otherwise, where a loop of a few instructions happens to land can decide its speed.
    return CProgram(_own("loops.c", "loops_job.c"), ("-falign-loops=64",), clang_flags)


def c_program(name: str) -> CProgram:
    if name == "loops-thinlto":
        return _loops("-flto=thin")
    return {"sqlite": _sqlite, "lua": _lua, "zstd": _zstd, "cxx": _cxx, "loops": _loops}[name]()
