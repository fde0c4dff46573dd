#[cfg(any(not(any(configured, doctest)), coverage_nightly))]
compile_error!("the recipe changed the configuration");

/// ```
/// assert_eq!(wary::only_in_a_doctest(7), 7);
/// ```
pub fn only_in_a_doctest<T>(value: T) -> T {
    value
}
