//! Every difference between target architectures that the stages care about.

use crate::llvm::{Assembly, Platform};

pub struct Architecture {
    /// Whether `crates/runtime` supports it, on Linux with glibc.
    pub has_threads_runtime: bool,
    /// Calls the runtime's claim, `$0`, where the code generator cannot see a call. One that it
    /// could see would make every function set up a frame on entry.
    pub inline_claim: Option<Assembly>,
    /// Whether position-independent ELF code is shorter with one base register for all counters.
    pub gains_by_anchoring: bool,
    /// Whether ELF has sections for data beyond the reach of 32-bit offsets.
    pub has_large_sections: bool,
}

const X86_64: Architecture = Architecture {
    has_threads_runtime: true,
    // It steps over the red zone, and the runtime preserves every register but the flags.
    inline_claim: Some(Assembly {
        text: concat!("leaq .Linstrlower.claimed${:uid}(%rip), %r11; jmp ", instrlower_format::symbol!(claim_slab_by_jump), "; .Linstrlower.claimed${:uid}:"),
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
