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

use crate::effects::{self, HiddenState};
use crate::llvm::{
    BlockExt, Comdat, Cursor, Function, FunctionExt, Global, GlobalExt, Instruction,
    InstructionExt, Int, Keeper, Module, ValueExt,
};
use crate::{bitmap_bias, release};

#[derive(Clone, Copy, PartialEq)]
pub enum Bias {
    /// Counters are addressed directly.
    None,
    /// The stock runtime sets it at start-up if it maps the profile, and leaves it 0 otherwise.
    PerProcess,
    /// Our runtime sets it when a thread first counts.
    PerThread,
}

/// Each lies at its own distance, since a profile file packs them differently from an image.
#[derive(Clone, Copy, PartialEq)]
pub enum Region {
    Counters,
    Bitmaps,
}

impl Region {
    const ALL: [Self; 2] = [Self::Counters, Self::Bitmaps];

    fn noun(self) -> &'static str {
        match self {
            Self::Counters => "counter",
            Self::Bitmaps => "bitmap",
        }
    }

    fn placeholder(self) -> String {
        format!("instrlower.{}_bias", self.noun())
    }

    pub fn value_name(self) -> &'static str {
        match self {
            Self::Counters => "profc_bias",
            Self::Bitmaps => "profbm_bias",
        }
    }

    /// One word in each executable or shared library, however many of its units define it.
    fn process_variable(self, module: &Module) -> Global {
        let name = format!("__llvm_profile_{}_bias", self.noun());
        module.get_global(&name).unwrap_or_else(|| {
            let global = module.define(name.as_bytes(), Linkage::LinkOnceODR, module.i64(0));
            global.set_visibility(GlobalVisibility::Hidden);
            if module.platform().comdats {
                global.join_comdat(name.as_bytes(), Comdat::KeepOne);
            }
            global
        })
    }

    /// Our runtime defines it. So code that emulates thread-locals, and could not see it, fails to link.
    pub fn thread_variable(self, module: &Module) -> Global {
        let name = format!("__instrlower_{}_bias", self.noun());
        module.get_global(&name).unwrap_or_else(|| {
            let global = module.add_global(module.context().i64_type(), None, &name);
            global.set_visibility(GlobalVisibility::Hidden);
            global.set_thread_local(true);
            global
        })
    }
}

/// A placeholder call, waiting for its value.
pub struct Request {
    pub call: Instruction,
    pub region: Region,
}

pub type Requests = IndexMap<Function, Vec<Request>>;

impl Bias {
    /// Adds the bias to an address.
    pub fn apply(self, cursor: &Cursor, region: Region, address: Int) -> Int {
        let module = cursor.module;
        let is_unknown_to_runtime = self == Self::PerProcess
            && region == Region::Bitmaps
            && !release::RUNTIME_SETS_BITMAP_BIAS;
        if is_unknown_to_runtime && module.platform().elf {
            let counter_bias = self.apply(cursor, Region::Counters, module.i64(0));
            return cursor.add(address, bitmap_bias::derive(cursor, counter_bias));
        }
        if self == Self::None || is_unknown_to_runtime {
            return address;
        }
        cursor.add(address, request(cursor, region))
    }
}

/// Has `load` answer all of the module's requests, and then removes the placeholders.
pub fn resolve(module: &Module, load: impl FnOnce(&Requests)) {
    let mut requests = Requests::new();
    let mut placeholders = Vec::new();
    for region in Region::ALL {
        let Some(placeholder) = module.get_function(&region.placeholder()) else {
            continue;
        };
        for call in placeholder.calls() {
            let request = Request { call, region };
            requests.entry(call.function()).or_default().push(request);
        }
        placeholders.push((region, placeholder));
    }
    load(&requests);
    for (region, placeholder) in placeholders {
        placeholder.as_global_value().erase();
        // The stock runtime accepts `%c` only if the program defines these.
        let variable = region.process_variable(module);
        if !variable.is_used() {
            module.keep(Keeper::Compiler, &[variable]);
        }
    }
}

pub fn request(cursor: &Cursor, region: Region) -> Int {
    let module = cursor.module;
    let kind = module.context().i64_type().fn_type(&[], false);
    // It reads memory, so that the optimiser does not carry it past a coroutine's suspension.
    let placeholder = module.declare(&region.placeholder(), kind, |placeholder| {
        effects::describe_stand_in(module, placeholder, HiddenState::Read, 0);
    });
    cursor.call_for_value(placeholder, &[]).into_int_value()
}

/// Answers requests, calling `load` once for each region that they ask for.
pub fn answer(requests: &[Request], mut load: impl FnMut(Region) -> Int) {
    let mut biases = [None; Region::ALL.len()];
    for request in requests {
        let bias = *biases[request.region as usize].get_or_insert_with(|| load(request.region));
        request.call.replace_with(bias);
    }
    for request in requests {
        request.call.erase_from_basic_block();
    }
}

pub fn load_process_biases(module: &Module, requests: &Requests) {
    for (function, requests) in requests {
        let entry = function.get_first_basic_block().expect("a body");
        let cursor = Cursor::before(module, entry.start().expect("an instruction"));
        answer(requests, |region| {
            let address = region.process_variable(module).as_pointer_value();
            let bias = cursor.load(module.context().i64_type(), address, region.value_name());
            cursor.tag(bias.as_instruction().expect("a load"), "invariant.load");
            bias
        });
    }
}
