//! Start-up.

use super::{claim, destination, exit, fork, switch, unload};
use crate::image::{IMAGE, constructors, elf, stock};
use crate::os::glibc::{environment, keeping_errno};
use crate::os::report::Warning;
use crate::os::{Errno, map_budget};
use crate::pool;

pub extern "C" fn before_constructors() {
    keeping_errno(|| {
        if !stock::is_linked() {
            return warn_of_no_profile();
        }
        unload::start();
        // Claiming now gets a file before the program can drop privileges or use up descriptors.
        claim::claim_slab();
        destination::start();
        exit::start();
        fork::register_handlers();
        switch::subscribe();
        let this = before_constructors as extern "C" fn() as usize;
        let will_follow =
            constructors::surround_last(this, before_last_constructor, after_constructors);
        if !will_follow.inspect_err(warn_of_no_order).unwrap_or(false) {
            after_constructors();
        }
    });
}

fn share_map_budget() {
    let may_have_pool = pool::current().is_some() || IMAGE.is_started_by_hand();
    if may_have_pool && !elf::is_executable() {
        map_budget::share_with_other_images();
    }
}

fn warn_of_no_order(error: &Errno) {
    static WARNING: Warning = Warning::new();
    let consequence =
        "they cannot name the profile, and counts are lost if a destructor ends the process";
    let cure = "allow mprotect, or link with -z norelro";
    WARNING.give(
        b"",
        format_args!("cannot follow the constructors: {error}; {consequence}; {cure}"),
    );
}

/// Silent unless a profile was asked for, since the program may be a build system's probe.
fn warn_of_no_profile() {
    static WARNING: Warning = Warning::new();
    let has_counters = !IMAGE.counters.is_empty() && !IMAGE.is_started_by_hand();
    if has_counters && let Some(pattern) = environment(c"LLVM_PROFILE_FILE") {
        let cure = "link with -fprofile-instr-generate or -fprofile-generate";
        WARNING.give(
            pattern,
            format_args!("counts are lost, since LLVM's profile runtime is missing; {cure}"),
        );
    }
}

fn before_last_constructor() {
    if !IMAGE.is_started_by_hand() {
        keeping_errno(destination::follow_constructors);
    }
}

/// The stock constructor, which is among the last, has now chosen its file and its time to write.
fn after_constructors() {
    keeping_errno(|| {
        destination::settle();
        share_map_budget();
        exit::after_constructors();
    });
}
