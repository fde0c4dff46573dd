//! No code: this package only names the crates that carry SQLite, Lua and zstd.
