//! Under `threads`, makes what the program says to LLVM's runtime reach ours.
//!
//! ```llvm
//! call i32 @__llvm_profile_write_file()  |  call i32 @__instrlower_write_file()
//! ```

use inkwell::GlobalVisibility;
use inkwell::attributes::AttributeLoc;
use inkwell::module::Linkage;
use instrlower_format::{symbol, with_redirected_functions};

use crate::llvm::{Module, UsedList, ValueExt};

macro_rules! name_pairs {
    ($($function:ident),*) => {
        &[$((symbol!(stock $function), symbol!(redirected $function))),*]
    };
}

/// The functions of LLVM's runtime that must see every thread's counts, each with ours.
const REDIRECTED: &[(&str, &str)] = with_redirected_functions!(name_pairs);

/// Tells whether there was anything to redirect.
pub fn redirect(module: &Module) -> bool {
    let mut changed = pass_on_start_by_hand(module);
    for (stock, ours) in REDIRECTED {
        if let Some(stock) = module
            .function(stock)
            .filter(|stock| stock.is_declaration())
        {
            let ours = module.declare(ours, stock.signature(), |ours| {
                // A weak reference stays weak.
                ours.set_linkage(stock.linkage());
                ours.set_visibility(GlobalVisibility::Hidden);
                // DataFlowSanitizer would rename it.
                let uninstrumented = module.attribute("disable_sanitizer_instrumentation");
                ours.add_attribute(AttributeLoc::Function, uninstrumented);
            });
            if stock.linkage() != Linkage::ExternalWeak {
                require_stock_runtime(module);
            }
            stock.replace_with(ours);
            stock.erase();
            changed = true;
        }
    }
    changed
}

/// Our runtime refers to LLVM's weakly. This takes the place of the call's own reference, which
/// would have brought that runtime in, or failed the link.
fn require_stock_runtime(module: &Module) {
    const USER: &str = "instrlower.stock_runtime_user";
    if module.variable(USER).is_none() {
        let signature = module.pointer_type().fn_type(&[], false);
        let wanted = module.declare(symbol!(stock get_filename), signature, |_| {});
        let user = module.define(USER.as_bytes(), Linkage::Private, wanted.address());
        user.set_constant();
        module.append_to(UsedList::CompilerUsed, [user]);
    }
}

/// A program that defines `__llvm_profile_runtime` starts the runtime itself, or not at all.
fn pass_on_start_by_hand(module: &Module) -> bool {
    const FLAG: &str = symbol!(started_by_hand);
    let hook = module.variable(symbol!(runtime_hook));
    let is_needed =
        hook.is_some_and(|hook| !hook.is_declaration()) && module.variable(FLAG).is_none();
    if is_needed {
        let yes = module.context().i8_type().const_int(1, false);
        let flag = module.define(FLAG.as_bytes(), Linkage::WeakAny, yes);
        flag.set_constant();
        flag.set_visibility(GlobalVisibility::Hidden);
        module.append_to(UsedList::Used, [flag]);
        require_stock_runtime(module);
    }
    is_needed
}
