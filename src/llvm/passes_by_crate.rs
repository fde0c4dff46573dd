//! Pass registration on LLVM 16 and 17, through the `llvm-plugin` crate.
//!
//! That crate has an older inkwell of its own, so handles cross over as raw pointers.

use llvm_plugin::inkwell::values::{AsValueRef, FunctionValue};
use llvm_plugin::{
    FunctionAnalysisManager, FunctionPassManager, LlvmFunctionPass, LlvmModulePass,
    ModuleAnalysisManager, ModulePassManager, OptimizationLevel, PipelineParsing,
    PreservedAnalyses,
};

use super::fatal::stop_on_panic;
use super::handles::Function;
use super::module::Module;
use super::pass_builder::{FunctionPass, FunctionPoint, ModulePass, ModulePoint, PassBuilder};

/// Whether a class name is the one that the crate gives to module passes.
pub fn is_our_pass(name: &[u8]) -> bool {
    name.ends_with(b"Pass<ModuleIR>")
}

impl PassBuilder {
    /// Offers each name in a `-passes=` list to `make`.
    pub fn on_pass_name(&self, make: impl Fn(&str) -> Option<ModulePass> + 'static) {
        self.in_crate()
            .add_module_pipeline_parsing_callback(move |name, passes| match make(name) {
                Some(pass) => {
                    passes.add_pass(Adapter(pass));
                    PipelineParsing::Parsed
                }
                None => PipelineParsing::NotParsed,
            });
    }

    /// `make` learns whether the pipeline optimises.
    pub fn at_module_point(&self, point: ModulePoint, make: impl Fn(bool) -> ModulePass + 'static) {
        let add = move |passes: &mut ModulePassManager, level| {
            passes.add_pass(Adapter(make(!matches!(level, OptimizationLevel::O0))));
        };
        match point {
            ModulePoint::OptimizerLast => self.in_crate().add_optimizer_last_ep_callback(add),
            ModulePoint::FullLtoLast => self.in_crate().add_full_lto_last_ep_callback(add),
        }
    }

    pub fn at_function_point(
        &self,
        point: FunctionPoint,
        make: impl Fn() -> FunctionPass + 'static,
    ) {
        let add = move |passes: &mut FunctionPassManager, _| passes.add_pass(Adapter(make()));
        match point {
            FunctionPoint::Peephole => self.in_crate().add_peephole_ep_callback(add),
            FunctionPoint::VectorizerStart => self.in_crate().add_vectorizer_start_ep_callback(add),
        }
    }

    fn in_crate(&self) -> llvm_plugin::PassBuilder {
        // SAFETY: the builder is live, and the crate's wrapper does not own it.
        unsafe { llvm_plugin::PassBuilder::from_raw(self.0) }
    }
}

struct Adapter<Pass>(Pass);

impl LlvmModulePass for Adapter<ModulePass> {
    fn run_pass(
        &self,
        module: &mut llvm_plugin::inkwell::module::Module,
        _: &ModuleAnalysisManager,
    ) -> PreservedAnalyses {
        // SAFETY: the crate passes the module to run on.
        run(|| self.0(&unsafe { Module::borrow(module.as_mut_ptr()) }))
    }
}

impl LlvmFunctionPass for Adapter<FunctionPass> {
    fn run_pass(
        &self,
        function: &mut FunctionValue,
        _: &FunctionAnalysisManager,
    ) -> PreservedAnalyses {
        // SAFETY: the crate passes the function to run on.
        let function = unsafe { Function::cast(function.as_value_ref()) }.expect("a function");
        run(|| self.0(&Module::of(function), function))
    }
}

fn run(changes: impl FnOnce() -> bool) -> PreservedAnalyses {
    if stop_on_panic(changes) {
        PreservedAnalyses::None
    } else {
        PreservedAnalyses::All
    }
}
