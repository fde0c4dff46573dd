//! What the program and the C library call.
//!
//! | Module | Is called |
//! |---|---|
//! | `claim` | when a thread first counts |
//! | `api` | in place of the stock runtime's functions |
//! | `switch` | when a harness begins another test |
//! | `start`, `exit`, `fork`, `unload` | at start-up, `exit`, `fork` and `dlclose` |
//! | `destination` | by those, to choose where the profile goes |
//! | `gather` | by those, to move counts there |
//! | `second_profile` | by `exit` and `api`, to save what destructors count |
//!
//! `symbols` gives them the names that the linker sees.

mod api;
mod claim;
mod destination;
mod exit;
mod fork;
mod gather;
mod second_profile;
mod start;
mod switch;
mod symbols;
mod unload;
