//! LLVM as the stages see it: inkwell's types, plus what inkwell lacks. All `unsafe` is here.
//!
//! The host owns the context and everything in it, so handles carry no lifetime. A handle is good
//! until its object is erased or the pass returns, and the safety notes below take that as given.
//!
//! Rust binds C functions when the library is loaded, so use only those that every supported
//! release has: otherwise a wrong release fails to load us before we can explain.

#![allow(unsafe_code)]

mod analyses;
mod command_line;
mod cursor;
mod diagnostics;
mod entry;
mod globals;
mod instructions;
mod module;
mod pass_builder;
#[cfg_attr(plugin_crate, path = "passes_by_crate.rs")]
#[cfg_attr(not(plugin_crate), path = "passes_by_shim.rs")]
mod passes;
mod shim;

pub use analyses::{Analyses, Pipeline};
pub use command_line::{Setting, add_setting, has_zlib};
pub use cursor::{Assembly, Cursor};
pub use entry::CodeGeneration;
pub use globals::{Comdat, FunctionExt, GlobalExt};
pub use instructions::{BlockExt, InstructionExt, ValueExt};
pub use module::{Keeper, Module, Platform};
pub use pass_builder::{FunctionPass, FunctionPoint, ModulePass, ModulePoint, PassBuilder};

pub type Block = inkwell::basic_block::BasicBlock<'static>;
pub type Function = inkwell::values::FunctionValue<'static>;
pub type Global = inkwell::values::GlobalValue<'static>;
pub type Instruction = inkwell::values::InstructionValue<'static>;
pub type Int = inkwell::values::IntValue<'static>;
pub type IntType = inkwell::types::IntType<'static>;
pub type Pointer = inkwell::values::PointerValue<'static>;
pub type Value = inkwell::values::BasicValueEnum<'static>;
