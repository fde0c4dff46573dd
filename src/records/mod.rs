//! Emits the globals that the stock profile runtime and `llvm-cov` read. For a function `foo`:
//!
//! ```llvm
//! @__profc_foo = private global [2 x i64] zeroinitializer, section "__llvm_prf_cnts", comdat
//! @__profd_foo = private global { name hash, hash, offset of counters, ... }, section "__llvm_prf_data", comdat($__profc_foo)
//! @__llvm_prf_nm = private constant [..] c"<the unit's names>", section "__llvm_prf_names"
//! ```

mod function;
mod names;
mod runtime_hook;
mod sections;
mod values;

pub use function::Record;

use crate::llvm::{Global, Keeper, Module};
use crate::scan::Scan;
use crate::settings::Settings;

/// Returns one record for each of the scan's profiles, in the same order.
pub fn emit(module: &Module, settings: &Settings, scan: &Scan) -> Vec<Record> {
    let unit = Unit { module, settings };
    let profiles = scan.profiles.iter();
    let records: Vec<_> = profiles.map(|profile| unit.record(profile)).collect();
    let data: Vec<Global> = records.iter().map(|record| record.data).collect();

    let (vtables, vtable_names) = unit.vtable_records();
    let nodes = unit.value_nodes(&scan.profiles);
    let names = unit.function_names(scan);
    let others: Vec<_> = vtables
        .into_iter()
        .chain(nodes)
        .chain(vtable_names)
        .collect();

    let hook = unit.runtime_hook();
    unit.register_at_start_up(&data, &others, names);

    // Where a record shares its fate with its counters, the linker may drop both with the function.
    let platform = &settings.platform;
    let goes_with_counters =
        platform.elf || platform.mach_o || (platform.coff && !settings.code_refers_to_records);
    let keeper = if goes_with_counters {
        Keeper::Compiler
    } else {
        Keeper::CompilerAndLinker
    };
    module.keep(keeper, &[data, hook.into_iter().collect()].concat());
    let unreferenced: Vec<_> = others.into_iter().chain(names).collect();
    module.keep(Keeper::CompilerAndLinker, &unreferenced);
    records
}

/// The module being described. Each file here adds the methods for its kind of global.
struct Unit<'a> {
    module: &'a Module,
    settings: &'a Settings,
}
