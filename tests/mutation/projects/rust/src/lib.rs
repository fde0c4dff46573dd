//! Finds routes over a grid of costs.

#[macro_use]
mod macros;

pub mod fares;
pub mod grid;
pub mod heap;
pub mod point;
pub mod search;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub type Cost = u32;

#[derive(Debug, PartialEq)]
pub enum Error {
    Empty,
    Ragged(usize),
    Digit(char),
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Empty => write!(out, "no rows"),
            Self::Ragged(row) => write!(out, "row {} is ragged", row + 1),
            Self::Digit(found) => write!(out, "{found} is no digit"),
        }
    }
}
