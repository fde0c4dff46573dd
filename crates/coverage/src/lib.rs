//! Maps LLVM profiles to source lines, by the coverage mapping in binaries, without LLVM.

#![warn(missing_docs)]

mod model;

pub use model::{
    Branch, Coverage, File, Function, Line, Mismatch, Position, Segment, Summary, Tally,
};
