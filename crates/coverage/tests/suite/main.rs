//! The library's tests, as one program, which links faster than several.

mod builder;
mod compilers;
mod damage;
mod invariants;
mod matching;
mod oracle;
mod programs;
mod random_mappings;
mod views;
