//! The host's cached analyses, and pipelines of its passes that we run on one function.

use std::cell::Cell;
use std::ptr;
use std::rc::Rc;

use inkwell::values::AsValueRef;

use super::shim::{self, Callback, Opaque};
use super::{Block, Function, Module, PassBuilder};

/// After changing a function, call [`Analyses::invalidate`] before asking about it again.
pub struct Analyses {
    modules: Rc<Cell<Opaque>>,
    functions: Rc<Cell<Opaque>>,
}

impl Analyses {
    /// The managers arrive when the host registers its analyses, which is before any pass runs.
    pub fn of(builder: &PassBuilder) -> Self {
        let slot = || {
            let slot = Rc::new(Cell::new(ptr::null_mut()));
            let filled = Rc::clone(&slot);
            let fill = Callback::new(move |manager, _, _| filled.replace(manager).is_null());
            (slot, fill)
        };
        let ((modules, fill_modules), (functions, fill_functions)) = (slot(), slot());
        // SAFETY: the builder is live.
        unsafe { shim::instrlower_on_analysis_managers(builder.0, fill_modules, fill_functions) };
        Self { modules, functions }
    }

    fn manager(&self) -> Opaque {
        let manager = self.functions.get();
        assert!(!manager.is_null(), "the host registered no analyses");
        manager
    }

    pub fn invalidate_all(&self, module: &Module) {
        let functions = self.manager();
        // SAFETY: hosts register both managers together, and keep them while passes run.
        unsafe {
            shim::instrlower_invalidate_module(self.modules.get(), functions, module.as_mut_ptr());
        }
    }

    pub fn invalidate(&self, function: Function) {
        // SAFETY: the manager and the function are live.
        unsafe { shim::instrlower_invalidate_function(self.manager(), function.as_value_ref()) }
    }

    /// The header of the innermost loop around `block`.
    pub fn innermost_loop(&self, block: Block) -> Option<Block> {
        // SAFETY: the manager and the block are live, and the answer is a block or null.
        unsafe {
            Block::new(shim::instrlower_innermost_loop(
                self.manager(),
                block.as_mut_ptr(),
            ))
        }
    }

    fn ask_loop<T>(
        &self,
        header: Block,
        question: unsafe extern "C" fn(Opaque, inkwell::llvm_sys::prelude::LLVMBasicBlockRef) -> T,
    ) -> T {
        assert_eq!(self.innermost_loop(header), Some(header));
        // SAFETY: the manager is live, and the block heads a loop.
        unsafe { question(self.manager(), header.as_mut_ptr()) }
    }

    pub fn parent_loop(&self, header: Block) -> Option<Block> {
        // SAFETY: the answer is a block or null.
        unsafe { Block::new(self.ask_loop(header, shim::instrlower_parent_loop)) }
    }

    pub fn preheader(&self, header: Block) -> Option<Block> {
        // SAFETY: the answer is a block or null.
        unsafe { Block::new(self.ask_loop(header, shim::instrlower_preheader)) }
    }

    /// Whether the blocks that the loop exits to are reached from nowhere else.
    pub fn has_dedicated_exits(&self, header: Block) -> bool {
        self.ask_loop(header, shim::instrlower_has_dedicated_exits)
    }

    pub fn has_known_trip_count(&self, header: Block) -> bool {
        self.ask_loop(header, shim::instrlower_has_known_trip_count)
    }

    /// A constant bound on the number of iterations, if one fits.
    pub fn max_trip_count(&self, header: Block) -> Option<u32> {
        Some(self.ask_loop(header, shim::instrlower_max_trip_count)).filter(|&count| count != 0)
    }

    /// Whether the value is constant in the loop, or a known function of the iteration's number.
    pub fn advances_steadily(&self, header: Block, value: impl AsValueRef) -> bool {
        assert_eq!(self.innermost_loop(header), Some(header));
        let (header, value) = (header.as_mut_ptr(), value.as_value_ref());
        // SAFETY: the manager and the value are live, and the block heads a loop.
        unsafe { shim::instrlower_advances_steadily(self.manager(), header, value) }
    }

    /// How often the block is estimated to run, relative to others in its function.
    pub fn block_frequency(&self, block: Block) -> u64 {
        // SAFETY: the manager and the block are live.
        unsafe { shim::instrlower_block_frequency(self.manager(), block.as_mut_ptr()) }
    }

    pub fn edge_frequency(&self, from: Block, successor: u32) -> u64 {
        let frequency = self.block_frequency(from);
        // SAFETY: the manager and the block are live.
        unsafe {
            shim::instrlower_scale_by_edge(self.manager(), from.as_mut_ptr(), successor, frequency)
        }
    }
}

/// Function passes, written as for `opt -passes=`.
pub struct Pipeline(Opaque);

impl Pipeline {
    pub fn parse(builder: &PassBuilder, pipeline: &str) -> Self {
        Self(builder.parse_function_pipeline(pipeline))
    }

    /// The analyses of `function` must be up to date, and are so afterwards.
    pub fn run(&self, function: Function, analyses: &Analyses) {
        // SAFETY: we own the pipeline, and the function and the manager are live.
        unsafe {
            shim::instrlower_pipeline_run(self.0, function.as_value_ref(), analyses.manager());
        }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // SAFETY: we own the pipeline.
        unsafe { shim::instrlower_pipeline_drop(self.0) }
    }
}
