//! The bias of MC/DC bitmaps on a release whose runtime sets none.
//!
//! Under `%c` that runtime maps the whole profile, in which the bitmaps follow the counters at the
//! next multiple of eight bytes. So their bias follows from the counters' own.

use inkwell::module::Linkage;
use inkwell::{GlobalVisibility, IntPredicate};

use crate::llvm::{Cursor, Global, Int, Module};

/// Needs an ELF linker, which names the ends of sections.
pub fn derive(cursor: &Cursor, counter_bias: Int) -> Int {
    let module = cursor.module;
    let distance = |from, to| {
        let distance = module.distance(section_end(module, from), section_end(module, to));
        cursor.resize(distance, module.context().i64_type())
    };
    let size = distance("__start___llvm_prf_cnts", "__stop___llvm_prf_cnts");
    let padded_size = cursor.and(cursor.add(size, module.i64(7)), module.i64(!7));
    let to_counters = distance("__start___llvm_prf_bits", "__start___llvm_prf_cnts");
    let bias = cursor.add(counter_bias, cursor.add(to_counters, padded_size));
    let is_mapped = cursor.compare(IntPredicate::NE, counter_bias, module.i64(0));
    cursor.select(is_mapped, bias, module.i64(0))
}

fn section_end(module: &Module, name: &str) -> Global {
    module.get_global(name).unwrap_or_else(|| {
        let end = module.add_global(module.context().i8_type(), None, name);
        end.set_linkage(Linkage::ExternalWeak);
        end.set_visibility(GlobalVisibility::Hidden);
        end
    })
}
