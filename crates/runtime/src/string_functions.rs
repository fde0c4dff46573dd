//! The string functions that compiled Rust calls, as local symbols that only this object sees.
//!
//! The C library's will not do. A program may replace them with counting ones, whose counts would
//! then include the runtime's calls, and sanitizers replace them with ones that report races and
//! uninitialised reads in memory that they did not see being mapped.

core::arch::global_asm!(
    r#"
    .pushsection .text.instrlower, "ax", @progbits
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
    .popsection
    "#,
    options(att_syntax),
);
