//! Under `threads`, makes what the program says to the stock runtime reach ours.
//!
//! ```llvm
//! call i32 @__llvm_profile_write_file()  |  call i32 @__instrlower_write_file()
//! ```

use inkwell::GlobalVisibility;
use inkwell::module::Linkage;

use crate::llvm::{GlobalExt, Keeper, Module, ValueExt};

/// The stock runtime's functions that must see every thread's counts.
const REDIRECTED: [&str; 5] = [
    "write_file",
    "dump",
    "reset_counters",
    "write_buffer",
    "set_filename",
];

/// Tells whether there was anything to redirect.
pub fn redirect(module: &Module) -> bool {
    let mut changed = pass_on_manual_writing(module);
    for name in REDIRECTED {
        let stock = module.get_function(&format!("__llvm_profile_{name}"));
        if let Some(stock) = stock.filter(|stock| stock.count_basic_blocks() == 0) {
            let ours = module.declare(&format!("__instrlower_{name}"), stock.get_type(), |ours| {
                // A weak reference stays weak.
                ours.set_linkage(stock.get_linkage());
                ours.as_global_value()
                    .set_visibility(GlobalVisibility::Hidden);
            });
            stock.replace_with(ours);
            stock.as_global_value().erase();
            changed = true;
        }
    }
    changed
}

/// A program that defines `__llvm_profile_runtime` writes its profile itself, and not at exit.
fn pass_on_manual_writing(module: &Module) -> bool {
    const FLAG: &str = "__instrlower_no_write_at_exit";
    let hook = module.get_global("__llvm_profile_runtime");
    let is_needed =
        hook.is_some_and(|hook| !hook.is_declaration()) && module.get_global(FLAG).is_none();
    if is_needed {
        let yes = module.context().i8_type().const_int(1, false);
        let flag = module.define(FLAG.as_bytes(), Linkage::WeakAny, yes);
        flag.set_constant(true);
        flag.set_visibility(GlobalVisibility::Hidden);
        module.keep(Keeper::CompilerAndLinker, &[flag]);
    }
    is_needed
}
