//! Declarations of `shim.cpp`, and the two types that carry text and closures across to it.

use std::ffi::{c_int, c_uint, c_void};
use std::slice;

use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMModuleRef, LLVMValueRef};

use super::fatal::stop_on_panic;
use super::target::{CodeGeneration, Platform};

/// A C++ object that Rust only hands back.
pub type Opaque = *mut c_void;
type Block = LLVMBasicBlockRef;
type Module = LLVMModuleRef;
type Value = LLVMValueRef;

#[repr(C)]
pub struct Text {
    data: *const u8,
    size: usize,
}

pub fn text(bytes: &(impl AsRef<[u8]> + ?Sized)) -> Text {
    let bytes = bytes.as_ref();
    Text {
        data: bytes.as_ptr(),
        size: bytes.len(),
    }
}

/// A closure that C++ owns. No panic leaves it.
#[repr(C)]
pub struct Callback {
    closure: Opaque,
    call: unsafe extern "C" fn(Opaque, Opaque, Text, c_uint) -> bool,
    drop: unsafe extern "C" fn(Opaque),
}

impl Callback {
    pub fn new<F: Fn(Opaque, &[u8], c_uint) -> bool>(closure: F) -> Self {
        unsafe extern "C" fn call<F: Fn(Opaque, &[u8], c_uint) -> bool>(
            closure: Opaque,
            subject: Opaque,
            text: Text,
            number: c_uint,
        ) -> bool {
            // SAFETY: `closure` is the box made below, and the text is a live, non-null StringRef.
            let (closure, text) = unsafe {
                (
                    &*closure.cast::<F>(),
                    slice::from_raw_parts(text.data, text.size),
                )
            };
            stop_on_panic(|| closure(subject, text, number))
        }
        unsafe extern "C" fn release<F>(closure: Opaque) {
            // SAFETY: `closure` is the box made below, and its shared_ptr releases it once.
            drop(unsafe { Box::from_raw(closure.cast::<F>()) });
        }
        Self {
            closure: Box::into_raw(Box::new(closure)).cast(),
            call: call::<F>,
            drop: release::<F>,
        }
    }
}

#[cfg(not(plugin_crate))]
unsafe extern "C" {
    pub fn instrlower_add_module_pass(passes: Opaque, run: Callback);
    pub fn instrlower_add_function_pass(passes: Opaque, run: Callback);
    pub fn instrlower_on_pass_name(builder: Opaque, callback: Callback);
    pub fn instrlower_at_peephole(builder: Opaque, callback: Callback);
    pub fn instrlower_at_vectorizer_start(builder: Opaque, callback: Callback);
    pub fn instrlower_at_optimizer_last(builder: Opaque, callback: Callback);
    pub fn instrlower_at_full_lto_last(builder: Opaque, callback: Callback);
}

unsafe extern "C" {
    pub fn instrlower_around_module_passes(
        builder: Opaque,
        before: Callback,
        after: Callback,
    ) -> bool;
    pub fn instrlower_on_analysis_managers(builder: Opaque, modules: Callback, functions: Callback);
    pub fn instrlower_pipeline_parse(builder: Opaque, pipeline: Text) -> Opaque;
    pub fn instrlower_pipeline_run(passes: Opaque, function: Value, analyses: Opaque);
    pub fn instrlower_pipeline_drop(passes: Opaque);

    pub fn instrlower_invalidate_module(modules: Opaque, functions: Opaque, module: Module);
    pub fn instrlower_invalidate_function(analyses: Opaque, function: Value);
    pub fn instrlower_innermost_loop(analyses: Opaque, block: Block) -> Block;
    pub fn instrlower_parent_loop(analyses: Opaque, header: Block) -> Block;
    pub fn instrlower_preheader(analyses: Opaque, header: Block) -> Block;
    pub fn instrlower_has_dedicated_exits(analyses: Opaque, header: Block) -> bool;
    pub fn instrlower_has_known_trip_count(analyses: Opaque, header: Block) -> bool;
    pub fn instrlower_max_trip_count(analyses: Opaque, header: Block) -> c_uint;
    pub fn instrlower_disable_runtime_unrolling(analyses: Opaque, header: Block);
    pub fn instrlower_is_invariant_or_recurrence(
        analyses: Opaque,
        header: Block,
        value: Value,
    ) -> bool;
    pub fn instrlower_block_frequency(analyses: Opaque, block: Block) -> u64;
    pub fn instrlower_scale_by_edge(
        analyses: Opaque,
        from: Block,
        successor: c_uint,
        frequency: u64,
    ) -> u64;

    pub fn instrlower_option(name: Text) -> Opaque;
    pub fn instrlower_option_is_given(option: Opaque) -> bool;
    pub fn instrlower_option_bool(option: Opaque) -> bool;
    pub fn instrlower_option_unsigned(option: Opaque) -> c_uint;
    pub fn instrlower_option_double(option: Opaque) -> f64;
    pub fn instrlower_option_correlation(option: Opaque) -> c_uint;
    pub fn instrlower_add_option(name: Text, help: Text, on_value: Callback);
    pub fn instrlower_diagnose(module: Module, message: Text, is_error: bool);
    /// Whether this LLVM's tools can read compressed names.
    pub safe fn instrlower_has_zlib() -> bool;
    pub fn instrlower_code_generation(machine: Opaque, output: c_int) -> CodeGeneration;

    pub fn instrlower_platform(module: Module) -> Platform;
    pub fn instrlower_module_flag(module: Module, name: Text) -> u64;
    pub fn instrlower_append_used(
        module: Module,
        globals: *const Value,
        count: usize,
        by_linker: bool,
    );
    pub fn instrlower_append_constructor(module: Module, function: Value, priority: c_int);
    pub fn instrlower_set_comdat(global: Value, name: Text, deduplicate: bool);
    pub fn instrlower_set_large_code_model(global: Value);
    pub fn instrlower_pgo_name(global: Value, receive: Callback);
    pub fn instrlower_declare_absolute_i32(global: Value);
    pub fn instrlower_allocated_size(global: Value) -> u64;
    pub fn instrlower_abi_alignment(global: Value) -> c_uint;
    pub fn instrlower_has_type_metadata(global: Value) -> bool;
    pub fn instrlower_is_address_taken(function: Value) -> bool;
    pub fn instrlower_has_address_taken_block(function: Value) -> bool;
    pub fn instrlower_is_library_function(function: Value) -> bool;
    pub fn instrlower_clone_function(function: Value) -> Value;
    pub fn instrlower_is_interposable(global: Value) -> bool;
    pub fn instrlower_is_dso_local(global: Value) -> bool;
    pub fn instrlower_drop_dead_users(constant: Value);
    pub fn instrlower_erase_global(global: Value);
    pub fn instrlower_strip_offset(module: Module, pointer: Value, offset: &mut i64) -> Value;

    pub fn instrlower_is_speculatable(instruction: Value) -> bool;
    pub fn instrlower_is_annotation(instruction: Value) -> bool;
    pub fn instrlower_is_static_alloca(alloca: Value) -> bool;
    pub fn instrlower_is_must_tail_call(call: Value) -> bool;
    pub fn instrlower_call_has_attribute(call: Value, kind: c_uint) -> bool;
    pub fn instrlower_assembly(call: Value, receive: Callback);
    pub fn instrlower_is_assembly_without_effects(call: Value) -> bool;
    pub fn instrlower_scalar_bits(value: Value) -> c_uint;
    pub fn instrlower_upper_bound(module: Module, value: Value) -> u64;
    pub fn instrlower_move_before(instruction: Value, position: Value);
    pub fn instrlower_first_insertion_point(block: Block) -> Value;
    pub fn instrlower_split_block(before: Value) -> Block;
    pub fn instrlower_insert_if(condition: Value, before: Value, rarely: bool) -> Value;
    pub fn instrlower_split_critical_edge(terminator: Value, successor: c_uint) -> Block;
    pub fn instrlower_switch_target(switch: Value, number: Value) -> Block;
    pub fn instrlower_call_with_bundles_of(
        model: Value,
        callee: Value,
        arguments: *const Value,
        count: usize,
    ) -> Value;
}
