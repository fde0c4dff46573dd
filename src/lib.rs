//! An LLVM pass plugin that lowers `llvm.instrprof.*` to bias-relative counter updates.
//!
//! Each module uses only those below it. docs/architecture.md goes through their files.
//!
//! | Module | Job |
//! |---|---|
//! | [`host`] | plans where in the host's pipeline each stage runs, and runs it there |
//! | [`codegen`] | stage 5: shortens the addresses, just before code generation |
//! | [`expand`] | stage 4: turns markers into code, and loads each function's bias |
//! | [`share`] | stage 3: leaves out the counts that follow from others |
//! | [`tune`] | stage 2: moves markers out of the optimiser's way |
//! | [`precise`] | stage 0: adds increments after calls and branches |
//! | [`lower`] | stage 1: emits the records, and replaces the intrinsics with code or markers |
//! | [`ir`] | the pieces of IR that several stages emit or read |
//! | [`config`] | what was asked for, and what differs between releases and targets |
//! | [`llvm`] | LLVM, in safe Rust |

// Unit tests run without LLVM: they leave out the entry point, and with it most of the code.
#![cfg_attr(test, allow(dead_code))]

mod codegen;
mod config;
mod expand;
mod host;
mod ir;
mod llvm;
mod lower;
mod precise;
mod share;
mod tune;
