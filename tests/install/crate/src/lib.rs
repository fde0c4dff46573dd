#[cfg(any(not(any(configured, doctest)), coverage_nightly))]
compile_error!("the recipe changed the configuration");

/// ```
/// assert_eq!(wary::only_in_a_doctest(7), 7);
/// ```
///
/// This one does not link the crate, and so not the runtime that comes with it.
///
/// ```
/// fn without_the_crate() {}
/// without_the_crate();
/// ```
pub fn only_in_a_doctest<T>(value: T) -> T {
    value
}
