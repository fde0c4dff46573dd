//! The ways in: the loader's constructor call, and the hooks that the host asks us for.

use std::ffi::{c_char, c_int, c_uint};
use std::{mem, process};

use super::diagnostics::stop_on_panic;
use super::shim::{self, Opaque};
use super::{Module, PassBuilder};
use crate::{anchor, host, release};

#[repr(C)]
struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: extern "C" fn(Opaque),
    /// Only version 2 of the interface has this.
    before_code_generation: [BeforeCodeGeneration; release::PLUGIN_API as usize - 1],
}

/// Gets the module, the target machine, the kind of output and its stream. Tells whether it wrote.
type BeforeCodeGeneration = extern "C" fn(Opaque, Opaque, c_int, Opaque) -> bool;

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
}

#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    extern "C" fn register(builder: Opaque) {
        // SAFETY: the host passes a PassBuilder that outlives this call.
        let builder = unsafe { PassBuilder::new(builder) };
        stop_on_panic(|| host::register(&builder));
    }
    extern "C" fn before_code_generation(
        module: Opaque,
        machine: Opaque,
        output: c_int,
        _: Opaque,
    ) -> bool {
        // SAFETY: the host passes a module and a target machine that outlive this call.
        let (module, code) = unsafe {
            (
                Module::borrow(module.cast()),
                shim::instrlower_code_generation(machine, output),
            )
        };
        stop_on_panic(|| anchor::anchor_addresses(&module, code));
        false
    }
    PluginInfo {
        api_version: release::PLUGIN_API,
        name: c"instrlower".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register,
        before_code_generation: [before_code_generation; _],
    }
}

/// `-instrlower=` must exist before the host parses its command line, so it is added on load.
#[cfg_attr(not(test), used, unsafe(link_section = ".init_array"))]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn on_load() {
        let host_release = host_release();
        if host_release != Some(release::NUMBER) {
            // LLVM's own diagnostics are out of reach: we do not know their layout here.
            eprintln!("error: instrlower: {}", release::mismatch(host_release));
            process::exit(1);
        }
        stop_on_panic(host::on_load);
    }
    on_load
};

fn host_release() -> Option<u32> {
    type GetVersion = Option<unsafe extern "C" fn(&mut c_uint, &mut c_uint, &mut c_uint)>;
    let [mut major, mut minor, mut patch] = [0; 3];
    // SAFETY: where the host has this function (16 and later), it has this signature.
    unsafe {
        let symbol = libc::dlsym(libc::RTLD_DEFAULT, c"LLVMGetVersion".as_ptr());
        mem::transmute::<Opaque, GetVersion>(symbol)?(&mut major, &mut minor, &mut patch);
    }
    Some(major)
}
