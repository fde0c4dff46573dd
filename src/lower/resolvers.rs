//! Finds the code that the loader may run before thread-locals work: the resolvers of `ifunc`s, and
//! what they call. Under `threads` it cannot load a bias.

use std::collections::HashMap;

use indexmap::IndexSet;
use inkwell::module::Linkage;

use crate::llvm::{Function, InstructionExt, Module, ValueExt};

/// What resolvers call in the C library, beyond the functions that LLVM knows.
const LIBRARY_FUNCTIONS: [&[u8]; 3] = [b"getauxval", b"sysconf", b"syscall"];

/// Gives that code its own copies of inline functions, since the linker might choose another unit's,
/// which does load a bias. The copies count in the same counters.
pub fn isolate(module: &Module) -> IndexSet<Function> {
    let mut early: IndexSet<_> = module.resolvers().into_iter().collect();
    let mut copies = HashMap::new();
    let mut elsewhere = IndexSet::new();
    let mut next = 0;
    while let Some(&function) = early.get_index(next) {
        next += 1;
        for call in function.instructions() {
            match call.callee() {
                None => {}
                Some(callee) if callee.is_declaration() => _ = elsewhere.insert(callee),
                Some(callee) if has_equal_copies(callee) => {
                    let copy = *copies.entry(callee).or_insert_with(|| callee.local_copy());
                    call.set_callee(copy);
                    early.insert(copy);
                }
                Some(callee) => _ = early.insert(callee),
            }
        }
    }
    for callee in elsewhere.into_iter().filter(|&callee| may_count(callee)) {
        module.report_warning(&format!(
            "an ifunc's resolver calls '{}', which will crash a static program or a shared library \
             if it is built with 'threads' or 'share'; define it in this unit, or mark it \
             no_profile_instrument_function",
            callee.display_name()
        ));
    }
    early
}

fn has_equal_copies(function: Function) -> bool {
    matches!(
        function.linkage(),
        Linkage::LinkOnceODR | Linkage::WeakODR | Linkage::AvailableExternally
    )
}

fn may_count(declaration: Function) -> bool {
    let name = declaration.name();
    let is_the_systems = name.starts_with(b"__")
        || LIBRARY_FUNCTIONS.contains(&name.as_slice())
        || declaration.is_library_function();
    !declaration.is_intrinsic() && !is_the_systems
}
