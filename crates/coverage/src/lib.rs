//! Maps LLVM profiles to source lines, by the coverage mapping in binaries, without LLVM.
//!
//! ```no_run
//! use instrlower_coverage::{Binary, Mapping, Selection};
//! use instrlower_profdata::Reader;
//!
//! let mut mapping = Mapping::default();
//! for path in ["build/unit_tests", "build/libshapes.so"] {
//!     mapping.add(&Binary::open(path)?)?;
//! }
//! let profiles = Reader::default().parse(&std::fs::read("merged.profdata")?)?;
//! let coverage = mapping.coverage(&profiles[0], &Selection::ALL);
//!
//! for file in &coverage.files {
//!     for line in file.lines.iter().filter(|line| line.count == 0) {
//!         println!("{}:{} never ran", file.path.display(), line.number);
//!     }
//! }
//! coverage.write_lcov(&mut std::fs::File::create("lcov.info")?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Data flows one way, and only the first two steps can fail:
//!
//! | Step | Type | Modules |
//! |---|---|---|
//! | a file to its sections | [`Binary`] | `binary` |
//! | sections to functions, each decoded once | [`Mapping`] | `decode`, `mapping` |
//! | functions to their counters in a profile | | `matching` |
//! | counters to the counts of regions | | `evaluate` |
//! | the true lines of functions that were left abruptly | | `precise` |
//! | regions to segments, lines and branches | [`Coverage`] | `view`, `model` |
//! | those to lcov or JSON | | `export` |
//!
//! [`Index`] takes the place of the last five steps for many small profiles, such as one for each test.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod binary;
mod decode;
mod error;
mod evaluate;
mod export;
mod index;
mod mapping;
mod matching;
mod model;
mod precise;
mod selection;
mod view;

pub use binary::Binary;
pub use error::BinaryError;
pub use index::{Definition, FunctionId, Index};
pub use instrlower_profdata::demangle;
pub use mapping::Mapping;
pub use model::{
    Branch, Coverage, File, Function, Line, Mismatch, Position, Segment, Summary, Tally,
};
pub use selection::Selection;
pub use view::LineCounter;
