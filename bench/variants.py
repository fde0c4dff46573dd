"""The ways in which each program is built."""

from dataclasses import dataclass, replace

_COVERAGE = ("-fprofile-instr-generate", "-fcoverage-mapping")
_LINES = "-gline-tables-only"
_PGO = "-fprofile-generate"


@dataclass(frozen=True)
class Variant:
    name: str
    flags: tuple[str, ...] = ()
    """For the C compiler, when it compiles and when it links."""
    options: str | None = None
    """The plugin's options. None leaves the plugin out."""
    pattern: str = "run.profraw"
    """The profile's name, which decides whether counts go straight to the file."""
    gcc: bool = False
    exact_with_threads: bool = False
    exact: bool = True
    """LLVM's loop promotion loses counts across a longjmp, even with one thread."""
    store: bool = False
    """It runs with INSTRLOWER_STORE."""

    @property
    def pgo(self) -> bool:
        return _PGO in self.flags

    @property
    def oracle(self) -> str:
        """The variant whose counts this one must match with one thread."""
        return "pgo-exact" if self.pgo else "builtin-lines" if self.lines else "builtin"

    @property
    def lines(self) -> bool:
        """It is compiled with the flags that option `precise` needs."""
        return _LINES in self.flags

    @property
    def writes_profile(self) -> bool:
        return self.pgo or _COVERAGE[0] in self.flags

    @property
    def needs_runtime(self) -> bool:
        return self.options in ("threads", "share") or self.precise

    @property
    def precise(self) -> bool:
        return "precise" in (self.options or "")

    @property
    def baseline(self) -> str:
        return "gcc" if self.gcc else "none"


_CONTINUOUS = "run%c.profraw"

VARIANTS = {
    variant.name: variant
    for variant in (
        Variant("none"),
        Variant("builtin", _COVERAGE),
        Variant("continuous", (*_COVERAGE, "-fprofile-continuous"), pattern=_CONTINUOUS),
        Variant("atomic", (*_COVERAGE, "-fprofile-update=atomic"), exact_with_threads=True),
        Variant("gcc", gcc=True),
        # With -pthread, gcc would choose atomic updates.
        Variant("gcov", ("--coverage", "-fprofile-update=single"), gcc=True),
        Variant("default", _COVERAGE, "", _CONTINUOUS),
        Variant("eager", _COVERAGE, "eager", _CONTINUOUS),
        Variant("threads", _COVERAGE, "threads", _CONTINUOUS, exact_with_threads=True),
        Variant("share", _COVERAGE, "share", exact_with_threads=True),
        # As `instrlower cov --precise` builds.
        Variant("precise", (*_COVERAGE, _LINES), "share,precise", exact_with_threads=True),
        # Under rustc those flags change functions' hashes and counters.
        Variant("builtin-lines", (*_COVERAGE, _LINES)),
        # None of these runs with %c, after which llvm-profdata would miss the value profiles.
        Variant("pgo-builtin", (_PGO,), exact=False),
        Variant("pgo-continuous", (_PGO, "-fprofile-continuous"), exact=False),
        Variant("pgo-exact", (_PGO, "-Xclang=-mllvm", "-Xclang=-do-counter-promotion=false")),
        Variant("pgo", (_PGO,), ""),
    )
}


def with_store(variant: Variant) -> Variant:
    """The same build, counting into a store."""
    return replace(variant, name="store", store=True)
