//! The host's `cl::opt`s, which users set with `-mllvm`.
//!
//! LLVM keeps no record of an option's type, and reading it as another is undefined. So a value can
//! be read only through a constant below, which pairs a name with the type that every supported
//! release declares for it.

use super::shim::{self, Callback, Opaque, text};

pub struct ClOpt<T> {
    name: &'static str,
    read: unsafe extern "C" fn(Opaque) -> T,
}

pub const ATOMIC_COUNTER_UPDATE_PROMOTED: ClOpt<bool> = switch("atomic-counter-update-promoted");
pub const ATOMIC_FIRST_COUNTER: ClOpt<bool> = switch("atomic-first-counter");
pub const CONDITIONAL_COUNTER_UPDATE: ClOpt<bool> = switch("conditional-counter-update");
pub const DEBUG_INFO_CORRELATE: ClOpt<bool> = switch("debug-info-correlate");
pub const DO_COUNTER_PROMOTION: ClOpt<bool> = switch("do-counter-promotion");
pub const ENABLE_NAME_COMPRESSION: ClOpt<bool> = switch("enable-name-compression");
pub const ENABLE_SAMPLED_INSTRUMENTATION: ClOpt<bool> = switch("enable-sampled-instrumentation");
pub const ENABLE_VTABLE_VALUE_PROFILING: ClOpt<bool> = switch("enable-vtable-value-profiling");
pub const HASH_BASED_COUNTER_SPLIT: ClOpt<bool> = switch("hash-based-counter-split");
pub const INSTRPROF_ATOMIC_COUNTER_UPDATE_ALL: ClOpt<bool> =
    switch("instrprof-atomic-counter-update-all");
pub const ITERATIVE_COUNTER_PROMOTION: ClOpt<bool> = switch("iterative-counter-promotion");
pub const RUNTIME_COUNTER_RELOCATION: ClOpt<bool> = switch("runtime-counter-relocation");
pub const SAMPLED_INSTRUMENTATION: ClOpt<bool> = switch("sampled-instrumentation");
pub const VP_STATIC_ALLOC: ClOpt<bool> = switch("vp-static-alloc");

pub const MAX_COUNTER_PROMOTIONS_PER_LOOP: ClOpt<u32> = ClOpt {
    name: "max-counter-promotions-per-loop",
    read: shim::instrlower_option_unsigned,
};
/// An enumeration, in which 0 is no correlation.
pub const PROFILE_CORRELATE: ClOpt<u32> = ClOpt {
    name: "profile-correlate",
    read: shim::instrlower_option_correlation,
};
pub const VP_COUNTERS_PER_SITE: ClOpt<f64> = ClOpt {
    name: "vp-counters-per-site",
    read: shim::instrlower_option_double,
};

const fn switch(name: &'static str) -> ClOpt<bool> {
    let read = shim::instrlower_option_bool;
    ClOpt { name, read }
}

impl<T> ClOpt<T> {
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The value, given or default. `None` if this release lacks the option.
    pub fn value(&self) -> Option<T> {
        // SAFETY: the option lives as long as the process, and `read` is for its type.
        find(self.name).map(|option| unsafe { (self.read)(option) })
    }

    /// The value, if it was written on the command line.
    pub fn given(&self) -> Option<T> {
        self.value().filter(|_| is_given(self.name))
    }
}

impl ClOpt<bool> {
    /// A switch that this release lacks is off.
    pub fn is_on(&self) -> bool {
        self.value() == Some(true)
    }

    /// Whether the command line says `=false`, whatever the default.
    pub fn is_turned_off(&self) -> bool {
        self.given() == Some(false)
    }
}

fn find(name: &str) -> Option<Opaque> {
    // SAFETY: the text outlives the call.
    let option = unsafe { shim::instrlower_option(text(name)) };
    (!option.is_null()).then_some(option)
}

/// Whether an option of any type was written on the command line.
pub fn is_given(name: &str) -> bool {
    // SAFETY: the option lives as long as the process.
    find(name).is_some_and(|option| unsafe { shim::instrlower_option_is_given(option) })
}

/// Adds a string option unless there is one of that name, and calls `on_value` at each occurrence.
pub fn add(name: &'static str, help: &'static str, on_value: fn(&[u8])) {
    if find(name).is_some() {
        return;
    }
    let on_value = Callback::new(move |_, value, _| {
        on_value(value);
        true
    });
    // SAFETY: LLVM keeps both texts, which are static.
    unsafe { shim::instrlower_add_option(text(name), text(help), on_value) }
}
