//! Every difference between LLVM releases that the stages care about.

use crate::llvm::Platform;

/// The release that this build is for.
pub const NUMBER: u32 = match u32::from_str_radix(env!("INSTRLOWER_LLVM_RELEASE"), 10) {
    Ok(number) => number,
    Err(_) => panic!("the build script names a release"),
};

pub const PLUGIN_API: u32 = if NUMBER >= 22 { 2 } else { 1 };

/// The class name of LLVM's own lowering.
pub const BUILT_IN_PASS: &[u8] = if NUMBER >= 18 {
    b"InstrProfilingLoweringPass"
} else {
    b"InstrProfiling"
};

/// Whether data records have fields for an MC/DC bitmap.
pub const RECORDS_HAVE_BITMAPS: bool = NUMBER >= 18;

/// Release 18 has an MC/DC scheme of its own, which 19 replaced.
pub const SUPPORTS_MCDC: bool = NUMBER >= 19;

/// Whether the stock runtime sets `__llvm_profile_bitmap_bias` under `%c`.
pub const RUNTIME_SETS_BITMAP_BIAS: bool = NUMBER >= 20;

/// Call targets, memory-operation sizes and, from 19, vtables.
pub const VALUE_KINDS: usize = if NUMBER >= 19 { 3 } else { 2 };

/// Whether a data record points at its function through an alias that needs no dynamic relocation.
pub const RECORDS_USE_LOCAL_ALIASES: bool = NUMBER >= 17;

/// Whether the linker can tell the profile runtime where a section starts and ends. Where it
/// cannot, each unit registers its records from a constructor.
pub fn linker_bounds_sections(platform: &Platform) -> bool {
    let p = platform;
    if NUMBER >= 18 {
        p.elf || p.coff || p.mach_o || p.xcoff || (p.wasm && NUMBER >= 20)
    } else {
        let by_elf_system = p.linux || p.free_bsd || p.net_bsd || p.solaris || p.fuchsia;
        by_elf_system || p.playstation || p.mach_o || p.aix || p.windows
    }
}

/// The message for a load into another release. Hosts before 16 do not tell theirs.
pub fn mismatch(host: Option<u32>) -> String {
    let advice = match host {
        Some(host @ 16..=22) => {
            format!("LLVM {host}; build it with `--no-default-features --features llvm{host}`")
        }
        Some(host) => format!("LLVM {host}, which is not supported"),
        None => "a host that is older than LLVM 16 or does not export LLVM".into(),
    };
    format!("this plugin was built for LLVM {NUMBER}, but was loaded into {advice}")
}
