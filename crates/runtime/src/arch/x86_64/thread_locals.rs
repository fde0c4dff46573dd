//! Finds the calling thread's biases, and lets code that counts find them without calling the loader.
//!
//! The runtime reaches them through a TLS descriptor. For that, glibc puts a library's thread-locals
//! at the same distance from every thread's pointer if it can, and never refuses the library.
//!
//! | Where they are | Code that counts |
//! |---|---|
//! | At one distance, in *static TLS* | loads the bias itself, by the distance that we publish |
//! | In a block that each thread allocates | enters the claim, which first looks in the thread's *DTV*: glibc's table of those blocks |

use core::arch::{asm, global_asm};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Relaxed, Release};

use instrlower_format::symbol;

use crate::arch::{hidden_function, hidden_words};

global_asm!(hidden_words!(".bss.instrlower", "aw", symbol!(bias_offset)));

unsafe extern "C" {
    #[link_name = symbol!(bias_offset)]
    safe static BIAS_OFFSET: AtomicUsize;
}

/// What a descriptor's second word points at, for thread-locals that are not static.
#[repr(C)]
struct DynamicPlace {
    module: usize,
    offset_in_block: usize,
    /// A DTV that is older knows nothing of this image.
    generation: usize,
}

/// The first word of a DTV is its generation, and its length lies one entry before that.
const DTV_ENTRY_SIZE: usize = 16;

/// No DTV is this new, so none is used until [`publish_biases`] has checked one.
static GENERATION: AtomicUsize = AtomicUsize::new(usize::MAX);
static OFFSET_IN_DTV: AtomicUsize = AtomicUsize::new(0);
static OFFSET_IN_BLOCK: AtomicUsize = AtomicUsize::new(0);

/// The descriptor's address, and the distance from the thread pointer to the biases. In an
/// executable the linker rewrites the two instructions, and both are the distance.
fn call_descriptor() -> (usize, usize) {
    let (descriptor, offset);
    // SAFETY: this is the ABI's sequence. It may call `malloc`, and some releases of glibc then
    // preserve no more than a C function would.
    unsafe {
        asm!(
            concat!("lea ", symbol!(thread_counter_bias), "@tlsdesc(%rip), %rax"),
            "mov %rax, %r12",
            concat!("call *", symbol!(thread_counter_bias), "@tlscall(%rax)"),
            out("r12") descriptor, out("rax") offset,
            clobber_abi("C"), options(att_syntax),
        );
    }
    (descriptor, offset)
}

/// The first two words of the thread's control block: its own address, and its DTV's.
fn thread_pointer_and_dtv() -> (usize, usize) {
    let (pointer, dtv);
    // SAFETY: every thread has a control block.
    unsafe {
        asm!(
            "mov %fs:0, {}", "mov %fs:8, {}", out(reg) pointer, out(reg) dtv,
            options(att_syntax, nostack, readonly, preserves_flags),
        );
    }
    (pointer, dtv)
}

pub fn thread_biases() -> *const () {
    let (_, offset) = call_descriptor();
    thread_pointer_and_dtv().0.wrapping_add(offset) as *const ()
}

/// Has the loader allocate the calling thread's biases, unless they are known to be static. That runs the
/// program's `malloc`, so the thread must still have its own stack and signal mask.
///
/// # Safety
/// `spare_page` must give the owner of an unused page, and its end. The vector state is kept there,
/// since little stack may be left.
pub unsafe fn allocate_biases<Page>(spare_page: impl FnOnce() -> Option<(Page, usize)>) {
    extern "C" fn touch() {
        call_descriptor();
    }
    if BIAS_OFFSET.load(Relaxed) == 0
        && let Some((_page, end)) = spare_page()
    {
        // SAFETY: the state fits into a page, which is kept until the call returns.
        unsafe { super::call_saving_vectors(end, touch) };
    }
}

/// Lets every thread find its biases the short way.
pub fn publish_biases() {
    if BIAS_OFFSET.load(Relaxed) != 0 || GENERATION.load(Relaxed) != usize::MAX {
        return;
    }
    let (descriptor, offset) = call_descriptor();
    let (thread_pointer, dtv) = thread_pointer_and_dtv();
    // SAFETY: these are a descriptor and a DTV, of which only words within their lengths are read.
    let word = |address: usize| unsafe { *(address as *const usize) };
    if descriptor == offset || word(descriptor + 8) == offset {
        return BIAS_OFFSET.store(offset, Relaxed);
    }
    // SAFETY: the descriptor is not a static one, and lives as long as the image.
    let place = unsafe { &*(word(descriptor + 8) as *const DynamicPlace) };
    let entry = place.module * DTV_ENTRY_SIZE;
    let agrees_with_loader = place.generation <= word(dtv)
        && place.module <= word(dtv - DTV_ENTRY_SIZE)
        && word(dtv + entry) + place.offset_in_block == thread_pointer.wrapping_add(offset);
    if agrees_with_loader {
        OFFSET_IN_DTV.store(entry, Relaxed);
        OFFSET_IN_BLOCK.store(place.offset_in_block, Relaxed);
        GENERATION.store(place.generation, Release);
    }
}

// Gives the counter bias in %r10, after a claim if the thread needs one, and jumps to %r11. It
// preserves all else but the flags. Its caller may have data below the stack pointer, and could not
// move that pointer without confusing unwinders.
#[cfg(not(test))]
global_asm!(
    ".pushsection .text.instrlower, \"ax\", @progbits",
    hidden_function!(symbol!(claim_slab_by_jump)),
    r#"
    .cfi_startproc
    .cfi_def_cfa_offset 0
    .cfi_register %rip, %r11
    // Look in the DTV.
    mov %fs:8, %r10
    mov (%r10), %r10
    cmp {generation}(%rip), %r10
    jb 2f
    mov %fs:8, %r10
    add {in_dtv}(%rip), %r10
    mov (%r10), %r10
    // A block that the thread has yet to allocate is -1.
    test %r10, %r10
    jle 3f
    add {in_block}(%rip), %r10
    mov (%r10), %r10
    test %r10, %r10
    jz 3f
    notrack jmp *%r11

    // Look in static TLS. The caller's own test fails, though rarely, for a bias that is set but has
    // no bit in common with the distance.
2:  mov {bias_offset}(%rip), %r10
    test %r10, %r10
    jz 3f
    mov %fs:(%r10), %r10
    test %r10, %r10
    jz 3f
    notrack jmp *%r11

    // Claim.
3:  lea -128(%rsp), %rsp
    .cfi_adjust_cfa_offset 128
    push %r11
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rip, 0
    push %rax
    .cfi_adjust_cfa_offset 8
    "#,
    concat!("call ", symbol!(claim_slab)),
    // The thread has its block by now, so this call preserves every register but %rax.
    concat!("lea ", symbol!(thread_counter_bias), "@tlsdesc(%rip), %rax"),
    concat!("call *", symbol!(thread_counter_bias), "@tlscall(%rax)"),
    r#"
    mov %fs:(%rax), %r10
    pop %rax
    .cfi_adjust_cfa_offset -8
    pop %r11
    .cfi_adjust_cfa_offset -8
    .cfi_register %rip, %r11
    lea 128(%rsp), %rsp
    .cfi_adjust_cfa_offset -128
    notrack jmp *%r11
    .cfi_endproc
    .popsection
    "#,
    generation = sym GENERATION,
    in_dtv = sym OFFSET_IN_DTV,
    in_block = sym OFFSET_IN_BLOCK,
    bias_offset = sym BIAS_OFFSET,
    options(att_syntax),
);
