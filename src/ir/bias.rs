//! The bias: how far the live counters lie from the ones in the program's image.
//!
//! An update first takes its bias from a placeholder call. [`resolve`] later replaces all of a
//! function's placeholders, inlined ones included, with one load in its entry block:
//!
//! ```llvm
//! %profc_bias = load i64, ptr @__llvm_profile_counter_bias, !invariant.load !0
//! ```

use indexmap::IndexMap;
use inkwell::GlobalVisibility;
use inkwell::module::Linkage;
use instrlower_format::symbol;

use super::bitmap_bias;
use super::effects::{self, HiddenState};
use crate::config::release;
use crate::config::strategy::Bias;
use crate::llvm::{
    BlockExt, ComdatKind, Cursor, Function, Instruction, InstructionExt, Int, Module, UsedList,
    ValueExt, Variable,
};

/// See [`gather_requests`].
const MOST_REQUESTS: usize = 256;

/// Each has its own bias, since a profile file packs them differently from an image.
#[derive(Clone, Copy, PartialEq)]
pub enum BiasedSection {
    Counters,
    Bitmaps,
}

impl BiasedSection {
    const ALL: [Self; 2] = [Self::Counters, Self::Bitmaps];

    fn placeholder(self) -> &'static str {
        match self {
            Self::Counters => "instrlower.counter_bias",
            Self::Bitmaps => "instrlower.bitmap_bias",
        }
    }

    pub fn value_name(self) -> &'static str {
        match self {
            Self::Counters => "profc_bias",
            Self::Bitmaps => "profbm_bias",
        }
    }

    /// One word in each executable or shared library, however many of its units define it.
    fn process_variable(self, module: &Module) -> Variable {
        let name = match self {
            Self::Counters => symbol!(process_counter_bias),
            Self::Bitmaps => symbol!(process_bitmap_bias),
        };
        module.variable(name).unwrap_or_else(|| {
            let global = module.define(name.as_bytes(), Linkage::LinkOnceODR, module.i64(0));
            global.set_visibility(GlobalVisibility::Hidden);
            if module.platform().comdats {
                global.join_comdat(name.as_bytes(), ComdatKind::Any);
            }
            global
        })
    }
}

/// A placeholder call, waiting for its value.
pub struct Request {
    pub call: Instruction,
    pub section: BiasedSection,
}

pub type Requests = IndexMap<Function, Vec<Request>>;

/// Adds the bias to an address in `section`.
pub fn apply(cursor: &Cursor, bias: Bias, section: BiasedSection, address: Int) -> Int {
    let offset = match (bias, section) {
        (Bias::None, _) => return address,
        (Bias::PerProcess, BiasedSection::Bitmaps) if !release::RUNTIME_SETS_BITMAP_BIAS => {
            if !cursor.module.platform().elf {
                return address;
            }
            bitmap_bias::derive(cursor, request(cursor, BiasedSection::Counters))
        }
        _ => request(cursor, section),
    };
    cursor.add(address, offset)
}

/// Has `load` answer all of the module's requests, and then removes the placeholders.
pub fn resolve(module: &Module, load: impl FnOnce(&Requests)) {
    load(&requests(module));
    for section in BiasedSection::ALL {
        if let Some(placeholder) = module.function(section.placeholder()) {
            placeholder.erase();
            allow_continuous_mode(module, section);
        }
    }
}

/// Leaves a function that has very many requests with one for each section, in its entry block. GVN
/// would take quadratic time to compare them. A coroutine needs them all.
pub fn gather_requests(module: &Module) {
    for (function, requests) in requests(module) {
        if requests.len() > MOST_REQUESTS && !function.is_unsplit_coroutine() {
            let start = function.entry_block().start().expect("an instruction");
            let cursor = Cursor::before(module, start);
            answer(&requests, |section| request(&cursor, section));
        }
    }
}

fn requests(module: &Module) -> Requests {
    let mut requests = Requests::new();
    for section in BiasedSection::ALL {
        let placeholder = module.function(section.placeholder());
        for call in placeholder.into_iter().flat_map(Function::calls) {
            let request = Request { call, section };
            requests.entry(call.function()).or_default().push(request);
        }
    }
    requests
}

/// LLVM's runtime accepts `%c` only if the program defines a bias.
pub fn allow_continuous_mode(module: &Module, section: BiasedSection) {
    let variable = section.process_variable(module);
    if !variable.is_used() {
        module.append_to(UsedList::CompilerUsed, [variable]);
    }
}

pub fn request(cursor: &Cursor, section: BiasedSection) -> Int {
    let module = cursor.module;
    let kind = module.context().i64_type().fn_type(&[], false);
    // It reads memory, so that the optimiser does not carry it past a coroutine's suspension.
    let placeholder = module.declare(section.placeholder(), kind, |placeholder| {
        effects::describe_stand_in(module, placeholder, HiddenState::Read, 0);
    });
    cursor.call_for_value(placeholder, &[]).into_int_value()
}

pub fn is_request(instruction: Instruction) -> bool {
    let is_placeholder = |callee: Function| {
        (BiasedSection::ALL.iter()).any(|section| callee.name_starts_with(section.placeholder()))
    };
    instruction.callee().is_some_and(is_placeholder)
}

/// Answers requests, calling `load` once for each section that they ask for.
pub fn answer(requests: &[Request], mut load: impl FnMut(BiasedSection) -> Int) {
    let mut biases = [None; BiasedSection::ALL.len()];
    for request in requests {
        let bias = *biases[request.section as usize].get_or_insert_with(|| load(request.section));
        request.call.replace_with(bias);
    }
    for request in requests {
        request.call.erase_from_basic_block();
    }
}

pub fn load_process_biases(module: &Module, requests: &Requests) {
    for (function, requests) in requests {
        let entry = function.entry_block();
        let cursor = Cursor::before(module, entry.start().expect("an instruction"));
        answer(requests, |section| {
            let address = section.process_variable(module).address();
            let bias = cursor.load(module.context().i64_type(), address, section.value_name());
            cursor.tag(bias.as_instruction().expect("a load"), "invariant.load");
            bias
        });
    }
}
