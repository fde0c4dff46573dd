//! What the linker put in this image.

use core::{ptr, slice};

use instrlower_format::symbol;
use libc::Elf64_Ehdr;

use crate::os::memory::View;

/// A range of the image's addresses.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Section {
    pub start: usize,
    pub end: usize,
}

impl Section {
    pub fn len(self) -> usize {
        self.end - self.start
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// # Safety
    /// The range must be loaded with the image, hold values of `T`, and not be changing.
    pub(super) unsafe fn contents<T>(self) -> &'static [T] {
        if self.is_empty() {
            return &[];
        }
        let start = ptr::with_exposed_provenance(self.start);
        // SAFETY: the caller answers for it.
        unsafe { slice::from_raw_parts(start, self.len() / size_of::<T>()) }
    }
}

/// The addresses of symbols that may be missing. Rust has no weak references, so the value is
/// written in assembly, below.
#[repr(C)]
pub struct Image {
    records: Section,
    names: Section,
    pub counters: Section,
    pub bitmap: Section,
    pub group_counters: Section,
    share_tables: Section,
    vtables: Section,
    vtable_names: Section,
    stock_counter_bias: Option<&'static usize>,
    stock_bitmap_bias: Option<&'static usize>,
    started_by_hand: Option<&'static u8>,
    no_write_at_exit: Option<&'static u8>,
    pub(super) stock_get_filename: usize,
    pub(super) elf_header: Option<&'static Elf64_Ehdr>,
    /// GNU ld does not define it for a shared library.
    pub(super) constructors_end: usize,
}

macro_rules! addresses_or_null {
    ($($name:expr),* $(,)?) => {
        concat!($(".weak ", $name, "\n.hidden ", $name, "\n.quad ", $name, "\n"),*)
    };
}

macro_rules! sections {
    ($($name:ident),*) => {
        addresses_or_null!($(symbol!(start_of $name), symbol!(end_of $name)),*)
    };
}

core::arch::global_asm!(
    ".pushsection .data.rel.ro.instrlower, \"aw\", @progbits",
    ".p2align 3",
    ".globl __instrlower_image",
    ".hidden __instrlower_image",
    "__instrlower_image:",
    sections!(
        records,
        names,
        counters,
        bitmap,
        group_counters,
        share_tables,
        vtables,
        vtable_names
    ),
    addresses_or_null!(
        symbol!(process_counter_bias),
        symbol!(process_bitmap_bias),
        symbol!(started_by_hand),
        symbol!(no_write_at_exit),
        symbol!(stock get_filename),
        "__ehdr_start",
        "__init_array_end",
    ),
    ".popsection",
);

unsafe extern "C" {
    #[link_name = "__instrlower_image"]
    pub safe static IMAGE: Image;
}

impl Image {
    /// The function records, as words.
    pub(super) fn records(&self) -> &'static [u64] {
        // SAFETY: records are aligned words. Only the values pointer changes, and it is ignored.
        unsafe { self.records.contents() }
    }

    pub(super) fn names(&self) -> &'static [u8] {
        // SAFETY: these are constant bytes.
        unsafe { self.names.contents() }
    }

    pub fn share_tables(&self) -> &'static [u8] {
        // SAFETY: these are constant bytes.
        unsafe { self.share_tables.contents() }
    }

    /// Each vtable record is a name's hash, an address, and a size in the low half of a word.
    pub(super) fn vtables(&self) -> &'static [[u64; 3]] {
        // SAFETY: these are aligned words, which the loader has finished with.
        unsafe { self.vtables.contents() }
    }

    pub fn vtable_names(&self) -> &'static [u8] {
        // SAFETY: these are constant bytes.
        unsafe { self.vtable_names.contents() }
    }

    /// Where the stock runtime keeps counts, and where code built without `threads` counts.
    /// Its biases are 0 unless it has mapped a file of its own.
    pub fn stock_counters(&self) -> View<'static> {
        biased(self.counters, self.stock_counter_bias)
    }

    pub fn stock_bitmap(&self) -> View<'static> {
        biased(self.bitmap, self.stock_bitmap_bias)
    }

    /// The image's own group counters, in which no thread counts.
    pub fn group_totals(&self) -> View<'static> {
        biased(self.group_counters, None)
    }

    pub fn uses_share(&self) -> bool {
        !self.group_counters.is_empty()
    }

    /// Whether the program defines `__llvm_profile_runtime`, so that nothing starts until it says so.
    pub fn is_started_by_hand(&self) -> bool {
        self.started_by_hand.is_some()
    }

    /// Whether the profile is written at exit without the program's asking.
    pub fn writes_at_exit(&self) -> bool {
        !self.is_started_by_hand() && self.no_write_at_exit.is_none()
    }
}

fn biased(section: Section, bias: Option<&usize>) -> View<'static> {
    let start = section.start.wrapping_add(bias.copied().unwrap_or(0));
    // SAFETY: the section is writable, as is the copy that the stock runtime maps at its bias.
    unsafe { View::new(start, section.len()) }
}
