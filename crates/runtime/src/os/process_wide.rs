//! The one page that the runtimes of all of a process's libraries share.

use core::ffi::{CStr, c_char};
use core::ptr;
use core::sync::atomic::{AtomicBool, AtomicIsize, AtomicPtr, AtomicUsize};

use super::glibc;
use super::memory::Mapping;
use super::text::Text;

/// The note that holds the page's address. Images of any release may meet in one process, so fields can
/// only be added at the end, where older ones leave zeros.
const NOTE: &CStr = c"instrlower-process-wide-1";

/// It starts as zeros.
#[repr(C)]
pub struct ProcessWide {
    /// The first node of the list of `leftovers`.
    pub leftovers: AtomicPtr<()>,
    /// How much of `map_budget` is spent.
    pub file_mappings: AtomicUsize,
    pub fork_relay: Relay,
    /// The name of the test in which the process was before its first switch.
    pub outer_test: AtomicPtr<c_char>,
}

/// The data of `fork_relay`, whose code relies on this layout.
#[repr(C)]
pub struct Relay {
    /// How many threads are in the relay. A forked child starts again at 0.
    pub running: AtomicIsize,
    /// The first subscription in its list.
    pub first: AtomicPtr<()>,
    pub is_registered: AtomicBool,
}

impl ProcessWide {
    /// It allocates, and two calls must not race, as those of constructors and destructors cannot.
    pub fn get() -> Option<&'static Self> {
        Self::find().or_else(Self::create)
    }

    fn find() -> Option<&'static Self> {
        let address = glibc::read_note(NOTE, |note| note.to_str().ok()?.parse().ok())??;
        // SAFETY: the note names a page that `create` leaked.
        Some(unsafe { &*ptr::with_exposed_provenance(address) })
    }

    fn create() -> Option<&'static Self> {
        let address = Mapping::zeroed(size_of::<Self>()).ok()?.leak().start();
        let mut digits = [0; 24];
        let mut note = Text::new(&mut digits);
        glibc::leave_note(
            NOTE,
            note.format(format_args!("{address}")).as_c_str().ok()?,
        );
        Self::find()
    }
}
