//! The encodings of the sections that make up a coverage mapping. Nothing here has state.
//!
//! | Section | Holds | Module |
//! |---|---|---|
//! | `__llvm_covmap` | a table of source files for each translation unit | `files` |
//! | `__llvm_covfun` | a record for each function | `records`, `body` |
//! | `__llvm_prf_names` | the functions' names, which records refer to by hash | `text` |
//! | `instrlower_pieces` | under the plugin's option `precise`, a table for each function | `pieces` |

mod body;
mod cursor;
mod files;
mod pieces;
mod records;
mod text;

pub(crate) use body::{Body, BranchRegion, Operator, RegionKind, Term};
pub(crate) use cursor::ByteOrder;
pub(crate) use files::{TABLE_HEADER_SIZE, check_version, file_tables};
pub(crate) use pieces::{RawTable, Table, tables};
pub(crate) use records::{RawRecord, records};
pub(crate) use text::{Budget, name_chunks, split_names};

/// File tables and function records begin at multiples of this.
pub(crate) const ALIGNMENT: usize = 8;
