//! AArch64.

use core::arch::{asm, global_asm};

use instrlower_format::symbol;

use super::assembly::{hidden_function, relay_code};

/// Returns the result, or an error number negated.
///
/// # Safety
/// The arguments must be what the call needs, and what it does to memory must be sound.
#[inline(always)]
pub unsafe fn syscall(number: u32, arguments: [usize; 6]) -> isize {
    let result;
    // SAFETY: this is the kernel's calling convention; the caller answers for the rest.
    unsafe {
        asm!(
            "svc 0",
            in("x8") number as usize,
            inlateout("x0") arguments[0] => result,
            in("x1") arguments[1], in("x2") arguments[2], in("x3") arguments[3],
            in("x4") arguments[4], in("x5") arguments[5],
            options(nostack),
        );
    }
    result
}

// The TLS descriptor sequence, word for word: in an executable the linker rewrites it.
global_asm!(
    ".pushsection .text.instrlower, \"ax\", @progbits",
    hidden_function!("__instrlower_biases"),
    ".cfi_startproc",
    "str x30, [sp, #-16]!",
    ".cfi_def_cfa_offset 16",
    ".cfi_offset x30, -16",
    concat!("adrp x0, :tlsdesc:", symbol!(thread_counter_bias)),
    concat!(
        "ldr x1, [x0, :tlsdesc_lo12:",
        symbol!(thread_counter_bias),
        "]"
    ),
    concat!("add x0, x0, :tlsdesc_lo12:", symbol!(thread_counter_bias)),
    concat!(".tlsdesccall ", symbol!(thread_counter_bias)),
    "blr x1",
    "mrs x1, tpidr_el0",
    "add x0, x0, x1",
    "ldr x30, [sp], #16",
    ".cfi_def_cfa_offset 0",
    ".cfi_restore x30",
    "ret",
    ".cfi_endproc",
    ".popsection",
);

unsafe extern "C" {
    #[link_name = "__instrlower_biases"]
    pub safe fn thread_biases() -> *const ();
}

/// Code that counts has TLS descriptors of its own here.
pub fn publish_biases() {}

/// That code has allocated the biases before it claims.
///
/// # Safety
/// Nothing is needed here.
pub unsafe fn allocate_biases<Page>(_spare_page: impl FnOnce() -> Option<(Page, usize)>) {}

macro_rules! jump {
    ($target:literal) => {
        concat!("b ", $target)
    };
}
pub(crate) use jump;

relay_code!(
    r#"
    stp x29, x30, [sp, #-32]!
    mov x29, sp
    str x19, [sp, #16]
    ldr x0, 9f
2:  ldaxr x1, [x0]
    add x1, x1, #1
    stlxr w2, x1, [x0]
    cbnz w2, 2b
    add x19, x0, #8
3:  ldar x19, [x19]
    cbz x19, 4f
    ldr x0, [x19, #8]
    blr x0
    b 3b
4:  ldr x0, 9f
5:  ldaxr x1, [x0]
    sub x1, x1, #1
    stlxr w2, x1, [x0]
    cbnz w2, 5b
    ldr x19, [sp, #16]
    ldp x29, x30, [sp], #32
    ret
    "#,
    r#"
    ldr x0, 9f
    str xzr, [x0]
    ret
    "#
);

/// Returns Valgrind's answer, or 0.
pub fn valgrind_request(request: &[usize; 6]) -> usize {
    let answer;
    // SAFETY: the rotations add up to two whole turns. Valgrind only reads the request.
    unsafe {
        asm!(
            "ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61",
            "orr x10, x10, x10",
            in("x4") request, inout("x3") 0_usize => answer,
            options(nostack),
        );
    }
    answer
}

/// Defines a function that calls `$claim`. It has LLVM's `preserve_most` convention: beyond the
/// usual registers, it preserves x9 to x15. `$labels` is the assembly that names it.
macro_rules! claim_entry {
    ($labels:expr, $claim:path) => {
        core::arch::global_asm!(
            ".pushsection .text.instrlower, \"ax\", @progbits",
            $labels,
            r#"
            .cfi_startproc
            stp x29, x30, [sp, #-80]!
            .cfi_def_cfa_offset 80
            .cfi_offset x29, -80
            .cfi_offset x30, -72
            mov x29, sp
            stp x9, x10, [sp, #16]
            stp x11, x12, [sp, #32]
            stp x13, x14, [sp, #48]
            str x15, [sp, #64]
            bl {claim}
            ldp x9, x10, [sp, #16]
            ldp x11, x12, [sp, #32]
            ldp x13, x14, [sp, #48]
            ldr x15, [sp, #64]
            ldp x29, x30, [sp], #80
            .cfi_def_cfa_offset 0
            .cfi_restore x29
            .cfi_restore x30
            ret
            .cfi_endproc
            .popsection
            "#,
            claim = sym $claim,
        );
    };
}
pub(crate) use claim_entry;

// As a signal frame, it does not stop gdb's backtrace when the new stack lies above the old.
global_asm!(
    ".pushsection .text.instrlower, \"ax\", @progbits",
    hidden_function!("__instrlower_call_on_stack"),
    r#"
    .cfi_startproc
    .cfi_signal_frame
    stp x29, x30, [sp, #-16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    mov sp, x0
    blr x1
    mov sp, x29
    .cfi_def_cfa_register sp
    ldp x29, x30, [sp], #16
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    .cfi_endproc
    .popsection
    "#,
);

// None of these touches the stack, so one empty unwind entry describes them all. Each works from the
// end: whole words first, then the bytes that are left.
#[cfg(not(test))]
global_asm!(
    r#"
    .pushsection .text.instrlower, "ax", @progbits
    .p2align 2
    .cfi_startproc
2:  sub x2, x2, #8
    ldr x3, [x1, x2]
    str x3, [x0, x2]
memcpy:
    cmp x2, #8
    b.hs 2b
3:  cbz x2, 9f
    sub x2, x2, #1
    ldrb w3, [x1, x2]
    strb w3, [x0, x2]
    b 3b

memset:
    and x1, x1, #0xff
    mov x3, #0x0101010101010101
    mul x1, x1, x3
2:  cmp x2, #8
    b.lo 3f
    sub x2, x2, #8
    str x1, [x0, x2]
    b 2b
3:  cbz x2, 9f
    sub x2, x2, #1
    strb w1, [x0, x2]
    b 3b

bcmp:
2:  cmp x2, #8
    b.lo 3f
    sub x2, x2, #8
    ldr x3, [x0, x2]
    ldr x4, [x1, x2]
    cmp x3, x4
    b.eq 2b
    b 4f
3:  cmp x2, #0
    b.eq 4f
    sub x2, x2, #1
    ldrb w3, [x0, x2]
    ldrb w4, [x1, x2]
    cmp w3, w4
    b.eq 3b
4:  cset w0, ne
    ret

strlen:
    mov x1, x0
    mov x0, #-1
2:  add x0, x0, #1
    ldrb w2, [x1, x0]
    cbnz w2, 2b
9:  ret
    .cfi_endproc
    .popsection
    "#,
);

/// Starts to load an address, which need not be mapped, into the cache.
#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: it has no effect that a program can see.
    unsafe {
        asm!("prfm pldl1keep, [{}]", in(reg) address, options(nomem, nostack, preserves_flags))
    };
}
