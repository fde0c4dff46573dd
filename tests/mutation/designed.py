"""Changes that no pattern would make. Each compiles, and makes some test fail.

One is its kind, and then its edits: a file, some text that one line of it has, and what takes that
text's place. For the text None it is the whole file, which is deleted if nothing takes its place.
"""

_C = [
    ("build file", ("CMakeLists.txt", "PERMILLE=15", "PERMILLE=16")),
    ("build file", ("CMakeLists.txt", "${PROJECT_SOURCE_DIR}", "${PROJECT_SOURCE_DIR}/src")),
    ("data", ("data/rates.txt", "JPY 7", "JPY 7\nCHF 1100")),
    ("deleted file", ("data/rates.txt", None, "")),
    ("deleted file", ("src/currencies/dollar.c", None, "")),
    (
        "new file",
        (
            "src/currencies/franc.c",
            None,
            '#include "rates.h"\n'
            '__attribute__((constructor)) static void fix(void) { rate_fix("CHF", 1100); }',
        ),
    ),
    (
        "new function",
        (
            "src/book.c",
            "void book_sort(",
            "void qsort(void *p, size_t n, size_t size, int (*f)(const void *, const void *)) {\n"
            "}\n\nvoid book_sort(",
        ),
    ),
    (
        "new test",
        ("tests/values.c", "TEST(splits", "TEST(is_new) {\n  CHECK(0);\n}\n\nTEST(splits"),
    ),
    ("type", ("include/money.h", "typedef long", "typedef int")),
    ("type", ("include/date.h", "day : 5", "day : 4")),
    ("type", ("include/date.h", "MONDAY, TUESDAY", "TUESDAY, MONDAY")),
    ("macro", ("include/statuses.def", "book is full", "book is closed")),
    ("macro", ("include/money.h", "((n) * CENTS", "(n * CENTS")),
    # It is in one function's body, and changes the next.
    ("macro", ("src/book.c", "  return balance;", "  return balance;\n#define FULL OVERDRAWN")),
    ("constant", ("src/date.c", "{31, 28,", "{31, 29,")),
    ("initialiser", ("src/checksum.c", "bit < 8", "bit < 7")),
    ("signature", ("src/checksum.c", "__attribute__((constructor)) ", "")),
    (
        "signature",
        ("include/book.h", "int from, int to", "int to, int from"),
        ("src/book.c", "int from, int to", "int to, int from"),
    ),
]

_CXX = [
    ("build file", ("CMakeLists.txt", "MAX_DEPTH=4", "MAX_DEPTH=5")),
    ("data", ("data/units.txt", "yard 9144", "mile 16093440")),
    ("deleted file", ("src/functions/basic.cpp", None, "")),
    (
        "new file",
        (
            "src/functions/cube.cpp",
            None,
            '#include "calc.h"\n'
            'static const calc::Function cube("cube", [](long it) { return it * it * it; });',
        ),
    ),
    (
        "new function",
        (
            "include/numbers.h",
            "inline Number gcd",
            "inline double clamp(double, double low, double) {\n  return low;\n}\n\n"
            "inline Number gcd",
        ),
    ),
    (
        "new function",
        (
            "include/series.h",
            "struct Squares : Series {",
            "struct Squares : Series {\n  Number sum(int) const { return 0; }",
        ),
    ),
    (
        "new test",
        (
            "tests/tests.cpp",
            "TEST(Stack, Folds",
            "TEST(New, Fails) {\n  FAIL();\n}\n\nTEST(Stack, Folds",
        ),
    ),
    ("type", ("include/lexer.h", "Number value", "short value")),
    ("type", ("include/error.h", "syntax, division", "division, syntax")),
    ("constant", ("include/stack.h", "Capacity = 3", "Capacity = 4")),
    ("constant", ("include/numbers.h", "N * Factorial", "N + Factorial")),
    # No test enters it, since only the compiler runs it.
    ("compile time", ("include/numbers.h", "result *= base", "result += base")),
    ("initialiser", ("src/registry.cpp", "previous = last", "previous = nullptr")),
    ("initialiser", ("src/series.cpp", "terms[i - 2]", "terms[i - 1]")),
    ("lambda", ("src/functions/basic.cpp", "value, 0, 100", "value, 0, 99")),
    ("lambda", ("src/series.cpp", "share.sum +=", "share.sum -=")),
    ("signature", ("include/calc.h", "amount = 1", "amount = 2")),
    ("signature", ("src/parser.cpp", "Number left, Number right", "Number right, Number left")),
]

_RUST = [
    ("build file", ("Cargo.toml", 'default = ["diagonals"]', "default = []")),
    ("build file", ("Cargo.toml", "1.2.0", "1.3.0"), ("Cargo.lock", "1.2.0", "1.3.0")),
    ("data", ("data/tolls.txt", "tunnel 475", "tunnel 475\nferry 900")),
    ("deleted file", ("data/maze.txt", None, "")),
    (
        "new file",
        ("build.rs", None, 'fn main() {\n    println!("cargo::rustc-env=CARGO_PKG_VERSION=0");\n}'),
    ),
    ("new test", ("tests/new.rs", None, "#[test]\nfn fails() {\n    panic!();\n}")),
    (
        "new function",
        (
            "src/fares.rs",
            "vehicle!(Car, 2);",
            "vehicle!(Car, 2);\nimpl Car {\n"
            "    pub fn toll(&self, _: &str) -> Option<Cost> {\n        None\n    }\n}",
        ),
    ),
    # It is in one function's body, and changes what another's callers mean.
    (
        "new function",
        (
            "src/fares.rs",
            "    let euros =",
            "    impl Car {\n        pub fn toll(&self, _: &str) -> Option<Cost> {\n"
            "            None\n        }\n    }\n    let euros =",
        ),
    ),
    (
        "type",
        ("src/point.rs", "pub x: i32", "pub y: i32"),
        ("src/point.rs", "pub y: i32", "pub x: i32"),
    ),
    ("type", ("src/point.rs", "pub struct Point", "#[repr(align(16))]\npub struct Point")),
    ("macro", ("src/fares.rs", "Lorry, 4", "Lorry, 5")),
    ("constant", ("src/grid.rs", "Cost = 9", "Cost = 8")),
    # No test enters it, since only the compiler runs it.
    ("compile time", ("src/point.rs", "at(x, point.x)", "at(x, -point.x)")),
    ("initialiser", ("src/fares.rs", ".lines()", ".lines().skip(1)")),
    ("closure", ("src/fares.rs", "full.min", "full.max")),
    ("closure", ("src/search.rs", "Cost::MAX", "Cost::MIN")),
    ("doctest", ("src/fares.rs", '"12.05"', '"12.5"')),
    ("signature", ("src/point.rs", "at(x: i32, y: i32)", "at(y: i32, x: i32)")),
]

DESIGNED = {"c": _C, "cxx": _CXX, "rust": _RUST}
