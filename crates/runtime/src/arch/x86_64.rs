//! x86-64.

use core::arch::{asm, global_asm};
use core::sync::atomic::AtomicU8;

use instrlower_format::symbol;

use super::assembly::hidden_function;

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
            "syscall",
            inlateout("rax") number as isize => result,
            in("rdi") arguments[0], in("rsi") arguments[1], in("rdx") arguments[2],
            in("r10") arguments[3], in("r8") arguments[4], in("r9") arguments[5],
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    result
}

// The general-dynamic sequence, byte for byte: in an executable the linker rewrites it.
global_asm!(
    ".pushsection .text.instrlower, \"ax\", @progbits",
    hidden_function!("__instrlower_biases"),
    ".cfi_startproc",
    "push %rax",
    ".cfi_adjust_cfa_offset 8",
    ".byte 0x66",
    concat!("lea ", symbol!(thread_counter_bias), "@tlsgd(%rip), %rdi"),
    ".byte 0x66, 0x66, 0x48",
    "call __tls_get_addr@PLT",
    "pop %rcx",
    ".cfi_adjust_cfa_offset -8",
    "ret",
    ".cfi_endproc",
    ".popsection",
    options(att_syntax),
);

macro_rules! jump {
    ($target:literal) => {
        concat!("jmp ", $target)
    };
}
pub(crate) use jump;

/// How to save vector state here: 0 until known, then 1 for FXSAVE or 2 for XSAVE.
/// CPUID is slow in a virtual machine.
pub static SAVE_METHOD: AtomicU8 = AtomicU8::new(0);

/// x87, SSE, AVX, the three parts of AVX-512, and APX. Nothing that the runtime calls uses AMX, whose
/// 8 KiB of tiles would overflow a small signal stack.
pub const XSAVE_COMPONENTS: u32 = 0b111 | 0b111 << 5 | 1 << 19;
/// Those components end at byte 2,688.
pub const XSAVE_SIZE: usize = 2688 + 64;

/// Defines a function that calls `$claim`, and preserves every register but the flags.
/// `$labels` is the assembly that names it.
macro_rules! claim_entry {
    ($labels:expr, $claim:path) => {
        core::arch::global_asm!(
            ".pushsection .text.instrlower, \"ax\", @progbits",
            $labels,
            r#"
            .cfi_startproc
            push %rbp
            .cfi_def_cfa_offset 16
            .cfi_offset %rbp, -16
            mov %rsp, %rbp
            .cfi_def_cfa_register %rbp
            .irp register, rbx, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
            push %\register
            .endr
            .cfi_offset %rbx, -24
            sub ${size}, %rsp
            and $-64, %rsp

            movzbl {method}(%rip), %ecx
            test %ecx, %ecx
            jnz 2f
            mov $1, %eax
            cpuid
            shr $27, %ecx // OSXSAVE
            and $1, %ecx
            inc %ecx
            mov %cl, {method}(%rip)
        2:  cmp $1, %ecx
            je 3f

            // XRSTOR faults on anything left in the header.
            .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
            movq $0, \offset(%rsp)
            .endr
            mov ${components}, %eax
            xor %edx, %edx
            xsave64 (%rsp)
            call {claim}
            mov ${components}, %eax
            xor %edx, %edx
            xrstor64 (%rsp)
            jmp 4f

        3:  fxsave64 (%rsp)
            call {claim}
            fxrstor64 (%rsp)

        4:  lea -80(%rbp), %rsp
            .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbx, rbp
            pop %\register
            .endr
            .cfi_def_cfa %rsp, 8
            ret
            .cfi_endproc
            .popsection
            "#,
            claim = sym $claim,
            method = sym $crate::arch::SAVE_METHOD,
            components = const $crate::arch::XSAVE_COMPONENTS,
            size = const $crate::arch::XSAVE_SIZE,
            options(att_syntax),
        );
    };
}
pub(crate) use claim_entry;

// None of these touches the stack, so one empty unwind entry describes them all.
#[cfg(not(test))]
global_asm!(
    r#"
    .pushsection .text.instrlower, "ax", @progbits
    .cfi_startproc
memcpy:
    mov %rdi, %rax
    mov %rdx, %rcx
    rep movsb
    ret

memset:
    mov %rdi, %r8
    mov %esi, %eax
    mov %rdx, %rcx
    rep stosb
    mov %r8, %rax
    ret

bcmp:
    xor %eax, %eax
2:  cmp $8, %rdx
    jb 3f
    sub $8, %rdx
    mov (%rdi,%rdx), %rcx
    xor (%rsi,%rdx), %rcx
    or %rcx, %rax
    jmp 2b
3:  sub $1, %rdx
    jb 4f
    mov (%rdi,%rdx), %cl
    xor (%rsi,%rdx), %cl
    or %cl, %al
    jmp 3b
4:  test %rax, %rax
    setnz %al
    movzbl %al, %eax
    ret

strlen:
    mov $-1, %rax
2:  inc %rax
    cmpb $0, (%rdi,%rax)
    jne 2b
    ret
    .cfi_endproc
    .popsection
    "#,
    options(att_syntax),
);
