//! Every difference between target architectures that the stages care about.

use instrlower_format::symbol;

use crate::llvm::{Assembly, Platform};

pub struct Architecture {
    /// Whether `crates/runtime` supports it, on Linux with glibc.
    pub has_threads_runtime: bool,
    /// Enters the runtime's claim where the code generator cannot see a call. One that it could see
    /// would make every function set up a frame on entry. Its operand is the claim's declaration.
    pub inline_claim: Option<Assembly>,
    /// Whether position-independent ELF code is shorter with one base register for all counters.
    pub gains_by_anchoring: bool,
    /// Whether ELF has sections for data beyond the reach of 32-bit offsets.
    pub has_large_sections: bool,
}

const X86_64: Architecture = Architecture {
    has_threads_runtime: true,
    // It puts the return address in %r11 and jumps, since moving the stack pointer past the red zone
    // would confuse unwinders. The bytes are `lea rel32(%rip), %r11`, in either assembly dialect.
    inline_claim: Some(Assembly {
        text: concat!(
            ".byte 0x4c, 0x8d, 0x1d\n",
            ".long .Linstrlower_claimed${:uid} - . - 4\n",
            "jmp ",
            symbol!(claim_slab_by_jump),
            "\n.Linstrlower_claimed${:uid}:"
        ),
        constraints: "X,~{r11},~{flags},~{memory}",
    }),
    gains_by_anchoring: true,
    has_large_sections: true,
};

/// x86-64 with 32-bit pointers.
const X32: Architecture = Architecture {
    has_large_sections: true,
    ..OTHER
};

/// Little-endian, with 64-bit pointers.
const AARCH64: Architecture = Architecture {
    has_threads_runtime: true,
    ..OTHER
};

const OTHER: Architecture = Architecture {
    has_threads_runtime: false,
    inline_claim: None,
    gains_by_anchoring: false,
    has_large_sections: false,
};

impl Architecture {
    pub fn of(platform: &Platform) -> Self {
        match platform.pointer_bits {
            64 if platform.x86_64 => X86_64,
            32 if platform.x86_64 => X32,
            64 if platform.aarch64 => AARCH64,
            _ => OTHER,
        }
    }
}
