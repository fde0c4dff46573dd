//! The host's pass builder. The `passes_by_*` modules add the methods that register passes.

use super::fatal::stop;
use super::handles::Function;
use super::module::Module;
use super::shim::{self, Callback, Opaque, text};

/// A pass tells whether it changed anything.
pub type ModulePass = Box<dyn Fn(&Module) -> bool>;
pub type FunctionPass = Box<dyn Fn(&Module, Function) -> bool>;

#[derive(Clone, Copy)]
pub enum FunctionPoint {
    Peephole,
    VectorizerStart,
}

#[derive(Clone, Copy)]
pub enum ModulePoint {
    OptimizerLast,
    FullLtoLast,
}

pub struct PassBuilder(pub(super) Opaque);

impl PassBuilder {
    /// # Safety
    /// `builder` is an `llvm::PassBuilder` that outlives the result.
    pub(super) unsafe fn new(builder: Opaque) -> Self {
        Self(builder)
    }

    /// Calls `before` and `after` around every module pass, with the pass's class name.
    pub fn around_module_passes(
        &self,
        before: impl Fn(&Module, &[u8]) + 'static,
        after: impl Fn(&Module, &[u8]) + 'static,
    ) {
        fn callback(hook: impl Fn(&Module, &[u8])) -> Callback {
            Callback::new(move |module, pass, _| {
                // SAFETY: the shim passes the module that the pass runs on.
                hook(&unsafe { Module::borrow(module.cast()) }, pass);
                true
            })
        }
        // SAFETY: the builder is live.
        if !unsafe {
            shim::instrlower_around_module_passes(self.0, callback(before), callback(after))
        } {
            stop("this host has no pass instrumentation, so its own lowering cannot be replaced");
        }
    }

    pub(super) fn parse_function_pipeline(&self, pipeline: &str) -> Opaque {
        // SAFETY: the builder is live, and the text outlives the call.
        let passes = unsafe { shim::instrlower_pipeline_parse(self.0, text(pipeline)) };
        assert!(!passes.is_null(), "LLVM rejects the pipeline {pipeline}");
        passes
    }
}
