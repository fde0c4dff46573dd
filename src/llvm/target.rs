//! What LLVM tells of the target. `shim.cpp` declares both structs alike.

/// What LLVM knows of the module's target.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Platform {
    pub elf: bool,
    pub coff: bool,
    pub mach_o: bool,
    pub wasm: bool,
    pub xcoff: bool,
    pub comdats: bool,
    pub linux: bool,
    pub glibc: bool,
    pub fuchsia: bool,
    pub aix: bool,
    pub free_bsd: bool,
    pub net_bsd: bool,
    pub solaris: bool,
    pub windows: bool,
    pub playstation: bool,
    pub x86_64: bool,
    /// Little-endian only.
    pub aarch64: bool,
    pub gpu: bool,
    /// How the calling convention widens an unsigned 32-bit argument.
    pub extends_i32_with_zeros: bool,
    pub extends_i32_with_sign: bool,
    /// The code model is medium or large.
    pub large_data: bool,
    pub pointer_bits: u32,
}

/// What the code generator is about to do.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CodeGeneration {
    /// As opposed to assembly text.
    pub writes_object: bool,
    pub is_position_independent: bool,
    /// The code model.
    pub is_small: bool,
    /// Whether one function's blocks may go to several sections.
    pub splits_functions: bool,
    /// The option `-global-isel` can still turn it on.
    pub uses_global_isel: bool,
}
