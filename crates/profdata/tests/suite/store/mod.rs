//! Reading stores. Most are made by `builder`, so that their true counts are known.

mod builder;
mod commands;
mod counts;
mod damage;
mod fixtures;
mod seal;
mod sparse;
