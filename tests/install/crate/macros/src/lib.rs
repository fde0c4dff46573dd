use proc_macro::TokenStream;

/// No doctest links a crate of procedural macros.
///
/// ```
/// assert_eq!(macros::same!(7), 7);
/// ```
#[proc_macro]
pub fn same(tokens: TokenStream) -> TokenStream {
    tokens
}
