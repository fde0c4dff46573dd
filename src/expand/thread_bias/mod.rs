//! Loads a thread's own bias, which `crates/runtime` sets when the thread first counts.
//!
//! ```llvm
//! entry:
//!   %0 = call ptr @llvm.threadlocal.address.p0(ptr @__instrlower_counter_bias)
//!   %profc_bias = load i64, ptr %0
//!   %1 = icmp eq i64 %profc_bias, 0
//!   br i1 %1, label %claim, label %counting
//! claim:
//!   %2 = call i64 asm sideeffect "... jmp ...", "..."(ptr @__instrlower_claim_slab__...)
//!   br label %counting
//! ```
//!
//! In a shared library on x86-64, a thread-local costs a call of the loader. So code that may become
//! part of one reads the bias at a distance from the thread pointer, which the runtime publishes. The
//! distance is negative, or 0 if there is none, so one test covers both:
//!
//! ```llvm
//!   %profc_bias_offset = load i64, ptr @__instrlower_bias_offset
//!   %0 = getelementptr i8, ptr %thread_pointer, i64 %profc_bias_offset
//!   %profc_bias = load i64, ptr %0
//!   %1 = and i64 %profc_bias, %profc_bias_offset
//!   %2 = icmp eq i64 %1, 0
//! ```

mod reload;
mod unoptimised;

use std::slice;

use inkwell::{GlobalVisibility, IntPredicate};
use instrlower_format::symbol;

pub use self::reload::reload_after_inlining;
use crate::config::arch::Architecture;
use crate::config::release;
use crate::config::x86_64::BiasAssembly;
use crate::ir::bias::{self, BiasedSection, Request, Requests};
use crate::ir::{addresses, claim};
use crate::llvm::{BlockExt, Cursor, Function, Instruction, InstructionExt, Int, Module, Variable};

/// What the loads are to suit. Where the architecture has no assembly for them, all are portable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BiasForm {
    /// A thread-local and a call. ThinLTO inlines nothing with assembly into other units.
    Portable,
    Optimised,
    /// See [`unoptimised`].
    Unoptimised,
}

struct Loader<'module> {
    module: &'module Module,
    assembly: Option<&'static BiasAssembly>,
    /// Whether the bias is found by the runtime's distance from the thread pointer.
    is_by_offset: bool,
}

pub fn load_biases(module: &Module, requests: &Requests, form: BiasForm) {
    let architecture = Architecture::of(&module.platform());
    let assembly = (architecture.bias_assembly).filter(|_| form != BiasForm::Portable);
    let is_position_independent = module.flag("PIC Level") != 0;
    // Link-time optimisation takes a library for an executable if any one unit was built for that.
    let may_be_library = (is_position_independent && !is_for_executable(module))
        || module.variable(symbol!(bias_offset)).is_some();
    let loader = Loader {
        module,
        assembly,
        is_by_offset: may_be_library && assembly.is_some(),
    };
    let claims_on_entry =
        |function: Function| requests.contains_key(&function) && !function.is_unsplit_coroutine();
    for (&function, requests) in requests {
        if function.is_unsplit_coroutine() {
            for request in requests {
                loader.load_before(request.call, slice::from_ref(request), true);
            }
            continue;
        }
        if form == BiasForm::Unoptimised && unoptimised::load(&loader, function, requests) {
            continue;
        }
        let is_sure_to_be_set = !loader.is_by_offset
            && form != BiasForm::Unoptimised
            && function.is_local()
            && !function.is_address_taken()
            && (function.calls().iter()).all(|call| claims_on_entry(call.function()));
        loader.load_before(after_allocas(function), requests, !is_sure_to_be_set);
        if architecture.gains_by_anchoring && is_position_independent {
            for (bias, addresses) in addresses::by_bias(module, function) {
                addresses::anchor_on_array(module, bias, &addresses);
            }
        }
    }
}

/// Code that is not position-independent may yet become so, in link-time optimisation.
fn is_for_executable(module: &Module) -> bool {
    module.flag("PIE Level") != 0
}

/// Gathers the frame's variables at the top, where they stay when the entry block is split.
fn after_allocas(function: Function) -> Instruction {
    let entry = function.entry_block();
    let (allocas, others): (Vec<_>, Vec<_>) =
        (entry.get_instructions()).partition(|instruction| instruction.is_static_alloca());
    for alloca in allocas {
        alloca.move_before(others[0]);
    }
    others[0]
}

impl Loader<'_> {
    fn load_before(&self, position: Instruction, requests: &[Request], may_be_unset: bool) {
        let cursor = Cursor::before(self.module, position);
        let (mut bias, tested) = if self.is_by_offset {
            load_by_offset(&cursor)
        } else {
            let bias = load_thread_local(&cursor);
            (bias, bias)
        };
        if may_be_unset {
            bias = self.claim_if_zero(position, tested, bias);
        }
        answer(&Cursor::before(self.module, position), requests, bias);
    }

    /// Gives `bias`, or else the claimed one.
    fn claim_if_zero(&self, position: Instruction, tested: Int, bias: Int) -> Int {
        let (module, first_block) = (self.module, position.block());
        let is_zero =
            Cursor::before(module, position).compare(IntPredicate::EQ, tested, module.i64(0));
        let slow_path = position.insert_if(is_zero, true);
        let cursor = Cursor::before(module, slow_path);
        let claimed = match self.assembly {
            Some(assembly) => claim::jump(&cursor, assembly),
            None => {
                claim::call(&cursor);
                load_thread_local(&cursor)
            }
        };

        let rest = position.block().start().expect("the rest of the block");
        let merged = Cursor::before(module, rest).phi(bias.get_type().into(), "profc_bias.set");
        merged.add_incoming(&[(&bias, first_block), (&claimed, slow_path.block())]);
        merged.as_basic_value().into_int_value()
    }
}

fn answer(cursor: &Cursor, requests: &[Request], counter_bias: Int) {
    bias::answer(requests, |section| match section {
        BiasedSection::Counters => counter_bias,
        BiasedSection::Bitmaps => {
            let offset = load_word(cursor, symbol!(bitmap_offset), "profbm_offset");
            cursor.add(counter_bias, offset)
        }
    });
}

fn load_thread_local(cursor: &Cursor) -> Int {
    let module = cursor.module;
    let (pointer, word) = (module.pointer_type(), module.context().i64_type());
    let kind = pointer.fn_type(&[pointer.into()], false);
    let locate = module.declare("llvm.threadlocal.address.p0", kind, |_| {});
    // Code that is built with `-femulated-tls`, whose copy the runtime could never set, fails to link.
    let variable = runtime_word(module, symbol!(thread_counter_bias));
    variable.set_thread_local();
    let address = cursor.call_for_value(locate, &[variable.address().into()]);
    let name = BiasedSection::Counters.value_name();
    cursor.load(word, address.into_pointer_value(), name)
}

/// Gives a word that is the bias unless the second result is 0.
fn load_by_offset(cursor: &Cursor) -> (Int, Int) {
    let module = cursor.module;
    let offset = load_word(cursor, symbol!(bias_offset), "profc_bias_offset");
    let kind = module.pointer_type().fn_type(&[], false);
    let thread_pointer = module.declare(release::THREAD_POINTER, kind, |_| {});
    let thread_pointer = cursor.call_for_value(thread_pointer, &[]);
    let address = cursor.offset(thread_pointer.into_pointer_value(), offset);
    let name = BiasedSection::Counters.value_name();
    let bias = cursor.load(offset.get_type(), address, name);
    (bias, cursor.and(bias, offset))
}

fn load_word(cursor: &Cursor, symbol: &str, name: &str) -> Int {
    let module = cursor.module;
    let address = runtime_word(module, symbol).address();
    cursor.load(module.context().i64_type(), address, name)
}

/// Only declared: our runtime defines it.
fn runtime_word(module: &Module, name: &str) -> Variable {
    module.variable(name).unwrap_or_else(|| {
        let word = module.declare_variable(name.as_bytes(), module.context().i64_type());
        word.set_visibility(GlobalVisibility::Hidden);
        word
    })
}
