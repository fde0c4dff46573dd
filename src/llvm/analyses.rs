//! The host's cached analyses, and pipelines of its passes that we run on one function.

use std::cell::Cell;
use std::ptr;
use std::rc::Rc;

use inkwell::values::AsValueRef;

use super::blocks::BlockExt;
use super::handles::{Block, Function};
use super::module::Module;
use super::pass_builder::PassBuilder;
use super::shim::{self, Callback, Opaque};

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
        registered(&self.functions)
    }

    pub fn invalidate_all(&self, module: &Module) {
        let (modules, functions) = (registered(&self.modules), self.manager());
        // SAFETY: the module is live, and hosts keep both managers while passes run.
        unsafe { shim::instrlower_invalidate_module(modules, functions, module.as_mut_ptr()) }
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

    /// Adds metadata that lets the loop be unrolled only for a constant trip count.
    pub fn disable_runtime_unrolling(&self, header: Block) {
        self.ask_loop(header, shim::instrlower_disable_runtime_unrolling);
    }

    /// Whether scalar evolution finds the value loop-invariant or an add recurrence, such as the
    /// affine `{base,+,stride}`.
    pub fn is_invariant_or_recurrence(&self, header: Block, value: impl AsValueRef) -> bool {
        assert_eq!(self.innermost_loop(header), Some(header));
        let (header, value) = (header.as_mut_ptr(), value.as_value_ref());
        // SAFETY: the manager and the value are live, and the block heads a loop.
        unsafe { shim::instrlower_is_invariant_or_recurrence(self.manager(), header, value) }
    }

    /// How often the block is estimated to run, relative to others in its function.
    pub fn block_frequency(&self, block: Block) -> u64 {
        // SAFETY: the manager and the block are live.
        unsafe { shim::instrlower_block_frequency(self.manager(), block.as_mut_ptr()) }
    }

    pub fn edge_frequency(&self, from: Block, successor: u32) -> u64 {
        assert!(successor < from.successor_count());
        let frequency = self.block_frequency(from);
        // SAFETY: the manager and the block are live, and the edge exists.
        unsafe {
            shim::instrlower_scale_by_edge(self.manager(), from.as_mut_ptr(), successor, frequency)
        }
    }
}

fn registered(manager: &Cell<Opaque>) -> Opaque {
    assert!(!manager.get().is_null(), "the host registered no analyses");
    manager.get()
}

/// Function passes, written as for `opt -passes=`.
pub struct Pipeline(Opaque);

impl Pipeline {
    pub fn parse(builder: &PassBuilder, pipeline: &str) -> Self {
        Self(builder.parse_function_pipeline(pipeline))
    }

    /// The analyses of `function` must be up to date, and are so afterwards.
    pub fn run(&self, function: Function, analyses: &Analyses) {
        assert!(!function.is_declaration());
        // SAFETY: we own the pipeline, the manager is live, and the function has a body.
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
