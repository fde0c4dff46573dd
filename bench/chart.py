"""Draws the time that each lowering adds, as an SVG bar chart."""

from collections.abc import Iterator
from html import escape

from results import Results, mean
from workloads import AT_O0, C_LIBRARIES, DLOPENED, LINKED, LOOPS, REAL

_ONE_THREAD = {
    "builtin": "LLVM",
    "continuous": "LLVM, continuous",
    "default": "instrlower",
    "share": "instrlower, share",
}
_THREAD_SAFE = {"threads": "instrlower, threads", "share": "instrlower, share"}
_RUST = {"atomic": "LLVM", **_THREAD_SAFE}
_LIBRARY = {"builtin": "LLVM", "default": "instrlower", **_THREAD_SAFE}
_DEBUG = {"builtin": "LLVM", "continuous": "LLVM, continuous", **_LIBRARY}
_PANELS = (
    ("SQLite, Lua and zstd", "time", C_LIBRARIES, _ONE_THREAD),
    ("Heavily inlined C++", "time", ("cxx",), _ONE_THREAD),
    ("Call-heavy C++", "time", ("calls",), _ONE_THREAD),
    ("Four hot loops", "time", LOOPS, _ONE_THREAD),
    ("Rust", "time", ("rust",), _RUST),
    ("C, C++ and Rust on two threads", "time2", REAL, {"atomic": "LLVM, atomic", **_THREAD_SAFE}),
    ("SQLite, Lua and C++ at -O0", "time", AT_O0, _DEBUG),
    ("Rust in Cargo's dev profile", "time", ("rust-dev",), _RUST),
    ("Lua and call-heavy C++ in a linked shared library", "time", LINKED, _LIBRARY),
    ("The same libraries, loaded by dlopen", "time", DLOPENED, _LIBRARY),
    ("Call-heavy C++ by dlopen, with large thread-locals", "time", ("calls-dlopen-tls",), _LIBRARY),
)
_WIDTH, _BARS_START, _LONGEST_BAR, _LINE = 680, 160, 440, 20
_GREY, _BLUE = "#8c959f", "#0969da"


def _text(x: float, y: int, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" {attributes}>{escape(text)}</text>'


def _panel(title: str, added: dict[str, float], top: int) -> Iterator[str]:
    yield _text(16, top, title, 'font-weight="bold"')
    for row, (label, share) in enumerate(added.items(), 1):
        y = top + row * _LINE
        length = max(1, _LONGEST_BAR * share / max(added.values()))
        colour = _GREY if label.startswith("LLVM") else _BLUE
        yield _text(_BARS_START - 8, y, label, 'text-anchor="end"')
        yield (
            f'<rect x="{_BARS_START}" y="{y - 12}" width="{length:.0f}" height="15" '
            f'fill="{colour}"/>'
        )
        yield _text(_BARS_START + length + 6, y, f"{share:+,.0%}")


def draw(results: Results) -> str:
    """Raises KeyError if a figure that the chart shows was not measured."""
    heading = f"{results.unit} added by coverage counters (each group has its own scale)"
    shapes = [_text(16, 26, heading, 'font-size="15"')]
    top = 58
    for title, metric, rows, bars in _PANELS:
        added = {label: mean(results.slowdown(v, metric), rows) - 1 for v, label in bars.items()}
        shapes += _panel(title, added, top)
        top += (len(bars) + 1) * _LINE + 10
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{top - 10}" '
            'role="img" font-family="sans-serif" font-size="13" fill="#1f2328">',
            f"<title>{escape(heading)}</title>",
            '<rect width="100%" height="100%" rx="6" fill="#ffffff"/>',
            *shapes,
            "</svg>\n",
        ]
    )
