//! Counting into a store: the directory that `INSTRLOWER_STORE` names.
//!
//! [`instrlower_format::store`] defines its files.
//!
//! | Module | Does |
//! |---|---|
//! | `directory` | names files, and makes them appear whole |
//! | `build` | describes the image, once for each build |
//! | `run` | adds blocks to the file that a process and its forked descendants share |
//! | `process` | keeps one process's block, inheritance and value profiles |
//! | `switch` | names the test that a process counts for |
//! | `pack` | shrinks a run that has ended |
//! | `state` | ties those together |

mod build;
mod directory;
mod pack;
mod process;
mod run;
mod state;
mod switch;

pub use state::{Loss, Store};
