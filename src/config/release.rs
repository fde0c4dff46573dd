//! Every difference between LLVM releases that the stages care about.

use instrlower_format::raw::Layout;

use crate::llvm::Platform;
use crate::llvm::plugin::RELEASE;

/// What this release's runtime expects of data records.
pub const RAW_LAYOUT: Layout = Layout::of_release(RELEASE).expect("a known release");

/// The class name of LLVM's own lowering.
pub const BUILT_IN_PASS: &str = if RELEASE >= 18 {
    "InstrProfilingLoweringPass"
} else {
    "InstrProfiling"
};

/// Release 18 has an MC/DC scheme of its own, which 19 replaced.
pub const SUPPORTS_MCDC: bool = RELEASE >= 19;

/// Whether LLVM's runtime sets `__llvm_profile_bitmap_bias` under `%c`.
pub const RUNTIME_SETS_BITMAP_BIAS: bool = RELEASE >= 20;

/// Whether a data record points at its function through an alias that needs no dynamic relocation.
pub const RECORDS_USE_LOCAL_ALIASES: bool = RELEASE >= 17;

/// The intrinsic that gives the thread pointer.
pub const THREAD_POINTER: &str = if RELEASE >= 21 {
    "llvm.thread.pointer.p0"
} else {
    "llvm.thread.pointer"
};

/// Whether the linker can tell the profile runtime where a section starts and ends. Where it
/// cannot, each unit registers its records from a constructor.
pub fn linker_bounds_sections(platform: &Platform) -> bool {
    let p = platform;
    if RELEASE >= 18 {
        p.elf || p.coff || p.mach_o || p.xcoff || (p.wasm && RELEASE >= 20)
    } else {
        let by_elf_system = p.linux || p.free_bsd || p.net_bsd || p.solaris || p.fuchsia;
        by_elf_system || p.playstation || p.mach_o || p.aix || p.windows
    }
}
