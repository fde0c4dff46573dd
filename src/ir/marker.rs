//! A marker is an increment kept as a call while the optimiser runs:
//!
//! ```llvm
//! call void @instrlower.add(ptr @__profc_foo, i64 1)
//! declare void @instrlower.add(ptr, i64) memory(inaccessiblemem: readwrite) nounwind willreturn
//! ```
//!
//! A real store might alias anything. A marker cannot, so the program's own loads and stores are
//! optimised as if it were not instrumented.

use inkwell::attributes::AttributeLoc;
use inkwell::values::CallSiteValue;

use super::effects::{self, HiddenState};
use super::update::Addition;
use crate::config::strategy::Updates;
use crate::llvm::{Block, Cursor, Function, Instruction, InstructionExt, Int, Module, Pointer};

/// For a plain and for an atomic addition.
const NAMES: [&str; 2] = ["instrlower.add", "instrlower.add.atomic"];

/// What the inliner charges for a marker: three instructions. Less makes faster but much larger
/// code.
const INLINE_COST: u32 = 15;

/// It holds only the call, so it stays right when the call's operands are replaced.
#[derive(Clone, Copy)]
pub struct Marker {
    pub call: Instruction,
    pub atomic: bool,
}

impl Marker {
    pub fn counter(self) -> Pointer {
        self.call.pointer_operand(0).expect("a marker's counter")
    }

    pub fn step(self) -> Int {
        self.call.int_operand(1).expect("a marker's step")
    }

    pub fn addition(self) -> Addition {
        Addition {
            counter: self.counter(),
            step: self.step(),
            atomic: self.atomic,
        }
    }

    /// Replaces it with a marker for the same counter at the cursor.
    pub fn move_to(self, cursor: &Cursor, step: Int) {
        let addition = self.addition();
        emit(cursor, Addition { step, ..addition });
        self.erase();
    }

    pub fn erase(self) {
        self.call.erase_from_basic_block();
    }
}

pub fn emit(cursor: &Cursor, addition: Addition) -> CallSiteValue<'static> {
    let (module, context) = (cursor.module, cursor.module.context());
    let parameters = [module.pointer_type().into(), context.i64_type().into()];
    let kind = context.void_type().fn_type(&parameters, false);
    let marker = module.declare(NAMES[usize::from(addition.atomic)], kind, |marker| {
        effects::describe_stand_in(module, marker, HiddenState::ReadWrite, INLINE_COST);
    });
    cursor.call(marker, &[addition.counter.into(), addition.step.into()])
}

/// Emits one of the source's own increments, with what the inliner is to charge for it.
///
/// A function's first counter is cheap to inline: it needs no branch, and is often merged or shared
/// with those around it.
pub fn emit_priced(cursor: &Cursor, addition: Addition, is_first: bool, updates: Updates) {
    let cost = match (is_first, updates == Updates::SharedMarkers) {
        (true, true) => 0,
        (true, false) => 5,
        (false, true) => 10,
        (false, false) => INLINE_COST,
    };
    let cost = effects::inline_cost(cursor.module, cost);
    emit(cursor, addition).add_attribute(AttributeLoc::Function, cost);
}

/// Recognises one module's markers.
pub struct Markers([Option<Function>; 2]);

impl Markers {
    /// `None` if the module has no markers.
    pub fn of(module: &Module) -> Option<Self> {
        let functions = NAMES.map(|name| module.function(name));
        functions
            .iter()
            .any(Option::is_some)
            .then_some(Self(functions))
    }

    pub fn read(&self, call: Instruction) -> Option<Marker> {
        let callee = Some(call.callee()?);
        let variant = self.0.iter().position(|&function| function == callee)?;
        let atomic = variant == 1;
        Some(Marker { call, atomic })
    }

    pub fn in_block(&self, block: Block) -> Vec<Marker> {
        let instructions = block.get_instructions();
        instructions.filter_map(|call| self.read(call)).collect()
    }

    pub fn in_function(&self, function: Function) -> Vec<Marker> {
        let blocks = function.blocks();
        blocks.flat_map(|block| self.in_block(block)).collect()
    }

    pub fn erase_declarations(self) {
        for function in self.0.into_iter().flatten() {
            function.erase_if_unused();
        }
    }
}
