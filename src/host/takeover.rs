//! Keeps the built-in lowering away from the module, and learns the arguments that it was given.
//!
//! No extension point lies between IR instrumentation and its lowering, and whether updates are
//! atomic and where the profile goes are arguments of the built-in pass, absent from the IR. So
//! just before that pass we hide the real work and offer it a decoy, and just after it we look at
//! what became of the decoy and put everything back.
//!
//! LLVM does not promise that its instrumentation callbacks may change IR. All that depends on it
//! is in this file, and the tests run it on every release.

use std::collections::HashSet;

use inkwell::module::Linkage;
use inkwell::values::InstructionOpcode;
use instrlower_format::symbol;

use crate::llvm::{Cursor, Function, Global, Module, Value, ValueExt};
use crate::lower::scan;

const DECOY: &str = "instrlower.decoy";
const HIDING_PREFIX: &[u8] = b"instrlower.hidden.";

/// The built-in would read the first, and add the decoy's globals to the others.
const HIDDEN_VARIABLES: [&str; 4] = [
    scan::COVERAGE_NAMES,
    "llvm.used",
    "llvm.compiler.used",
    "llvm.global_ctors",
];

pub struct Takeover {
    /// Everything that the module had before.
    originals: HashSet<Global>,
    hidden: Vec<Global>,
    decoy: Function,
}

impl Takeover {
    /// `None` if the plugin was loaded twice and this is the second time.
    pub fn begin(module: &Module) -> Option<Self> {
        if module.function(DECOY).is_some() {
            return None;
        }
        let intrinsics = scan::intrinsics(module).into_iter();
        let intrinsics = intrinsics.map(|(intrinsic, _)| Global::from(intrinsic));
        let variables = HIDDEN_VARIABLES
            .iter()
            .filter_map(|name| module.variable(name))
            .map(Global::from);
        let hidden: Vec<_> = intrinsics.chain(variables).collect();
        for global in &hidden {
            global.rename(&[HIDING_PREFIX, &global.name()].concat());
        }
        Some(Self {
            originals: module.globals().into_iter().collect(),
            hidden,
            decoy: add_decoy(module),
        })
    }

    /// Tells whether the built-in was asked for atomic updates. Of all that it made, only the
    /// variable with the profile's path stays.
    pub fn end(self, module: &Module) -> bool {
        let is_atomic = (self.decoy.instructions())
            .any(|instruction| instruction.get_opcode() == InstructionOpcode::AtomicRMW);
        let is_leftover = |global: &Global| {
            !self.originals.contains(global) && global.name() != symbol!(file_name).as_bytes()
        };
        let leftovers = module.globals().into_iter().filter(is_leftover);
        leftovers.for_each(Global::erase);
        for global in self.hidden {
            global.rename(&global.name()[HIDING_PREFIX.len()..]);
        }
        is_atomic
    }
}

/// Its counter is the second of two, since `-atomic-first-counter` would make the first atomic.
fn add_decoy(module: &Module) -> Function {
    let void = module.context().void_type();
    let name = format!("__profn_{DECOY}");
    let name = module.define(
        name.as_bytes(),
        Linkage::Private,
        module.bytes(DECOY.as_bytes()),
    );
    name.set_constant();
    let arguments: [Value; _] = [
        name.address().into(),
        module.i64(0).into(),
        module.i32(2).into(),
        module.i32(1).into(),
    ];
    let kind = void.fn_type(&arguments.map(|value| value.get_type().into()), false);
    let increment = module.add_function("llvm.instrprof.increment", kind, Linkage::External);

    let decoy = module.add_function(DECOY, void.fn_type(&[], false), Linkage::Internal);
    let cursor = Cursor::in_new_body(module, decoy);
    cursor.call(increment, &arguments);
    cursor.ret(None);
    decoy
}
