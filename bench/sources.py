"""The sources and flags of the C and C++ programs."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path

from process import run

PROGRAMS = Path(__file__).resolve().parent / "programs"


@dataclass(frozen=True)
class CProgram:
    sources: list[Path]
    """The job and its library code, without the harness."""
    flags: tuple[str, ...] = ()
    clang_flags: tuple[str, ...] = ()


@functools.cache
def crates() -> dict[str, Path]:
    """Where cargo has unpacked each dependency."""
    manifest = PROGRAMS / "Cargo.toml"
    command = ["cargo", "metadata", "--locked", "--format-version=1", f"--manifest-path={manifest}"]
    packages = json.loads(run(command).output)["packages"]
    return {package["name"]: Path(package["manifest_path"]).parent for package in packages}


def own(*names: str) -> list[Path]:
    """The benchmark's own source files of these names."""
    return [PROGRAMS / "c" / name for name in names]


def _sqlite() -> CProgram:
    source = crates()["libsqlite3-sys"] / "sqlite3"
    settings = (
        # Threads with a connection each then share no lock.
        *("THREADSAFE=2", "DEFAULT_MEMSTATUS=0", "DISABLE_PAGECACHE_OVERFLOW_STATS"),
        # The job uses none of these, and the benchmark compiles SQLite many times.
        *(f"OMIT_{part}" for part in ("JSON", "WAL", "LOAD_EXTENSION", "DEPRECATED")),
        *(f"OMIT_{part}" for part in ("SHARED_CACHE", "INTEGRITY_CHECK", "DATETIME_FUNCS")),
    )
    flags = (f"-I{source}", *(f"-DSQLITE_{setting}" for setting in settings))
    return CProgram([source / "sqlite3.c", *own("sqlite_job.c")], flags)


def _lua() -> CProgram:
    (source,) = crates()["lua-src"].glob("lua-5.4.*")
    # Left alone, the hash seed, the sort's pivot and the string cache's slot vary between runs.
    pinned = ("-Dluai_makeseed(L)=1", "-Dl_randomizePivot()=1", "-DSTRCACHE_N=1", "-DSTRCACHE_M=2")
    flags = (f"-I{source}", "-DLUA_USE_POSIX", *pinned)
    return CProgram([*sorted(source.glob("*.c")), *own("lua_job.c")], flags)


def _zstd() -> CProgram:
    source = crates()["zstd-sys"] / "zstd" / "lib"
    parts = ("common", "compress", "decompress")
    files = [file for part in parts for file in sorted((source / part).glob("*.c"))]
    unused = ("LAZY", "LAZY2", "BTLAZY2", "BTOPT", "BTULTRA")
    flags = (
        *(f"-I{source}", "-DZSTD_DISABLE_ASM", "-DDYNAMIC_BMI2=0"),
        *(f"-DZSTD_EXCLUDE_{strategy}_BLOCK_COMPRESSOR" for strategy in unused),
    )
    return CProgram([*files, *own("zstd_job.c")], flags)


def _cxx() -> CProgram:
    return CProgram(own("cxx_job.cpp"), ("-DNDEBUG",), ("-mllvm", "-system-headers-coverage"))


def _calls() -> CProgram:
    parts = ("values", "expressions", "shapes", "job")
    return CProgram(own(*(f"calls_{part}.cpp" for part in parts)))


def _loops() -> CProgram:
    # Otherwise, where a loop of a few instructions happens to land can decide its speed.
    return CProgram(own("loops.c", "loops_job.c"), ("-falign-loops=64",))


def c_program(name: str) -> CProgram:
    return {
        "sqlite": _sqlite,
        "lua": _lua,
        "zstd": _zstd,
        "cxx": _cxx,
        "calls": _calls,
        "loops": _loops,
    }[name]()
