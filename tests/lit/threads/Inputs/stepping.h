// The trap flag of x86-64, which raises SIGTRAP after each instruction.
#pragma once

// Functions of their own keep the unwind tables right while the flags are on the stack.
void start_stepping(void), stop_stepping(void);
__asm__(".macro change_flags name, operation, bits\n"
        "\\name: .cfi_startproc\n pushfq\n .cfi_adjust_cfa_offset 8\n \\operation $\\bits, (%rsp)\n"
        "popfq\n .cfi_adjust_cfa_offset -8\n ret\n .cfi_endproc\n .endm\n"
        ".pushsection .text\n"
        "change_flags start_stepping, orq, 0x100\n"
        "change_flags stop_stepping, andq, ~0x100\n"
        ".popsection");
