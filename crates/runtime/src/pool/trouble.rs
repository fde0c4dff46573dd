//! The warnings that say what follows from a thread having no file, and what to do.

use core::fmt;

use crate::os::report::Warning;
use crate::os::{Errno, glibc};
use crate::slab::{IN_MEMORY, Trouble};

pub const STORE_CURE: &str = "set INSTRLOWER_STORE to a directory, in place of %c";

pub fn warn_of_counts_in_memory(stem: &[u8], trouble: Trouble) {
    static WARNING: Warning = Warning::new();
    let cure = trouble.cure();
    WARNING.give(
        stem,
        format_args!("{trouble}; {IN_MEMORY}; {cure}, or {STORE_CURE}"),
    );
}

pub fn warn_of_shared_file(stem: &[u8], error: Errno) {
    static WARNING: Warning = Warning::new();
    let consequence = "a child shares its parent's file, and may lose counts";
    WARNING.give(
        stem,
        format_args!("{error}; {consequence}; {}, or {STORE_CURE}", error.cure()),
    );
}

pub fn warn_of_no_locks(stem: &[u8], error: Errno) {
    static WARNING: Warning = Warning::new();
    let consequence = "no count is lost, but no file is ever reused";
    let cure = "choose a directory that has locks";
    WARNING.give(
        stem,
        format_args!("cannot lock a file: {error}; {consequence}; {cure}, or {STORE_CURE}"),
    );
}

/// Only for a constructor. It says so once for all of a process's images.
pub fn warn_of_no_store(directory: &[u8], error: Errno) {
    const NOTE: &core::ffi::CStr = c"instrlower-has-warned-of-no-store";
    if glibc::read_note(NOTE, |note| note == NOTE) != Some(true) {
        glibc::leave_note(NOTE, NOTE);
        let consequence =
            "INSTRLOWER_STORE is ignored, and the profile goes where it otherwise would";
        let cure = error.cure();
        Warning::new().give(directory, format_args!("{error}; {consequence}; {cure}"));
    }
}

pub fn warn_of_no_pool(pattern: &[u8], reason: fmt::Arguments, cure: &str) {
    static WARNING: Warning = Warning::new();
    let consequence = "the profile is written at exit instead";
    WARNING.give(
        pattern,
        format_args!("%c is ignored, {reason}; {consequence}; {cure}"),
    );
}
