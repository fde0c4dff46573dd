//! What the program and the C library call.
//!
//! | Module | Is called |
//! |---|---|
//! | `symbols` | nothing: it gives the others their names |
//! | `claim` | when a thread first counts |
//! | `api` | in place of the stock runtime's functions |
//! | `lifecycle`, `fork`, `unload` | at start-up, `exit`, `fork` and `dlclose` |
//! | `gather` | by those, to move counts to where they will be saved |

mod api;
mod claim;
mod fork;
mod gather;
mod lifecycle;
mod symbols;
mod unload;
