//! The bias of MC/DC bitmaps on a release whose runtime sets none.
//!
//! Under `%c` that runtime maps the whole profile, in which the bitmaps follow the counters at the
//! next multiple of eight bytes. So their bias follows from the counters' own.

use inkwell::module::Linkage;
use inkwell::{GlobalVisibility, IntPredicate};
use instrlower_format::symbol;

use crate::llvm::{Cursor, Int, Module, Variable};

/// Needs an ELF linker, which names the ends of sections.
pub fn derive(cursor: &Cursor, counter_bias: Int) -> Int {
    let module = cursor.module;
    let distance = |from, to| {
        let distance = module.distance(section_end(module, from), section_end(module, to));
        cursor.resize(distance, module.context().i64_type())
    };
    let size = distance(symbol!(start_of counters), symbol!(end_of counters));
    let padded_size = cursor.and(cursor.add(size, module.i64(7)), module.i64(!7));
    let to_counters = distance(symbol!(start_of bitmap), symbol!(start_of counters));
    let bias = cursor.add(counter_bias, cursor.add(to_counters, padded_size));
    let is_mapped = cursor.compare(IntPredicate::NE, counter_bias, module.i64(0));
    cursor.select(is_mapped, bias, module.i64(0))
}

fn section_end(module: &Module, name: &str) -> Variable {
    module.variable(name).unwrap_or_else(|| {
        let end = module.declare_variable(name.as_bytes(), module.context().i8_type());
        end.set_linkage(Linkage::ExternalWeak);
        end.set_visibility(GlobalVisibility::Hidden);
        end
    })
}
