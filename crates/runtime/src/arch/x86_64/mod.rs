//! x86-64.

mod thread_locals;

use core::arch::{asm, global_asm};
use core::sync::atomic::AtomicU8;

pub use self::thread_locals::{allocate_biases, publish_biases, thread_biases};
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

macro_rules! jump {
    ($target:literal) => {
        concat!("jmp ", $target)
    };
}
pub(crate) use jump;

relay_code!(
    r#"
    endbr64
    push %rbx
    mov 9f(%rip), %rax
    lock incq (%rax)
    mov 8(%rax), %rbx
2:  test %rbx, %rbx
    jz 3f
    call *8(%rbx)
    mov (%rbx), %rbx
    jmp 2b
3:  mov 9f(%rip), %rax
    lock decq (%rax)
    pop %rbx
    ret
    "#,
    r#"
    endbr64
    mov 9f(%rip), %rax
    movq $0, (%rax)
    ret
    "#,
    att_syntax
);

/// Returns Valgrind's answer, or 0.
pub fn valgrind_request(request: &[usize; 6]) -> usize {
    let answer;
    // SAFETY: the rotations add up to two whole turns. Valgrind only reads the request.
    unsafe {
        asm!(
            "rol rdi, 3; rol rdi, 13; rol rdi, 61; rol rdi, 51; xchg rbx, rbx",
            in("rax") request, inout("rdx") 0_usize => answer,
            options(nostack),
        );
    }
    answer
}

/// Defines a function that calls `$claim` and preserves every register but the flags. Of the vector
/// state, it saves only what Rust uses without AVX, so `$claim` must call no other code itself.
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
            .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
            push %\register
            .endr
            sub $256, %rsp
            and $-16, %rsp
            .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
            movaps %xmm\n, 16*\n(%rsp)
            .endr
            call {claim}
            .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
            movaps 16*\n(%rsp), %xmm\n
            .endr
            lea -72(%rbp), %rsp
            .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp
            pop %\register
            .endr
            .cfi_def_cfa %rsp, 8
            .cfi_restore %rbp
            ret
            .cfi_endproc
            .popsection
            "#,
            claim = sym $claim,
            options(att_syntax),
        );
    };
}
pub(crate) use claim_entry;

/// How to save vector state here: 0 until known, then 1 for FXSAVE or 2 for XSAVE.
/// CPUID is slow in a virtual machine.
static SAVE_METHOD: AtomicU8 = AtomicU8::new(0);

/// x87, SSE, AVX, the three parts of AVX-512, and APX. Nothing that the runtime calls uses AMX.
const XSAVE_COMPONENTS: u32 = 0b111 | 0b111 << 5 | 1 << 19;
/// Those components end at byte 2,688, a multiple of the 64 that XSAVE must be aligned to.
const XSAVE_SIZE: usize = 2688;

unsafe extern "C" {
    /// As `call_on_stack`, but only the vector state goes below `top`, and the stack stays the same.
    #[link_name = "__instrlower_call_saving_vectors"]
    fn call_saving_vectors(top: usize, function: extern "C" fn());
}

// The two differ in %r8, which is the new stack pointer or 0. As a signal frame, the second does not
// stop gdb's backtrace when the new stack lies above the old.
global_asm!(
    ".pushsection .text.instrlower, \"ax\", @progbits",
    hidden_function!("__instrlower_call_saving_vectors"),
    r#"
    .cfi_startproc
    xor %r8d, %r8d
    jmp 5f
    .cfi_endproc
    "#,
    hidden_function!("__instrlower_call_on_stack"),
    r#"
    .cfi_startproc
    .cfi_signal_frame
    lea -{size}(%rdi), %r8
5:  push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    push %rbx
    .cfi_offset %rbx, -24
    and $-16, %rsp
    test %r8, %r8
    cmovnz %r8, %rsp

    movzbl {method}(%rip), %ecx
    test %ecx, %ecx
    jnz 2f
    mov $1, %eax
    cpuid
    shr $27, %ecx // OSXSAVE
    and $1, %ecx
    inc %ecx
    mov %cl, {method}(%rip)
2:  lea -{size}(%rdi), %rbx
    cmp $1, %ecx
    je 3f

    // XRSTOR faults on anything left in the header.
    .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
    movq $0, \offset(%rbx)
    .endr
    mov ${components}, %eax
    xor %edx, %edx
    xsave64 (%rbx)
    call *%rsi
    mov ${components}, %eax
    xor %edx, %edx
    xrstor64 (%rbx)
    jmp 4f

3:  fxsave64 (%rbx)
    call *%rsi
    fxrstor64 (%rbx)

4:  lea -8(%rbp), %rsp
    pop %rbx
    .cfi_restore %rbx
    pop %rbp
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    ret
    .cfi_endproc
    .popsection
    "#,
    method = sym SAVE_METHOD,
    components = const XSAVE_COMPONENTS,
    size = const XSAVE_SIZE,
    options(att_syntax),
);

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

/// Starts to load an address, which need not be mapped, into the cache.
#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: it has no effect that a program can see.
    unsafe { asm!("prefetcht0 [{}]", in(reg) address, options(nomem, nostack, preserves_flags)) };
}
