"""What is measured: each workload's program, how it is built, and how it is run."""

from dataclasses import dataclass
from enum import Enum, auto

from variants import VARIANTS


class Placement(Enum):
    """Where a program's job and library code are. The harness is always in the executable."""

    EXECUTABLE = auto()
    LINKED_LIBRARY = auto()
    DLOPENED_LIBRARY = auto()


@dataclass(frozen=True)
class Recipe:
    """How a program is built, whatever the variant."""

    suffix: str = ""
    optimised: bool = True
    thinlto: bool = False
    placement: Placement = Placement.EXECUTABLE
    extra_sources: tuple[str, ...] = ()


RELEASE_BUILD = Recipe()
_THINLTO = Recipe("-thinlto", thinlto=True)
_O0 = Recipe("-O0", optimised=False)
_DEV = Recipe("-dev", optimised=False)
_LINKED = Recipe("-linked", placement=Placement.LINKED_LIBRARY)
_DLOPEN = Recipe("-dlopen", placement=Placement.DLOPENED_LIBRARY)
_DLOPEN_TLS = Recipe(
    "-dlopen-tls", placement=Placement.DLOPENED_LIBRARY, extra_sources=("large_tls.c",)
)


@dataclass(frozen=True)
class Workload:
    program: str
    recipe: Recipe
    rounds: int
    """Of one timed run, over all of its threads."""
    variants: tuple[str, ...]
    loop: str = ""
    """The argument that picks one of the program's loops."""

    @property
    def name(self) -> str:
        return (self.loop or self.program) + self.recipe.suffix

    @property
    def binary(self) -> str:
        """The name of what is built. The four loops share one."""
        return self.program + self.recipe.suffix

    def arguments(self, threads: int, rounds: int) -> list[str]:
        return [str(threads), str(rounds), *([self.loop] if self.loop else [])]


C_LIBRARIES = ("sqlite", "lua", "zstd")
REAL = (*C_LIBRARIES, "cxx", "rust")
"""The programs that the means in the targets cover."""
OPTIMISED = (*REAL, "calls")
LOOPS = ("saxpy", "matmul", "histogram", "bytescan")

_ALL = tuple(name for name in VARIANTS if name != "builtin-lines")
_COVERAGE = tuple(name for name in _ALL if not VARIANTS[name].pgo)
_CLANG = tuple(name for name in _COVERAGE if not VARIANTS[name].gcc)
_RUST_DEV = ("none", "builtin", "atomic", "threads", "share", "precise", "builtin-lines")
_RUST = (*_RUST_DEV, "default")
_DEBUG = ("none", "builtin", "continuous", "atomic", "default", "threads", "share", "precise")
_LIBRARY = ("none", "builtin", "default", "threads", "share")

WORKLOADS = {
    workload.name: workload
    for workload in (
        # Four more builds of SQLite, for IR PGO, would make a full run too long.
        Workload("sqlite", RELEASE_BUILD, 8, _COVERAGE),
        Workload("lua", RELEASE_BUILD, 8, _ALL),
        Workload("zstd", RELEASE_BUILD, 8, _ALL),
        Workload("cxx", RELEASE_BUILD, 8, _ALL),
        Workload("rust", RELEASE_BUILD, 8, _RUST),
        Workload("calls", RELEASE_BUILD, 8, _COVERAGE),
        *(Workload("loops", RELEASE_BUILD, 6, _COVERAGE, loop) for loop in LOOPS),
        *(Workload("loops", _THINLTO, 6, _CLANG, loop) for loop in LOOPS),
        Workload("sqlite", _O0, 6, _DEBUG),
        Workload("lua", _O0, 5, _DEBUG),
        Workload("zstd", _O0, 1, ("none", "builtin", "atomic", "precise")),
        Workload("cxx", _O0, 1, _DEBUG),
        Workload("calls", _O0, 5, _DEBUG),
        Workload("rust", _DEV, 1, _RUST_DEV),
        Workload("lua", _LINKED, 8, _LIBRARY),
        Workload("lua", _DLOPEN, 8, _LIBRARY),
        Workload("calls", _LINKED, 8, _LIBRARY),
        Workload("calls", _DLOPEN, 8, _LIBRARY),
        Workload("calls", _DLOPEN_TLS, 8, _LIBRARY),
    )
}


def _built_by(*recipes: Recipe) -> tuple[str, ...]:
    return tuple(name for name, workload in WORKLOADS.items() if workload.recipe in recipes)


PGO_WORKLOADS = tuple(name for name, workload in WORKLOADS.items() if "pgo" in workload.variants)
THINLTO_LOOPS = _built_by(_THINLTO)
AT_O0 = tuple(name for name in _built_by(_O0) if WORKLOADS[name].variants == _DEBUG)
DEBUG = _built_by(_O0, _DEV)
REAL_DEBUG = tuple(name for name in DEBUG if WORKLOADS[name].program in REAL)
PRECISE_WORKLOADS = tuple(name for name, it in WORKLOADS.items() if "precise" in it.variants)
LINKED = _built_by(_LINKED)
DLOPENED = _built_by(_DLOPEN)
LIBRARIES = _built_by(_LINKED, _DLOPEN, _DLOPEN_TLS)

GROUPS = {
    "c": C_LIBRARIES,
    "real": REAL,
    "loops": LOOPS,
    "thinlto": THINLTO_LOOPS,
    "debug": DEBUG,
    # A library is judged against the same code in an executable.
    "libraries": (*dict.fromkeys(WORKLOADS[name].program for name in LIBRARIES), *LIBRARIES),
}
