//! MemProf heap profiles.

mod damage;
// The MemProf runtime exists for x86-64 only.
#[cfg(target_arch = "x86_64")]
mod programs;
mod yaml;

use crate::installed::Llvm;
use crate::support::Scratch;

/// A heap profile with everything that version 4 of the section can hold.
const EVERYTHING: &str = include_str!("everything.yaml");

/// What LLVM prints for an indexed profile.
#[track_caller]
fn shown_by(llvm: &Llvm, scratch: &Scratch, file: &str) -> String {
    let arguments = format!("show --memory {file}");
    let shown = scratch.run(llvm.tool("llvm-profdata"), &arguments);
    shown.succeeds().text()
}

#[track_caller]
fn shown(scratch: &Scratch, file: &str) -> String {
    let arguments = format!("show --memory {file}");
    scratch.ours(&arguments).quiet().text()
}

/// The word at the start of an indexed file's section. In version 0 it is an offset, not the version.
fn first_word(file: &[u8]) -> u64 {
    word_at(file, section_offset(file))
}

fn section_offset(file: &[u8]) -> usize {
    word_at(file, 40) as usize
}

fn word_at(file: &[u8], offset: usize) -> u64 {
    u64::from_le_bytes(*file[offset..].first_chunk().unwrap())
}
