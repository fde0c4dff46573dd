//! The inline assembly by which x86-64 code gets its thread's bias.
//!
//! Instructions are given as bytes, since the assembler may be reading either dialect.

use instrlower_format::symbol;

use crate::llvm::Assembly;

pub struct BiasAssembly {
    /// Enters the runtime's claim, whose declaration is its operand, and gives the bias.
    pub claim: Assembly<'static>,
    /// The rest are the parts of one statement, whose operand is a counter. It starts with one of the
    /// two loads, which claim if they must.
    pub load_in_executable: &'static str,
    pub load_in_library: &'static str,
    /// Adds 1 to the thread's copy of the counter.
    pub increment: &'static str,
    /// Gives the address of that copy.
    pub locate: &'static str,
    pub constraints: &'static str,
}

/// `lea resume(%rip), %r11`: the claim is jumped to, since a call would overwrite the red zone.
macro_rules! return_address {
    () => {
        ".byte 0x4c, 0x8d, 0x1d\n.long .Linstrlower_resume${:uid} - . - 4\n"
    };
}

/// Afterwards %r10 is the bias, and %r11 the address of the next instruction.
macro_rules! enter_claim {
    ($jump:literal) => {
        concat!(
            $jump,
            " ",
            symbol!(claim_slab_by_jump),
            "\n.Linstrlower_resume${:uid}:\n"
        )
    };
}

/// The displacement that makes `(%r10,%r11)` the thread's copy of the counter.
macro_rules! to_counter {
    () => {
        ".long ${1:c} - .Linstrlower_resume${:uid}\n"
    };
}

pub const BIAS_ASSEMBLY: BiasAssembly = BiasAssembly {
    claim: Assembly {
        text: concat!(return_address!(), enter_claim!("jmp")),
        constraints: "={r10},X,~{r11},~{flags},~{memory}",
    },
    load_in_executable: concat!(
        // mov %fs:bias@tpoff, %r10
        ".byte 0x64, 0x4c, 0x8b, 0x14, 0x25\n.long ",
        symbol!(thread_counter_bias),
        "@tpoff\n",
        return_address!(),
        // test %r10, %r10
        ".byte 0x4d, 0x85, 0xd2\n",
        enter_claim!("jz")
    ),
    load_in_library: concat!(
        // mov offset(%rip), %r11
        ".byte 0x4c, 0x8b, 0x1d\n.long ",
        symbol!(bias_offset),
        " - . - 4\n",
        // mov %fs:(%r11), %r10; test %r11, %r10: zero if either the offset or the bias is not known
        ".byte 0x64, 0x4d, 0x8b, 0x13, 0x4d, 0x85, 0xda\n",
        return_address!(),
        enter_claim!("jz")
    ),
    // incq counter(%r10,%r11)
    increment: concat!(".byte 0x4b, 0xff, 0x84, 0x1a\n", to_counter!()),
    // lea counter(%r10,%r11), %r11
    locate: concat!(".byte 0x4f, 0x8d, 0x9c, 0x1a\n", to_counter!()),
    constraints: "={r11},i,~{r10},~{flags},~{memory}",
};
