//! Where the profile goes.
//!
//! The stock runtime must never see `%c`: it would map a file that no thread counts in. So patterns
//! pass through here, which follows its rules. A call outranks the environment, which outranks the
//! compiler's pattern, and once a pattern with `%c` has taken effect, no other does.
//!
//! For the stock runtime, the environment takes effect after the program's constructors. Our pool
//! starts before them, so that they are counted through a kill. Until then it is *provisional*.
//!
//! A store outranks every pattern.

use core::ffi::{CStr, c_int};
use core::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

use super::{claim, gather};
use crate::counts::Counts;
use crate::image::{IMAGE, stock};
use crate::os::memory::Mapping;
use crate::os::report::Warning;
use crate::os::text::Text;
use crate::pool::{self, Pool, pattern};
use crate::slab::{Lock, Trouble, locked, registry};

/// Who has given the stock runtime its pattern.
#[derive(Clone, Copy, PartialEq)]
enum Naming {
    /// Nobody, while the constructors run.
    NotYet,
    /// We have, for the environment or the compiler, and a constructor may still choose another.
    Provisional,
    /// It has read the environment itself.
    Stock,
    /// We have, for the environment or the compiler, so it would now ignore the environment.
    Relayed,
    /// The program has, by a call, or we have, for a store.
    Call,
}

static NAMING: AtomicU8 = AtomicU8::new(Naming::NotYet as u8);
static IS_FILE_OBJECT: AtomicBool = AtomicBool::new(false);

impl Naming {
    fn get() -> Self {
        use Naming::*;
        [NotYet, Provisional, Stock, Relayed, Call][usize::from(NAMING.load(Relaxed))]
    }

    fn set(self) {
        NAMING.store(self as u8, Relaxed);
    }
}

/// Takes `%c` in the initial pattern away from the stock constructor.
pub fn start() {
    let has_pool = locked(|_| pool::current_or_initial()).is_some();
    pool::warn_if_store_failed();
    let initial = stock::initial_pattern();
    if has_store() {
        Naming::Call.set();
        go_continuous(b"");
    } else if !IMAGE.is_started_by_hand()
        && Naming::get() != Naming::Call
        && (has_pool || pattern::is_continuous(initial))
    {
        go_continuous(initial);
    }
}

/// The program may call before our constructor has opened the store.
fn has_store() -> bool {
    if pool::wanted_store().is_some() {
        claim::claim_slab();
        locked(|_| pool::current_or_initial());
    }
    pool::store().is_some()
}

/// Follows what the program's constructors have done to the environment and the directory.
/// The stock constructor is usually next.
pub fn follow_constructors() {
    let initial = stock::initial_pattern();
    let is_continuous = pattern::is_continuous(initial);
    match (Naming::get(), pool::current()) {
        (Naming::NotYet, _) if is_continuous && stock::is_continuous() => warn_of_one_file(initial),
        (Naming::NotYet, _) if is_continuous => go_continuous(initial),
        (Naming::Provisional, Some(pool)) if pool.would_be_chosen_by(initial) => {}
        // A constructor has given a `FILE`.
        (Naming::Provisional, None) if stock::is_continuous() => {}
        (Naming::Provisional, _) => {
            withdraw_pattern();
            match is_continuous {
                true => go_continuous(initial),
                false => with_ordinary_pattern(initial, stock::set_pattern),
            }
        }
        _ => {}
    }
}

/// Ends the time in which a pool is provisional.
pub fn settle() {
    match Naming::get() {
        Naming::NotYet => Naming::Stock.set(),
        Naming::Provisional => Naming::Relayed.set(),
        _ => {}
    }
}

/// Reads the environment again.
pub fn follow_environment() {
    let initial = stock::initial_pattern();
    if has_store()
        || Naming::get() == Naming::Call
        || (stock::is_continuous() && pool::current().is_none())
    {
        return;
    }
    if let Some(old) = pool::current() {
        if !old.has_pattern(initial) {
            locked(|lock| gather::into_pool(lock, old));
            pool::replace(None);
            locked(gather::leave_files);
            gather::reset_stock_counters();
            stock::forget_pattern();
        }
        go_continuous(initial);
    } else if pattern::is_continuous(initial) {
        go_continuous(initial);
    } else if matches!(Naming::get(), Naming::Provisional | Naming::Relayed) {
        with_ordinary_pattern(initial, stock::set_pattern);
    } else {
        stock::initialize_file();
    }
}

/// `None` asks for the default pattern.
pub fn set_pattern(pattern: Option<&CStr>) {
    if has_store() {
        return;
    }
    locked(|_| pool::forgo_initial());
    let text = pattern.map_or(&[][..], CStr::to_bytes);
    // A pool may precede even our constructor.
    if let (Naming::Provisional, _) | (Naming::NotYet, Some(_)) = (Naming::get(), pool::current()) {
        withdraw_pattern();
    }
    if stock::is_continuous() || pool::current().is_some() {
        return;
    }
    Naming::Call.set();
    match pattern::is_continuous(text) {
        true => go_continuous(text),
        false => stock::set_pattern(pattern),
    }
}

fn withdraw_pattern() {
    stock::forget_pattern();
    locked(withdraw_pool);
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
    match Naming::get() {
        Naming::NotYet => Naming::Provisional.set(),
        Naming::Stock => Naming::Relayed.set(),
        _ => {}
    }
    with_ordinary_pattern(
        pattern,
        if has_pool {
            stock::feign_continuous_mode
        } else {
            stock::set_provisional_pattern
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
    static IGNORED: Warning = Warning::new();
    const SUBJECT: &[u8] = b"__llvm_profile_set_file_object";
    if has_store() {
        if is_given {
            let cure = "unset INSTRLOWER_STORE to have them there";
            IGNORED.give(
                SUBJECT,
                format_args!("counts go to the store, and not to the file; {cure}"),
            );
        }
        return 0;
    }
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
    warn_of_one_file(SUBJECT);
    status
}

/// The stock runtime has mapped a file in place of its counters.
fn warn_of_one_file(subject: &[u8]) {
    static WARNING: Warning = Warning::new();
    WARNING.give(
        subject,
        format_args!(
            "threads cannot count in one file, so counts reach it only at exit and on \
             __llvm_profile_write_file; to survive a kill, set INSTRLOWER_STORE to a directory"
        ),
    );
}
