//! The two ways in: the loader's constructor call, and the host's call for the plugin's details.

use std::ffi::{c_char, c_uint};
use std::{mem, process};

use super::PassBuilder;
use super::diagnostics::stop_on_panic;
use super::shim::Opaque;
use crate::{host, release};

#[repr(C)]
struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: extern "C" fn(Opaque),
    /// Version 2 of the interface adds a hook before code generation. We leave it null.
    later_hooks: [usize; release::PLUGIN_API as usize - 1],
}

#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    extern "C" fn register(builder: Opaque) {
        // SAFETY: the host passes a PassBuilder that outlives this call.
        let builder = unsafe { PassBuilder::new(builder) };
        stop_on_panic(|| host::register(&builder));
    }
    PluginInfo {
        api_version: release::PLUGIN_API,
        name: c"instrlower".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register,
        later_hooks: [0; _],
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
