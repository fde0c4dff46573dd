//! Which tests ran a line, and which must run again.
//!
//! | Job | Modules |
//! |---|---|
//! | The commands | `who`, `affected` |
//! | Showing tests' names, and choosing by them | `names`, `selection` |
//! | Each test's counts, by function and by line | `counts`, `lines` |
//! | The sources and binaries as they were when the tests ran | `snapshot`, `work_tree` |
//! | Which functions an edit lies in | `changes`, `edits`, `code` |
//! | Whether it can reach beyond them | `reach`, `vocabulary` |

pub mod affected;
mod changes;
mod code;
mod counts;
mod edits;
mod lines;
mod names;
mod reach;
mod selection;
mod snapshot;
mod vocabulary;
pub mod who;
mod work_tree;

pub use lines::LineTests;
pub use names::Name;
pub use selection::TestSelection;
pub use snapshot::after_command;

const NO_TESTS: &str = "the last run has no tests' names; record with `instrlower cov --per-test -- COMMAND`, \
    or have the harness set INSTRLOWER_TEST";
