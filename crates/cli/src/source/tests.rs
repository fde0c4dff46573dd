use super::*;

#[test]
fn tokens_end_where_the_compiler_ends_them() {
    use Language::{C, Cxx, Rust};
    let cases = [
        (
            C,
            r#"if (new) f("\"//", '"'); /* " */ 0x1Fu"#,
            "kk       f ssssss  sss   ccccccc nnnnn",
        ),
        (
            C,
            "# include <a//b>\nint // \\\r\nx\ny",
            "mmmmmmmmmmmmmmmm ttt cccccccc ",
        ),
        (C, "don't\nX_Y size_t", "   sssnnn tttttt"),
        (
            Cxx,
            r#"new R"x(a)" b)x" 1'000 c"#,
            "kkk ssssssssssss nnnnn  ",
        ),
        (
            Rust,
            "fn f<'a>(c: &'a u8) 'x' '\\''",
            "kk f kk      kk tt  sss ssss",
        ),
        (
            Rust,
            "/* /* */ */ r#\"\"\\\"# r#x 0..2",
            "ccccccccccc sssssss     n  n",
        ),
        (
            Rust,
            "#[cfg(a)] Some(m!(b != c))",
            "mmmmm     tttt mm         ",
        ),
    ];
    for (language, text, expected) in cases {
        let tokens = Source::new(text.into(), language).tokens.into_iter();
        let classes = String::from_iter(tokens.map(|token| token.class().unwrap_or(' ')));
        assert_eq!(classes, expected, "{text}");
        // A file can end in the middle of any token.
        for cut in (0..text.len()).map(|end| &text.as_bytes()[..end]) {
            assert_eq!(Source::new(cut.into(), language).tokens.len(), cut.len());
        }
    }
}
