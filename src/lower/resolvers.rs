//! Finds the code that the loader may run before thread-locals work: the resolvers of `ifunc`s, and
//! what they call. Under `threads` it cannot load a bias, so it counts in the image, and only a
//! normal exit saves that.
//!
//! This *early* code is therefore made of local copies, which use their originals' counters. Other
//! callers keep the originals, whose counts survive a kill. Nor can the linker swap a copy for
//! another unit's inline function, which does load a bias.

use std::collections::HashMap;

use indexmap::IndexSet;
use inkwell::module::Linkage;

use crate::llvm::{Function, Global, Instruction, InstructionExt, Module, ValueExt};

/// What resolvers call in the system's libraries, beyond the functions that LLVM knows.
const SYSTEM_FUNCTIONS: &[&str] = &[
    // The resolvers of `target_clones`, and `__builtin_cpu_init`.
    "__cpu_indicator_init",
    "__init_cpu_features",
    "__init_cpu_features_resolver",
    // The C library, also through its macros.
    "__assert_fail",
    "__errno_location",
    "__getauxval",
    "__stack_chk_fail",
    "__x86_get_cpu_features",
    "__x86_get_cpuid_feature_leaf",
    "getauxval",
    "syscall",
    "sysconf",
    // What clang adds to a `noexcept` function.
    "__cxa_begin_catch",
    "_ZSt9terminatev",
];

/// The same for whole families.
const SYSTEM_PREFIXES: &[&str] = &["__ctype_", "__isoc23_", "__isoc99_", "__ubsan_handle_"];

/// Returns the early functions, and warns of each call that may crash or lose counts.
pub fn isolate(module: &Module) -> IndexSet<Function> {
    let mut early = EarlyCode::default();
    module.replace_resolvers(|resolver| early.add_resolver(resolver));
    let mut next = 0;
    while let Some(&function) = early.functions.get_index(next) {
        next += 1;
        for call in function.instructions().filter(|call| call.is_call()) {
            early.follow(call);
        }
    }
    for (symbol, hazard) in early.hazards {
        module.report_warning(&hazard.describe(&String::from_utf8_lossy(&symbol.name())));
    }
    early.functions
}

#[derive(Default)]
struct EarlyCode {
    functions: IndexSet<Function>,
    /// By original.
    copies: HashMap<Function, Function>,
    /// By copy.
    originals: HashMap<Function, Function>,
    hazards: IndexSet<(Global, Hazard)>,
}

impl EarlyCode {
    /// Returns the function that the loader is to call.
    fn add_resolver(&mut self, resolver: Function) -> Function {
        // One in a comdat is the compiler's, as for `target_clones`, and has no other caller.
        if resolver.has_comdat() || has_unique_labels(resolver) {
            self.functions.insert(resolver);
            return resolver;
        }
        self.add_copy(resolver)
    }

    fn add_copy(&mut self, function: Function) -> Function {
        let original = self.original_of(function);
        let copy = *self.copies.entry(original).or_insert_with(|| {
            let copy = original.local_copy();
            copy.rename(&[&original.name()[..], b".early"].concat());
            copy
        });
        self.originals.insert(copy, original);
        self.functions.insert(copy);
        copy
    }

    fn original_of(&self, function: Function) -> Function {
        self.originals.get(&function).copied().unwrap_or(function)
    }

    /// Makes what `call` calls early too.
    fn follow(&mut self, call: Instruction) {
        let symbol = call.called_global();
        let Some((symbol, callee)) = symbol.zip(symbol.and_then(Global::aliased_function)) else {
            if call.assembly().is_none() {
                let caller = self.original_of(call.function());
                self.hazards.insert((caller.into(), Hazard::Indirect));
            }
            return;
        };
        if callee.is_declaration() {
            if callee.name() == b"qsort" {
                // Of the functions that LLVM knows, this one calls back.
                self.hazards.insert((symbol, Hazard::Indirect));
            } else if may_count(callee) {
                self.hazards.insert((symbol, Hazard::Elsewhere));
            }
        } else if let Some(hazard) = obstacle_to_copying(symbol, callee) {
            self.functions.insert(callee);
            self.hazards.insert((symbol, hazard));
        } else if needs_copy(callee) {
            call.set_callee(self.add_copy(callee));
        }
    }
}

/// Why a call in early code is not safe.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Hazard {
    /// The function is in another unit.
    Elsewhere,
    /// The linker or the loader may put another function in its place.
    Overridable,
    /// A copy of the function would be wrong: see [`has_unique_labels`].
    Labels,
    /// The function calls through a pointer or an `ifunc`.
    Indirect,
}

impl Hazard {
    fn describe(self, name: &str) -> String {
        const CRASH: &str = "will crash a static program or a shared library if it is built with \
                             'threads' or 'share'";
        const LOSS: &str = "all its counts need a normal exit";
        const EXEMPT: &str = "mark it no_profile_instrument_function";
        let problem = match self {
            Self::Elsewhere => {
                format!("'{name}', which {CRASH}; define it in this unit, or {EXEMPT}")
            }
            Self::Overridable => format!(
                "'{name}', which can be overridden: {LOSS}, and a replacement {CRASH}; call a \
                 static function instead"
            ),
            Self::Labels => format!(
                "'{name}', which cannot be copied because of its labels: {LOSS}, and another \
                 unit's inline definition {CRASH}; make it static and {EXEMPT}"
            ),
            Self::Indirect => format!(
                "through a pointer in '{name}', and the target {CRASH}; call it directly, or \
                 {EXEMPT}"
            ),
        };
        format!("an ifunc's resolver calls {problem}")
    }
}

/// `symbol` is the name in the call, which may be an alias.
fn obstacle_to_copying(symbol: Global, function: Function) -> Option<Hazard> {
    if symbol.is_interposable() && !has_equal_copies(symbol) {
        Some(Hazard::Overridable)
    } else if needs_copy(function) && has_unique_labels(function) {
        Some(Hazard::Labels)
    } else {
        None
    }
}

/// Whether it may count: itself, through a call, or as another unit defines it.
fn needs_copy(function: Function) -> bool {
    let is_harmless =
        |callee: Function| callee.is_intrinsic() && !callee.name_starts_with("llvm.instrprof.");
    let is_real_call = |call: Instruction| {
        call.is_call() && call.assembly().is_none() && !call.callee().is_some_and(is_harmless)
    };
    has_equal_copies(function.into()) || function.instructions().any(is_real_call)
}

/// A copy's computed `goto` would jump into the original, through a table that both share. A copy's
/// assembly would define its symbols a second time.
fn has_unique_labels(function: Function) -> bool {
    let mut assembly = function.instructions().filter_map(InstructionExt::assembly);
    function.has_address_taken_block() || assembly.any(|text| defines_name(&text))
}

/// Numeric labels may be repeated, and `%=`, which is `${:uid}` here, makes a name that differs.
fn defines_name(assembly: &str) -> bool {
    let is_name = |word: &str| {
        word.starts_with(|first: char| !first.is_ascii_digit())
            && word
                .chars()
                .all(|c| c.is_alphanumeric() || "_.$".contains(c))
    };
    assembly.split(['\n', ';']).any(|statement| {
        let label = statement.split_once(':').map(|(label, _)| label.trim());
        let directive = statement.split_whitespace().next();
        label.is_some_and(is_name) || matches!(directive, Some(".macro" | ".equiv"))
    })
}

fn has_equal_copies(symbol: Global) -> bool {
    matches!(
        symbol.linkage(),
        Linkage::LinkOnceODR | Linkage::WeakODR | Linkage::AvailableExternally
    )
}

fn may_count(declaration: Function) -> bool {
    let name = declaration.display_name();
    let is_the_systems = SYSTEM_FUNCTIONS.contains(&name.as_str())
        || SYSTEM_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
        || declaration.is_library_function();
    !declaration.is_intrinsic() && !is_the_systems
}
