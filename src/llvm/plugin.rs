//! LLVM's interface to pass plugins, as a trait.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::{mem, process};

use super::fatal::stop_on_panic;
use super::module::Module;
use super::pass_builder::PassBuilder;
use super::shim::{self, Opaque};
use super::target::CodeGeneration;

/// The LLVM release that this build is for.
pub const RELEASE: u32 = match u32::from_str_radix(env!("INSTRLOWER_LLVM_RELEASE"), 10) {
    Ok(number) => number,
    Err(_) => panic!("the build script names a release"),
};

const API_VERSION: u32 = if RELEASE >= 22 { 2 } else { 1 };

/// [`export!`] makes the library this plugin. A panic in any method ends the compilation.
pub trait Plugin {
    const NAME: &CStr;

    /// Runs when a host of the right release loads the library, before it parses its command line.
    fn on_load();

    /// Runs once for each pass builder, on any thread.
    fn register(builder: &PassBuilder);

    /// Runs only from LLVM 22, and not in every host.
    fn before_code_generation(module: &Module, code: CodeGeneration);
}

/// Defines the loader's and the host's ways into a [`Plugin`].
macro_rules! export {
    ($plugin:ty) => {
        #[allow(
            unsafe_code,
            reason = "LLVM and the loader define these names and types"
        )]
        const _: () = {
            use $crate::llvm::plugin::{Info, on_load};

            #[unsafe(no_mangle)]
            extern "C" fn llvmGetPassPluginInfo() -> Info {
                Info::of::<$plugin>()
            }

            #[cfg_attr(not(test), used, unsafe(link_section = ".init_array"))]
            static ON_LOAD: extern "C" fn() = on_load::<$plugin>;
        };
    };
}
pub(crate) use export;

/// `llvm::PassPluginLibraryInfo`
#[repr(C)]
pub struct Info {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(Opaque),
    /// Only version 2 of the interface has this.
    before_code_generation: [BeforeCodeGeneration; API_VERSION as usize - 1],
}

/// Gets the module, the target machine, the kind of output and its stream. Tells whether it wrote.
type BeforeCodeGeneration = unsafe extern "C" fn(Opaque, Opaque, c_int, Opaque) -> bool;

impl Info {
    pub fn of<P: Plugin>() -> Self {
        Self {
            api_version: API_VERSION,
            name: P::NAME.as_ptr(),
            version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
            register: register::<P>,
            before_code_generation: [before_code_generation::<P>; _],
        }
    }
}

unsafe extern "C" fn register<P: Plugin>(builder: Opaque) {
    // SAFETY: the host passes a PassBuilder that outlives this call.
    let builder = unsafe { PassBuilder::new(builder) };
    stop_on_panic(|| P::register(&builder));
}

unsafe extern "C" fn before_code_generation<P: Plugin>(
    module: Opaque,
    machine: Opaque,
    output: c_int,
    _: Opaque,
) -> bool {
    // SAFETY: the host passes a module that outlives this call.
    let module = unsafe { Module::borrow(module.cast()) };
    // SAFETY: and a live target machine.
    let code = unsafe { shim::instrlower_code_generation(machine, output) };
    stop_on_panic(|| P::before_code_generation(&module, code));
    false
}

/// Refuses a host of another release, before any C++ runs.
pub extern "C" fn on_load<P: Plugin>() {
    let host = match host_release() {
        Some(RELEASE) => return stop_on_panic(P::on_load),
        Some(host @ 16..=22) => {
            format!("LLVM {host}; build it with `--no-default-features --features llvm{host}`")
        }
        Some(host) => format!("LLVM {host}, which is not supported"),
        None => "a host that is older than LLVM 16 or does not export LLVM".into(),
    };
    // LLVM's own diagnostics are out of reach: we do not know their layout here.
    eprintln!(
        "error: instrlower: this plugin was built for LLVM {RELEASE}, but was loaded into {host}"
    );
    process::exit(1);
}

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
