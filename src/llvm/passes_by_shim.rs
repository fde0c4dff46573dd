//! Pass registration on LLVM 18 and later, which the `llvm-plugin` crate does not reach.

use super::handles::Function;
use super::module::Module;
use super::pass_builder::{FunctionPass, FunctionPoint, ModulePass, ModulePoint, PassBuilder};
use super::shim::{self, Callback, Opaque};

/// Whether a class name is the one that the shim gives to passes.
pub fn is_our_pass(name: &[u8]) -> bool {
    name.starts_with(b"instrlower::Pass<")
}

impl PassBuilder {
    /// Offers each name in a `-passes=` list to `make`.
    pub fn on_pass_name(&self, make: impl Fn(&str) -> Option<ModulePass> + 'static) {
        let callback = Callback::new(move |passes, name, _| {
            let pass = make(&String::from_utf8_lossy(name));
            // SAFETY: the shim passes a ModulePassManager.
            pass.map(|pass| unsafe { add_module_pass(passes, pass) })
                .is_some()
        });
        // SAFETY: the builder is live.
        unsafe { shim::instrlower_on_pass_name(self.0, callback) }
    }

    /// `make` learns whether the pipeline optimises.
    pub fn at_module_point(&self, point: ModulePoint, make: impl Fn(bool) -> ModulePass + 'static) {
        let register = match point {
            ModulePoint::OptimizerLast => shim::instrlower_at_optimizer_last,
            ModulePoint::FullLtoLast => shim::instrlower_at_full_lto_last,
        };
        let callback = Callback::new(move |passes, _, level| {
            // SAFETY: at these points, the shim passes a ModulePassManager.
            unsafe { add_module_pass(passes, make(level > 0)) };
            true
        });
        // SAFETY: the builder is live.
        unsafe { register(self.0, callback) }
    }

    pub fn at_function_point(
        &self,
        point: FunctionPoint,
        make: impl Fn() -> FunctionPass + 'static,
    ) {
        let register = match point {
            FunctionPoint::Peephole => shim::instrlower_at_peephole,
            FunctionPoint::VectorizerStart => shim::instrlower_at_vectorizer_start,
        };
        let callback = Callback::new(move |passes, _, _| {
            // SAFETY: at these points, the shim passes a FunctionPassManager.
            unsafe { add_function_pass(passes, make()) };
            true
        });
        // SAFETY: the builder is live.
        unsafe { register(self.0, callback) }
    }
}

/// # Safety
/// `passes` is a live ModulePassManager.
unsafe fn add_module_pass(passes: Opaque, pass: ModulePass) {
    // SAFETY: the shim passes the module to run on.
    let run = Callback::new(move |module, _, _| pass(&unsafe { Module::borrow(module.cast()) }));
    // SAFETY: the caller's promise.
    unsafe { shim::instrlower_add_module_pass(passes, run) }
}

/// # Safety
/// `passes` is a live FunctionPassManager.
unsafe fn add_function_pass(passes: Opaque, pass: FunctionPass) {
    let run = Callback::new(move |function, _, _| {
        // SAFETY: the shim passes the function to run on.
        let function = unsafe { Function::cast(function.cast()) }.expect("a function");
        pass(&Module::of(function), function)
    });
    // SAFETY: the caller's promise.
    unsafe { shim::instrlower_add_function_pass(passes, run) }
}
