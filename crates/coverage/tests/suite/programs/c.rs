//! C and C++. A project is `shared.h`, `lib`, and two programs, `one` and `two`, that use both.

use fastrand::Rng;

use super::expand;
use crate::oracle::Scratch;

const MACROS: &str = "\
#define ODD(v) ((v) & 1)
#define BETWEEN(v, a, b) ((v) > (a) && \\\n  (v) < (b))
#define EITHER(v) (ODD(v) || BETWEEN(v, 2, 9) ? 1 : ODD((v) >> 1))
#define ALIAS(v) EITHER(v)
#define BUMP(v) do { if (EITHER(v)) \\\n  (v) += 3; else (v)++; } while (0)
#define CHECK(c) if (!(c)) return x
#define REPEAT(n) for (int i = 0; i < (n); i++)
#define OPEN {
#define CLOSE }
#define NOTHING
#define LIMIT 40
#define DEFINE(name) static int name(int x) { if (ODD(x)) return 1; return x; }
";

const CONDITIONS: [&str; 13] = [
    "x % 7 > $N",
    "ODD(x)",
    "ALIAS(x + $N)",
    "BETWEEN(x, $N, LIMIT)",
    "x < LIMIT",
    "($C &&$_$C)",
    "($C ||$_$C)",
    "($C && $C)",
    "!($C)",
    "1",
    "0",
    "sizeof(x) > 2",
    "x > 1000000",
];

const STATEMENTS: [&str; 22] = [
    "x += $N;",
    "$S$_$S",
    "$S$_$S$_$S",
    "if ($C) {$_$S$_}",
    "if ($C)$_{ $S }$_else {$_$S$_}",
    "if ($C)$_return x;",
    "x = $C ?$_x + 1 :$_x / 2;",
    "for (int i = 0; i < x % $N; i++) {$_$S$_if ($C) continue;$_if ($C) break;$_x++; }",
    "REPEAT($N) OPEN$_$S$_CLOSE",
    "{ int n = $N; while (n-- && $C) {$_$S$_} }",
    "do {$_$S$_} while (0);",
    "switch (x % 5) {$_case 0: { $S }$_case 1:$_case 2: { $S } break;$_default: { $S }$_}",
    "switch (x & 3) {$_case 1: return x;$_case 3: x++;$_}",
    "BUMP(x);",
    "CHECK($C);",
    "NOTHING;",
    "\n#if 0\n$S\n#else\n$S\n#endif\n",
    "\n#ifdef UNSET\nx--;\n#endif\n",
    "\n#include \"../include/fragment.inc\"\n",
    "if ($C) goto out;",
    "x += helper(x) + by_macro(x);",
    "if (x < -1000000) {$_abort();$_x++; }",
];

const CXX_STATEMENTS: [&str; 7] = [
    "x += [&](auto y) {$_if ($C) return 1;$_return int(y) & 3; }(x);",
    "{ auto never = [](int x) {$_return $C ? 1 : 2; }; (void)never; }",
    "x = generic<long>(x) + generic<char>(x & 63);",
    "try {$_if ($C) throw 1;$_x++; } catch (int) {$_x += 2; }",
    "{ int all[] = {1, 2}; for (int y : all)$_x += y; }",
    "if constexpr (sizeof(x) > 4) {$_$S } else {$_$S }",
    "x += Box(x).value;",
];

/// Writes a project, and returns the extension of its files.
pub fn write(scratch: &Scratch, seed: u64, is_cxx: bool) -> &'static str {
    let grammar = |symbol| match symbol {
        'C' => CONDITIONS.to_vec(),
        _ if is_cxx => [&STATEMENTS[..], &CXX_STATEMENTS].concat(),
        _ => STATEMENTS.to_vec(),
    };
    let plain = |symbol| match symbol {
        'C' => CONDITIONS.to_vec(),
        _ => STATEMENTS[..20].to_vec(),
    };
    let rng = &mut Rng::with_seed(seed);
    let function = |head: &str| format!("{head} {{\n$S\n$S\n$S\nout: return x % 1000;\n}}\n");

    let mut header =
        String::from("void abort(void) __attribute__((noreturn));\nDEFINE(by_macro)\n");
    header += &function("static inline int unused(int x)");
    header += "static inline int helper(int x) { return $C ? 1 : 2; }\n";
    if is_cxx {
        header = header.replacen("void", "extern \"C\" void", 1);
        header += &function("template <class T> T generic(T x)");
        header += &function("inline int used_by_two(int x)");
        header += "struct Box {\nint value;\nBox(int x) :$_value($C ? 1 : 2) {$_}\n~Box() {} };\n";
    } else {
        header += &function("static inline int used_by_two(int x)");
    }
    let header = expand(&header, &plain, 3, rng);
    scratch.write("include/macros.h", MACROS);
    scratch.write("include/fragment.inc", "if (ODD(x))\n  x += 5;\nBUMP(x);\n");
    scratch.write(
        "include/shared.h",
        format!("#include \"macros.h\"\n{header}"),
    );

    let extension = if is_cxx { "cc" } else { "c" };
    for unit in ["lib", "one", "two"] {
        let mut text = "#include \"../include/shared.h\"\nint lib0(int), lib1(int);\n".to_owned();
        let functions = if unit == "lib" { 6 } else { 2 };
        for number in 0..functions {
            text += &function(&format!("int {unit}{number}(int x)"));
        }
        let calls = match unit {
            "one" => "one0(x) + one1(x) + lib0(x)",
            _ => "two0(x) + lib0(x) + lib1(x) + used_by_two(x)",
        };
        if unit != "lib" {
            text += &format!("int main(void) {{\nfor (int x = 0; x < 50; x++)\n{calls};\n}}\n");
        }
        scratch.write(
            &format!("src/{unit}.{extension}"),
            expand(&text, &grammar, 4, rng),
        );
    }
    extension
}
