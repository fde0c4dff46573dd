//! LLVM as the stages see it: inkwell's types, plus what inkwell lacks. All `unsafe` is here.
//!
//! A safe function here checks, or has in its types, what LLVM assumes of its arguments. One rule
//! is left to the caller, as in inkwell: a handle is good only until its object is erased or the
//! pass returns. The safety notes take that as given.
//!
//! Rust binds C functions when the library is loaded, so use only those that every supported
//! release has: otherwise a wrong release fails to load us before we can explain.

#![allow(unsafe_code)]

mod analyses;
mod blocks;
pub mod cl_opt;
mod cursor;
mod fatal;
mod functions;
mod globals;
mod handles;
mod instructions;
mod locations;
mod module;
mod pass_builder;
#[cfg(plugin_crate)]
mod passes_by_crate;
#[cfg(not(plugin_crate))]
mod passes_by_shim;
pub mod plugin;
mod shim;
mod target;
mod values;

pub use analyses::{Analyses, Pipeline};
pub use blocks::BlockExt;
pub use cursor::{Assembly, Cursor};
pub use globals::ComdatKind;
pub use handles::{
    Block, Function, Global, GlobalObject, Instruction, Int, IntType, Pointer, Value, Variable,
};
pub use instructions::InstructionExt;
pub use locations::{Location, SourceFile};
pub use module::{Module, UsedList};
pub use pass_builder::{FunctionPoint, ModulePoint, PassBuilder};
#[cfg(plugin_crate)]
pub use passes_by_crate::is_our_pass;
#[cfg(not(plugin_crate))]
pub use passes_by_shim::is_our_pass;
pub use shim::instrlower_has_zlib as has_zlib;
pub use target::{CodeGeneration, Platform};
pub use values::ValueExt;
