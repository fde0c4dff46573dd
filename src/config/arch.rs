//! Every difference between target architectures that the stages care about.

use super::x86_64::{self, BiasAssembly};
use crate::llvm::Platform;

pub struct Architecture {
    /// Whether `crates/runtime` supports it, on Linux with glibc.
    pub has_threads_runtime: bool,
    /// Faster ways to a thread's bias than a thread-local variable and a call of the claim.
    pub bias_assembly: Option<&'static BiasAssembly>,
    /// Whether position-independent ELF code is shorter with one base register for all counters.
    pub gains_by_anchoring: bool,
    /// Whether ELF has sections for data beyond the reach of 32-bit offsets.
    pub has_large_sections: bool,
}

const X86_64: Architecture = Architecture {
    has_threads_runtime: true,
    bias_assembly: Some(&x86_64::BIAS_ASSEMBLY),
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
    bias_assembly: None,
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
