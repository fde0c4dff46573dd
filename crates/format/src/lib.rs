//! Everything that two of the plugin, the runtime and the writer must agree on.
//!
//! | Module | Holds | Defined by |
//! |---|---|---|
//! | [`raw`] | the header, function records and value blocks of a `.profraw` file | LLVM |
//! | [`version_word`] | the version and flags that follow a profile's magic number | LLVM |
//! | [`section!`], [`symbol!`], [`with_redirected_functions!`] | names in object files | LLVM and us |
//! | [`share`] | the tables from which option `share` derives counts | us |
//! | [`precise`] | the records and tables of option `precise` | us |
//! | [`store`] | the files of a store | us |
//!
//! # The ABI version
//!
//! Objects outlive the plugin that built them, and may meet any runtime. What we define here is
//! therefore versioned, by [`abi_version!`]. Code that counts calls the runtime by a name that
//! includes that version, so a runtime that is too old for it fails to link. The runtime also
//! defines the names of all earlier versions, whose objects must keep working.

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod names;
pub mod precise;
pub mod raw;
pub mod share;
pub mod store;
mod uleb128;
pub mod version_word;

/// Bytes in one of our encodings are damaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;
