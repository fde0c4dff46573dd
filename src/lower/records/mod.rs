//! Emits the globals that LLVM's runtime and `llvm-cov` read. For a function `foo`:
//!
//! ```llvm
//! @__profc_foo = private global [2 x i64] zeroinitializer, section "__llvm_prf_cnts", comdat
//! @__profd_foo = private global { name hash, hash, offset of counters, ... }, section "__llvm_prf_data", comdat($__profc_foo)
//! @__llvm_prf_nm = private constant [..] c"<the unit's names>", section "__llvm_prf_names"
//! ```

mod function;
mod names;
mod runtime_hook;
mod unit;
mod values;

use index_vec::IndexVec;

pub use self::function::{COUNTERS_PREFIX, Record};
pub use self::names::name_hash;
use self::unit::Unit;
use super::scan::{FunctionIndex, Scan};
use crate::config::settings::LoweringSettings;
use crate::llvm::{Global, Module, UsedList};

pub fn emit(
    module: &Module,
    settings: &LoweringSettings,
    scan: &Scan,
) -> IndexVec<FunctionIndex, Record> {
    let unit = Unit { module, settings };
    let functions = scan.functions.iter();
    let records: IndexVec<_, _> = functions.map(|counted| unit.record(counted)).collect();
    let data: Vec<_> = records.iter().map(|record| record.data).collect();

    let (vtables, vtable_names) = unit.vtable_records();
    let nodes = unit.value_nodes(scan);
    let names = unit.function_names(scan);
    let others: Vec<_> = vtables
        .into_iter()
        .chain(nodes)
        .chain(vtable_names)
        .collect();

    let hook = unit.runtime_hook(!records.is_empty());
    unit.register_at_start_up(&data, &others, names);

    // Where a record shares its fate with its counters, the linker may drop both with the function.
    let platform = &settings.platform;
    let goes_with_counters =
        platform.elf || platform.mach_o || (platform.coff && !settings.code_refers_to_records);
    let list = if goes_with_counters {
        UsedList::CompilerUsed
    } else {
        UsedList::Used
    };
    module.append_to(list, data.into_iter().map(Global::from).chain(hook));
    module.append_to(UsedList::Used, others.into_iter().chain(names));
    records
}
