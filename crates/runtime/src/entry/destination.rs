//! Where the profile goes.
//!
//! The stock runtime must never see `%c`: it would map a file that no thread counts in. So patterns
//! pass through here, which follows its rules. A call outranks the environment, which outranks the
//! compiler's pattern, and once a pattern with `%c` has taken effect, no other does.
//!
//! For the stock runtime, the environment takes effect after the program's constructors. Our pool
//! starts before them, so that they are counted through a kill. Until then it is *provisional*.

use core::ffi::{CStr, c_int};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{claim, gather};
use crate::counts::Counts;
use crate::image::stock;
use crate::os::memory::Mapping;
use crate::os::report::Warning;
use crate::os::text::Text;
use crate::pool::{self, Pool, Trouble, pattern};
use crate::slab::{Lock, locked, registry};

static IS_SETTLED: AtomicBool = AtomicBool::new(false);
static IS_NAMED_BY_CALL: AtomicBool = AtomicBool::new(false);
/// Whether the stock runtime got its pattern from us, and so would ignore the environment's.
static IS_NAMED_BY_US: AtomicBool = AtomicBool::new(false);
static IS_FILE_OBJECT: AtomicBool = AtomicBool::new(false);

/// Takes `%c` in the initial pattern away from the stock constructor.
pub fn start() {
    let has_pool = locked(|_| pool::current_or_initial()).is_some();
    let initial = stock::initial_pattern();
    if !IS_NAMED_BY_CALL.load(Relaxed) && (has_pool || pattern::is_continuous(initial)) {
        go_continuous(initial);
    }
}

/// Ends the time in which a pool is provisional.
pub fn settle() {
    IS_SETTLED.store(true, Relaxed);
}

/// Reads the environment again.
pub fn follow_environment() {
    let initial = stock::initial_pattern();
    if IS_NAMED_BY_CALL.load(Relaxed) || (stock::is_continuous() && pool::current().is_none()) {
        return;
    }
    if let Some(old) = pool::current() {
        if !old.has_pattern(initial) {
            locked(|lock| gather::into_pool(lock, old));
            pool::replace(None);
            locked(gather::leave_files);
            gather::reset_stock_counters();
            stock::step_back_in();
        }
        go_continuous(initial);
    } else if pattern::is_continuous(initial) {
        go_continuous(initial);
    } else if IS_NAMED_BY_US.load(Relaxed) {
        with_ordinary_pattern(initial, stock::set_pattern);
    } else {
        stock::initialize_file();
    }
}

/// `None` asks for the default pattern.
pub fn set_pattern(pattern: Option<&CStr>) {
    locked(|_| pool::forgo_initial());
    let text = pattern.map_or(&[][..], CStr::to_bytes);
    let follows_initial = IS_NAMED_BY_US.load(Relaxed) || pool::current().is_some();
    if follows_initial && !IS_SETTLED.load(Relaxed) && !IS_NAMED_BY_CALL.load(Relaxed) {
        stock::step_back_in();
        locked(withdraw_pool);
    }
    if stock::is_continuous() || pool::current().is_some() {
        return;
    }
    IS_NAMED_BY_CALL.store(true, Relaxed);
    match pattern::is_continuous(text) {
        true => go_continuous(text),
        false => stock::set_pattern(pattern),
    }
}

/// Takes this process's counts back out of the pool's files, as if there had never been a pool.
fn withdraw_pool(lock: &Lock) {
    let Some(pool) = pool::replace(None) else {
        return;
    };
    // Without the memory for that, they stay in the files.
    if gather::add_files_to(lock, Counts::stock()).is_ok() {
        for entry in registry::entries() {
            entry.with_file(lock, |file| {
                file.reset().inspect(|()| pool.remove_if_blank(file))
            });
        }
    }
    gather::leave_files(lock);
}

/// Moves to a pool, if there is or can be one.
fn go_continuous(pattern: &[u8]) {
    claim::claim_slab();
    let has_pool = locked(|lock| {
        let Some(pool) = pool::current().or_else(|| Pool::new(pattern)) else {
            return false;
        };
        pool::replace(Some(pool));
        let in_memory = || registry::entries().filter(|entry| entry.in_memory(lock).is_some());
        // At start-up there is nothing to save, and looking would cost a pass over the counters.
        if in_memory().next().is_some() {
            gather::into_pool(lock, pool);
            if in_memory().any(|entry| !entry.is_installed() && !entry.is_abandoned()) {
                pool.warn_of_counts_in_memory(Trouble::StartedLate);
            }
        }
        true
    });
    IS_NAMED_BY_US.store(true, Relaxed);
    with_ordinary_pattern(
        pattern,
        if has_pool {
            stock::stand_aside
        } else {
            stock::set_pattern_for_now
        },
    );
}

/// Calls `work` with the pattern without its `%c`, or with `None` for the default pattern.
fn with_ordinary_pattern(pattern: &[u8], work: fn(Option<&CStr>)) {
    match Mapping::zeroed(pattern.len() + 1) {
        Ok(mut buffer) if !pattern.is_empty() => {
            let mut ordinary = Text::new(buffer.bytes());
            pattern::write_without_continuous(pattern, &mut ordinary);
            work(ordinary.as_c_str().ok());
        }
        _ => work(None),
    }
}

/// Whether the profile goes to a `FILE` of the program's.
pub fn is_file_object() -> bool {
    IS_FILE_OBJECT.load(Relaxed)
}

/// `hand_over` gives the stock runtime a file, or takes one away, and returns 0 if that worked.
///
/// Under `%c` the stock runtime maps the file in place of its counters. That ends the pool, whose
/// files keep what was counted so far.
pub fn set_file_object(is_given: bool, hand_over: impl FnOnce() -> c_int) -> c_int {
    static IN_MEMORY: Warning = Warning::new();
    let Some(pool) = pool::current() else {
        if stock::is_continuous() {
            locked(gather::into_stock_counters);
        }
        IS_FILE_OBJECT.store(is_given, Relaxed);
        return hand_over();
    };
    locked(|lock| {
        if gather::into_pool(lock, pool) {
            gather::reset_stock_counters();
        }
        pool::replace(None);
    });
    let status = hand_over();
    if status != 0 {
        pool::replace(Some(pool));
        return status;
    }
    locked(gather::leave_files);
    IN_MEMORY.give(
        b"__llvm_profile_set_file_object",
        format_args!(
            "threads cannot count in one file, so counts reach it only at exit and on \
             __llvm_profile_write_file; to survive a kill, build with the option `atomic` in place of `threads`"
        ),
    );
    status
}
