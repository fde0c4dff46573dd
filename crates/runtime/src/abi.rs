//! Every symbol that the runtime defines. They are written in assembly because Rust can make
//! neither hidden symbols nor thread-locals without `std`.

use core::arch::global_asm;
use core::sync::atomic::AtomicU8;

use crate::{api, claim, lifecycle};

/// How to save vector state here: 0 until known, then 1 for FXSAVE or 2 for XSAVE.
/// CPUID is slow in a virtual machine.
static SAVE_METHOD: AtomicU8 = AtomicU8::new(0);

/// x87, SSE, AVX, the three parts of AVX-512, and APX. Nothing that the runtime calls uses AMX, whose
/// 8 KiB of tiles would overflow a small signal stack.
const XSAVE_COMPONENTS: u32 = 0b111 | 0b111 << 5 | 1 << 19;
/// Those components end at byte 2,688.
const XSAVE_SIZE: usize = 2688 + 64;

global_asm!(
    r#"
    .macro instrlower_function name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
    .endm

    .macro instrlower_bias name
    .globl \name
    .hidden \name
    .type \name, @object
    .size \name, 8
\name:
    .zero 8
    .endm

    .macro instrlower_forward name, target
    instrlower_function \name
    jmp \target
    .endm

    .pushsection .tbss.instrlower, "awT", @nobits
    .p2align 3
    instrlower_bias __instrlower_counter_bias
    instrlower_bias __instrlower_bitmap_bias
    .popsection

    // Programs may use priorities from 101, so these run before their constructors and after their
    // destructors.
    .pushsection .init_array.100, "aw", @init_array
    .p2align 3
    .quad {start}
    .popsection
    .pushsection .fini_array.100, "aw", @fini_array
    .p2align 3
    .quad {after_destructors}
    .popsection
    .pushsection .fini_array, "aw", @fini_array
    .p2align 3
    .quad {before_exit_handlers}
    .popsection

    .pushsection .text.instrlower, "ax", @progbits
    instrlower_forward __instrlower_write_file, {write_file}
    instrlower_forward __instrlower_dump, {dump}
    instrlower_forward __instrlower_reset_counters, {reset_counters}
    instrlower_forward __instrlower_write_buffer, {write_buffer}
    instrlower_forward __instrlower_set_filename, {set_filename}

    // The general-dynamic sequence, byte for byte: in an executable the linker rewrites it.
    instrlower_function __instrlower_biases
    .cfi_startproc
    push %rax
    .cfi_adjust_cfa_offset 8
    .byte 0x66
    lea __instrlower_counter_bias@tlsgd(%rip), %rdi
    .byte 0x66, 0x66, 0x48
    call __tls_get_addr@PLT
    pop %rcx
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc

    // Preserves every register but the flags. The name is what a user sees who forgot the archive.
    instrlower_function __instrlower_claim_slab__link_with_libinstrlower_rt_a
    instrlower_function __instrlower_claim_slab__link_with_libinstrlower_rt_a__of_abi_version_2_or_later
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
    start = sym lifecycle::start,
    before_exit_handlers = sym lifecycle::before_exit_handlers,
    after_destructors = sym lifecycle::after_destructors,
    write_file = sym api::write_file,
    dump = sym api::dump,
    reset_counters = sym api::reset_counters,
    write_buffer = sym api::write_buffer,
    set_filename = sym api::set_filename,
    claim = sym claim::claim_slab,
    method = sym SAVE_METHOD,
    components = const XSAVE_COMPONENTS,
    size = const XSAVE_SIZE,
    options(att_syntax),
);
