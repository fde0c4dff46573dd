//! `instrlower_test`, which takes every image of the process from one test to the next.
//!
//! Each image has its own runtime. They find each other by an ELF note, which leads to a word that holds
//! the image's [`Handler`] while it counts into a store. The loader lists the notes, and unloads nothing
//! meanwhile. Later images and other programs read the name from the environment.

use core::arch::global_asm;
use core::ffi::{CStr, c_char};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use core::{mem, ptr};

use instrlower_format::store::TEST_VARIABLE;
use instrlower_format::store::switch::Names;

use super::{claim, gather};
use crate::image::elf;
use crate::os::glibc::{self, keeping_errno};
use crate::os::memory::Mapping;
use crate::os::process_wide::ProcessWide;
use crate::pool;
use crate::slab::locked;

/// It takes the two terminated strings of [`Names`]. Images of any release may meet in one process, so
/// another signature needs another [`NOTE_TYPE`].
type Handler = unsafe extern "C" fn(*const c_char, *const c_char);

const NOTE_OWNER: &CStr = c"instrlower";
const NOTE_TYPE: u32 = 1;

/// It is null until the image has been relocated and has a store.
static HANDLER: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());

global_asm!(
    ".pushsection .note.instrlower, \"a\", @note",
    ".p2align 2",
    ".long {owner_size}, 4, {kind}",
    ".asciz \"instrlower\"",
    ".p2align 2",
    ".long {handler} - .",
    ".popsection",
    owner_size = const NOTE_OWNER.count_bytes() + 1,
    kind = const NOTE_TYPE,
    handler = sym HANDLER,
);

/// For the image's constructor.
pub fn subscribe() {
    if pool::store().is_some() {
        HANDLER.store(handle as Handler as *mut (), Release);
        // The store may have been opened before a switch that has passed this image by.
        if let Some(test) = glibc::environment(TEST_VARIABLE) {
            switch(Names { test, outer: &[] });
        }
    }
}

/// For when the image's run ends.
pub fn unsubscribe() {
    HANDLER.store(ptr::null_mut(), Release);
}

/// # Safety
/// The name must be null or a terminated string.
pub unsafe extern "C" fn instrlower_test(name: *const c_char) {
    // SAFETY: the caller answers for the string.
    let name = unsafe { glibc::string(name) }.filter(|name| !name.is_empty());
    keeping_errno(|| {
        let outer = outer_test();
        let test = name.unwrap_or(outer);
        // It is never removed, since that could move the environment under another thread.
        glibc::set_environment(TEST_VARIABLE, Some(test));
        let outer = if test == outer { c"" } else { outer };
        elf::for_each_loaded_note(NOTE_OWNER, NOTE_TYPE, |contents| {
            let distance = contents.first_chunk().copied().map(i32::from_ne_bytes);
            let word =
                |it| (contents.as_ptr().expose_provenance()).wrapping_add_signed(it as isize);
            let Some(word) = distance.map(word) else {
                return;
            };
            // SAFETY: the note leads to a word like `HANDLER`, in an image that stays loaded meanwhile.
            unsafe {
                let handler = (*ptr::with_exposed_provenance::<AtomicPtr<()>>(word)).load(Acquire);
                if let Some(handler) = mem::transmute::<*mut (), Option<Handler>>(handler) {
                    handler(test.as_ptr(), outer.as_ptr());
                }
            }
        });
    });
}

/// What the variable said before the process's first switch.
fn outer_test() -> &'static CStr {
    let copy_variable = || {
        let name = glibc::environment(TEST_VARIABLE).unwrap_or_default();
        let mut copy = Mapping::zeroed(name.len() + 1).ok()?;
        copy.bytes()[..name.len()].copy_from_slice(name);
        Some(ptr::with_exposed_provenance_mut(copy.leak().start()))
    };
    let find = || {
        let saved = &ProcessWide::get()?.outer_test;
        if saved.load(Acquire).is_null() {
            let _ = saved.compare_exchange(ptr::null_mut(), copy_variable()?, AcqRel, Acquire);
        }
        // SAFETY: it is a terminated string, in pages that were leaked.
        unsafe { glibc::string(saved.load(Acquire)) }
    };
    find().unwrap_or_default()
}

unsafe extern "C" fn handle(test: *const c_char, outer: *const c_char) {
    // SAFETY: a `Handler` is given terminated strings.
    let [test, outer] = [test, outer].map(|name| unsafe { CStr::from_ptr(name) }.to_bytes());
    switch(Names { test, outer });
}

fn switch(names: Names) {
    let Some((pool, store)) = pool::current().zip(pool::store()) else {
        return;
    };
    claim::claim_slab();
    locked(|lock| {
        if store.must_switch(lock, names.test) {
            gather::into_pool(lock, pool);
            store.switch(lock, names);
        }
    });
}
