//! What the linker put in this executable or shared library.

use core::arch::global_asm;
use core::{ptr, slice};

use crate::memory::Region;

#[derive(Clone, Copy)]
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

    fn contents<T>(self) -> &'static [T] {
        if self.is_empty() {
            return &[];
        }
        let start = ptr::with_exposed_provenance(self.start);
        // SAFETY: the section is loaded with the image, and the callers know what it holds.
        unsafe { slice::from_raw_parts(start, self.len() / size_of::<T>()) }
    }
}

/// The addresses of symbols that may be missing. Rust has no weak references, so the table is
/// written in assembly.
#[repr(C)]
pub struct Image {
    records: Section,
    names: Section,
    pub counters: Section,
    pub bitmap: Section,
    /// Counters that stand for groups of source counters.
    pub groups: Section,
    share_tables: Section,
    stock_counter_bias: Option<&'static usize>,
    stock_bitmap_bias: Option<&'static usize>,
    no_write_at_exit: Option<&'static u8>,
    header: Option<&'static ElfHeader>,
}

global_asm!(
    r#"
    .macro instrlower_address_or_null name
    .weak \name
    .hidden \name
    .quad \name
    .endm

    .pushsection .data.rel.ro.instrlower, "aw", @progbits
    .p2align 3
    .globl __instrlower_image
    .hidden __instrlower_image
__instrlower_image:
    .irp name, __llvm_prf_data, __llvm_prf_names, __llvm_prf_cnts, __llvm_prf_bits, instrlower_groups, instrlower_tables
    instrlower_address_or_null __start_\name
    instrlower_address_or_null __stop_\name
    .endr
    instrlower_address_or_null __llvm_profile_counter_bias
    instrlower_address_or_null __llvm_profile_bitmap_bias
    instrlower_address_or_null __instrlower_no_write_at_exit
    instrlower_address_or_null __ehdr_start
    .popsection
    "#,
    options(att_syntax),
);

unsafe extern "C" {
    #[link_name = "__instrlower_image"]
    pub safe static IMAGE: Image;
    safe fn getauxval(key: usize) -> usize;
}

#[repr(C)]
struct ElfHeader {
    _identity: [u64; 4],
    segments_offset: usize,
    _sections_and_sizes: [u64; 2],
    segment_count: u16,
}

const PT_LOAD: u32 = 1;
const PT_NOTE: u32 = 4;

#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    _offset: usize,
    address: usize,
    _physical_address: usize,
    file_size: usize,
    _memory_size: usize,
    alignment: usize,
}

impl Image {
    /// The functions' records, as words.
    pub fn records(&self) -> &'static [u64] {
        self.records.contents()
    }

    pub fn records_start(&self) -> usize {
        self.records.start
    }

    pub fn names(&self) -> &'static [u8] {
        self.names.contents()
    }

    /// Where the stock runtime keeps counts, and where code built without `threads` counts.
    /// Its biases are 0 unless it has mapped a file of its own.
    pub fn stock_counters(&self) -> Region<'static> {
        biased(self.counters, self.stock_counter_bias)
    }

    pub fn stock_bitmap(&self) -> Region<'static> {
        biased(self.bitmap, self.stock_bitmap_bias)
    }

    pub fn share_tables(&self) -> &'static [u8] {
        self.share_tables.contents()
    }

    pub fn group_totals(&self) -> Region<'static> {
        biased(self.groups, None)
    }

    /// False if the program defines `__llvm_profile_runtime`, to write its profile itself.
    pub fn writes_at_exit(&self) -> bool {
        self.no_write_at_exit.is_none()
    }

    pub fn is_executable(&self) -> bool {
        const AT_PHDR: usize = 3;
        getauxval(AT_PHDR) == self.segments().as_ptr().addr()
    }

    /// Empty if the linker wrote none.
    pub fn build_id(&self) -> &'static [u8] {
        let mut notes = self
            .segments()
            .iter()
            .filter(|segment| segment.kind == PT_NOTE);
        let found =
            notes.find_map(|notes| find_build_id(self.loaded(notes), notes.alignment.max(4)));
        found.unwrap_or(&[])
    }

    /// The code and constants, which are the same in every run.
    pub fn read_only_segments(&self) -> impl Iterator<Item = &'static [u8]> {
        const WRITABLE: u32 = 2;
        const READABLE: u32 = 4;
        let loads = self
            .segments()
            .iter()
            .filter(|segment| segment.kind == PT_LOAD);
        let read_only = loads.filter(|segment| segment.flags & (READABLE | WRITABLE) == READABLE);
        read_only.map(|segment| self.loaded(segment))
    }

    fn loaded(&self, segment: &Segment) -> &'static [u8] {
        // The first segment to be loaded begins with the header.
        let first = self
            .segments()
            .iter()
            .find(|segment| segment.kind == PT_LOAD);
        let (Some(header), Some(first)) = (self.header, first) else {
            return &[];
        };
        let start = ptr::from_ref(header).addr() + (segment.address - first.address);
        let end = start + segment.file_size;
        Section { start, end }.contents()
    }

    fn segments(&self) -> &'static [Segment] {
        let Some(header) = self.header else {
            return &[];
        };
        let start = ptr::from_ref(header).addr() + header.segments_offset;
        let end = start + usize::from(header.segment_count) * size_of::<Segment>();
        Section { start, end }.contents()
    }
}

/// The address of the executable's `_start`.
pub fn entry_point() -> usize {
    const AT_ENTRY: usize = 9;
    getauxval(AT_ENTRY)
}

fn biased(section: Section, bias: Option<&usize>) -> Region<'static> {
    let start = section.start.wrapping_add(bias.copied().unwrap_or(0));
    // SAFETY: the section is writable, as is the copy that the stock runtime maps at its bias.
    unsafe { Region::new(start, section.len()) }
}

fn find_build_id(mut notes: &[u8], alignment: usize) -> Option<&[u8]> {
    const NT_GNU_BUILD_ID: usize = 3;
    loop {
        let field =
            |index: usize| Some(u32::from_le_bytes(*notes.get(4 * index..)?.first_chunk()?));
        let [owner_len, len, kind] = [field(0)?, field(1)?, field(2)?].map(|field| field as usize);
        let start = (12 + owner_len).next_multiple_of(alignment);
        if kind == NT_GNU_BUILD_ID && field(3)? == u32::from_le_bytes(*b"GNU\0") {
            return notes.get(start..start + len);
        }
        notes = notes.get((start + len).next_multiple_of(alignment)..)?;
    }
}
