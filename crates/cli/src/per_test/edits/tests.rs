use std::path::Path;

use instrlower_coverage::Position;

use super::*;
use crate::per_test::vocabulary;

/// `«` and `»` mark where the mapping has each function.
const C: &str = r#"#define LIMIT 3 // }
/* { */
int first(int x) «{
  puts("}");
  return x + '{';
}»

static const int table[] = {1, 2};
int second(int x) «{
#ifdef FAST
  x++;
#endif
  return x;
}»
int torn(int x) «{
#if A
  if (x) {
#else
  if (!x) {
#endif
    x--;
  }
  return -x;
}»
"#;

const CXX: &str = "struct A {
  constexpr A() : a{«1}, b{2} { a++; }»
  int get() const «{ return a * 4; }»
  LIB_CONSTEXPR int twice(B b = {}) const «{ return a * 2; }»
};
auto global = [](int x) «{ return x * 5; }»;
int outer() «{
  auto near = [] «{ return 6; }»;
  auto far = [] «{ return 7; }»;
  return 8;
}»
#define API INLINE
#define INLINE constexpr inline
#define BEGIN() instrlower_test(__func__)
API int hidden() «{ return 10; }»
template <class T> constexpr If<Is<T>{}> braced() «{ return 11; }»
const int table[] = {{[] «{ return 12; }»()}};
[[nodiscard]] int B::operator[](int) «{ return it.instrlower_test(13); }»
void test() «{ BEGIN(); check(14); }»
auto deduced() «{ return 15; }»
auto stated(auto x) -> int «{ return 16; }»
decltype(auto) forwarded() «{ return 17; }»
";

const RUST: &str = "/// Adds.
«fn add(x: [u8; 2]) -> u8 {
    x[0] + b'}'
}»
«pub const fn folded() -> [u8; 1] { [4] }»
«fn forever(p: *const u8) -> ! {
    loop { tick()»; }
}
#[derive(«Odd»)]
«struct S { a: u8 }»
«fn local() { struct L; impl Drop for L { fn drop(&mut self) { eight() } } five() }»
«fn leaky() { struct L; fn f(x: impl T) {} seven(); impl T for S { const N: u8 = 6; } }»
";

/// The numbers of the changed functions, when `from` becomes `to`.
fn edit(marked: &str, language: Language, from: &str, to: &str) -> Result<Vec<usize>, Unexplained> {
    let (mut text, mut definitions, mut open) = (String::new(), Vec::new(), Vec::new());
    for character in marked.chars() {
        let here = Position {
            line: text.matches('\n').count() as u32 + 1,
            column: (text.len() - text.rfind('\n').map_or(0, |at| at + 1)) as u32 + 1,
        };
        match character {
            '«' => {
                open.push(definitions.len());
                let (path, start, end) = (Path::new(""), here, here);
                definitions.push(Definition { path, start, end });
            }
            '»' => definitions[open.pop().unwrap()].end = here,
            _ => text.push(character),
        }
    }
    assert!(text.contains(from), "{from}");
    let [old, new] = [&text, &text.replace(from, to)].map(|it| Code::new(it.as_bytes(), language));
    let mut vocabulary = Vocabulary::default();
    vocabulary.add_macros(&vocabulary::definitions(&old));
    changed_functions(&old, &new, &definitions, &vocabulary)
}

fn at(line: u32, cause: Cause) -> Result<Vec<usize>, Unexplained> {
    Err(Unexplained { line, cause })
}

#[test]
fn a_change_in_c_is_its_functions_only_inside_the_body() {
    use Cause::*;
    for (from, to, expected) in [
        ("x + '{'", "x - '}'", Ok(vec![0])),
        ("  puts", "  if (x) {\n    f();\n  }\n  puts", Ok(vec![0])),
        ("'{';\n", "'{';\n  // Done.\n", Ok(vec![0])),
        ("return x", "return 2 * x", Ok(vec![0, 1])),
        ("x++", "x += 2", Ok(vec![1])),
        ("/* { */", "// Other.\n\n", Ok(vec![])),
        ("3 // }", "3 // {", Ok(vec![])),
        ("\n", "\r\n", Ok(vec![])),
        ("#define", "\u{feff}#define", Ok(vec![])),
        ("-x;\n}\n", "-x;\n}", Ok(vec![])),
        ("LIMIT 3", "LIMIT 4", at(1, OutsideBodies)),
        ("3 // }\n/* { */\n", "3 ", at(1, OutsideBodies)),
        ("{1, 2}", "{1, 3}", at(8, OutsideBodies)),
        ("first(int", "first(long", at(3, OutsideBodies)),
        // A diff may show these as insertions into `first`.
        ("'{';\n", "'{';\n}\nint new(void) {\n", at(7, OutsideBodies)),
        ("  puts", "#undef LIMIT\n  puts", at(4, Directive)),
        ("FAST", "SLOW", at(10, Directive)),
        ("  puts", "  /* puts", at(3, OutsideBodies)),
        ("if (x) {", "if (x > 1) {", at(17, OutsideBodies)),
    ] {
        assert_eq!(edit(C, Language::C, from, to), expected, "{to}");
    }
}

#[test]
fn a_closure_changes_with_what_is_around_it_and_a_constant_changes_everything() {
    for (from, to, expected) in [
        ("* 4", "* 3", Ok(vec![1])),
        ("return 6", "return 0", Ok(vec![4, 5, 6])),
        ("13", "0", Ok(vec![10])),
        ("10", "0", at(15, Cause::CompileTime)),
        ("11", "0", at(16, Cause::CompileTime)),
        ("12", "0", at(17, Cause::CompileTime)),
        ("14", "0", at(19, Cause::Switch)),
        ("15", "0", at(20, Cause::DeducedType)),
        ("16", "0", Ok(vec![13])),
        ("17", "0", at(22, Cause::DeducedType)),
        ("a++", "a--", at(2, Cause::CompileTime)),
        ("* 2", "* 3", at(4, Cause::CompileTime)),
        ("* 5", "* 3", at(6, Cause::CompileTime)),
        ("b{2}", "b{3}", at(2, Cause::OutsideBodies)),
    ] {
        assert_eq!(edit(CXX, Language::Cxx, from, to), expected, "{to}");
    }
}

#[test]
fn rusts_bodies_are_found_from_their_signatures() {
    for (from, to, expected) in [
        ("x[0]", "x[1]", Ok(vec![0])),
        ("tick(); }", "tick(); break }\n    exit(0)", Ok(vec![2])),
        ("five", "six", Ok(vec![5])),
        ("eight", "six", Ok(vec![5])),
        ("five()", "impl S { fn len() {} }", at(11, Cause::Item)),
        ("seven", "six", Ok(vec![6])),
        ("#[derive", "//////\n#[derive", Ok(vec![])),
        ("[u8; 2]", "[u8; 3]", at(2, Cause::OutsideBodies)),
        ("Adds.", "Adds up.", at(1, Cause::OutsideBodies)),
        ("[4]", "[5]", at(5, Cause::CompileTime)),
        ("a: u8", "a: u16", at(10, Cause::OutsideBodies)),
        ("= 6", "= 7", at(12, Cause::Item)),
    ] {
        assert_eq!(edit(RUST, Language::Rust, from, to), expected, "{to}");
    }
}

#[test]
fn no_edit_is_overlooked_unless_it_leaves_the_code_as_it_was() {
    for (marked, language) in [
        (C, Language::C),
        (CXX, Language::Cxx),
        (RUST, Language::Rust),
    ] {
        let text = marked.replace(['«', '»'], "");
        let code = |text: &str| Code::new(text.as_bytes(), language).bytes;
        for at in 0..text.len() {
            for piece in ["", "{", "}", "\"", "x", "\n#", "/*"] {
                let new = [
                    &text[..at],
                    piece,
                    &text[at + usize::from(piece.is_empty())..],
                ]
                .concat();
                let is_unseen = edit(marked, language, &text, &new) == Ok(vec![]);
                assert!(!is_unseen || code(&new) == code(&text), "{new}");
            }
        }
    }
}
