//! The functions that the runtime defines, and its constructors and destructors.

use core::arch::global_asm;

use instrlower_format::{symbol, with_redirected_functions};

use super::{api, claim, exit, start, switch, unload};
use crate::arch::{claim_entry, hidden_function, jump};

claim_entry!(
    hidden_function!(symbol!(claim_slab)),
    claim::claim_from_counting_code
);

macro_rules! define {
    ($name:expr, $function:path) => {
        global_asm!(
            ".pushsection .text.instrlower, \"ax\", @progbits",
            hidden_function!($name),
            ".cfi_startproc",
            jump!("{}"),
            ".cfi_endproc",
            ".popsection",
            sym $function,
        );
    };
}
define!(symbol!(switch_test), switch::instrlower_test);

macro_rules! define_redirected {
    ($($function:ident),*) => {$(
        define!(symbol!(redirected $function), api::$function);
    )*};
}
with_redirected_functions!(define_redirected);

macro_rules! add_to_array {
    ($array:literal, $priority:literal, $function:path) => {
        global_asm!(
            concat!(".pushsection .", $array, $priority, ", \"aw\", @", $array),
            ".p2align 3",
            ".quad {}",
            ".popsection",
            sym $function,
        );
    };
}

// Programs may use priorities from 101, so these run before their constructors and after their
// destructors.
add_to_array!("init_array", ".100", start::before_constructors);
add_to_array!("fini_array", ".100", exit::after_destructors);
add_to_array!("fini_array", "", unload::before_exit_handlers);
