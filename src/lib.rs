//! An LLVM pass plugin that lowers `llvm.instrprof.*` to bias-relative counter updates.
//!
//! Data flows one way, and each stage has its module:
//!
//! | Stage | Modules |
//! |---|---|
//! | find our place in the host's pipeline | [`host`] |
//! | settle what was asked for | [`options`], [`settings`], [`release`] |
//! | read and check the intrinsics | [`scan`] |
//! | emit the globals that describe them | [`records`] |
//! | replace them, with code or with markers | [`lower`], [`marker`], [`value_profile`], [`runtime_calls`] |
//! | help the optimiser with the markers | [`tune`] |
//! | give equal counts one counter | [`share`] |
//! | turn markers into code | [`expand`], [`update`], [`bias`], [`bitmap_bias`], [`threads`], [`effects`] |
//! | shorten the addresses, just before code generation | [`anchor`] |
//!
//! The stages are safe Rust over [`llvm`].

// Unit tests run without LLVM: they leave out the entry point, and with it most of the code.
#![cfg_attr(test, allow(dead_code))]

mod anchor;
mod arch;
mod bias;
mod bitmap_bias;
mod effects;
mod error;
mod expand;
mod host;
mod llvm;
mod lower;
mod marker;
mod options;
mod records;
mod release;
mod runtime_calls;
mod scan;
mod settings;
mod share;
mod threads;
mod tune;
mod update;
mod value_profile;
