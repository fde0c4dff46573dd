//! Which tests ran a line, and which must run again.
//!
//! | Job | Modules |
//! |---|---|
//! | The commands | `who`, `affected` |
//! | Showing tests' names, and choosing by them | `names` |
//! | Each test's counts, by function and by line | `counts`, `lines` |
//! | The sources and binaries as they were when the tests ran | `snapshot`, `work_tree` |
//! | Which functions an edit lies in | `changes`, `edits`, `code` |

pub mod affected;
mod changes;
mod code;
mod counts;
mod edits;
mod lines;
mod names;
mod snapshot;
pub mod who;
mod work_tree;

pub use lines::LineTests;
pub use names::{Name, TestFilter};
pub use snapshot::after_command;

pub const NO_TESTS: &str = "the last run has no tests' names; record with `instrlower cov --per-test -- COMMAND`, \
    or have the harness set INSTRLOWER_TEST";
