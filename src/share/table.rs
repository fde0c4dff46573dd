//! One function's group counters, and the table from which the runtime adds them back.
//!
//! A table is unaligned, and holds:
//!
//! | Field | Form |
//! |---|---|
//! | the number of counter arrays, and the program's length | ULEB128 each |
//! | where the group counters are, then where each array is | `i32` each, from the table's start |
//! | the program | see [`program`](super::program) |

use indexmap::IndexSet;
use inkwell::GlobalVisibility;
use inkwell::module::Linkage;
use md5::{Digest, Md5};

use super::flow::Targets;
use super::program::{Credit, Operation};
use crate::llvm::{Comdat, Function, Global, GlobalExt, Int, Keeper, Module, Pointer, ValueExt};

const GROUPS_SECTION: &str = "instrlower_groups";
const TABLES_SECTION: &str = "instrlower_tables";

#[derive(Default)]
pub struct Table {
    arrays: IndexSet<Global>,
    program: Vec<u8>,
}

pub struct Emitted {
    groups: Global,
    /// Nothing refers to it, so the caller must keep it from the optimiser.
    pub table: Global,
}

impl Emitted {
    pub fn counter(&self, module: &Module, group: u32) -> Pointer {
        self.groups.element(module.i32(group))
    }
}

impl Table {
    pub fn push(&mut self, operation: Operation) {
        operation.encode(|number| push_number(&mut self.program, number));
    }

    pub fn credit(&mut self, targets: &Targets) {
        for (&(array, index), &times) in targets {
            let (array, _) = self.arrays.insert_full(array);
            self.push(Operation::Credit(Credit {
                array,
                index,
                times,
            }));
        }
    }

    /// The two form a section group of their own, which lives as long as any code counts in it. The
    /// function's group would not do: link-time inlining may copy the code out of it.
    pub fn emit(self, module: &Module, function: Function, group_count: u32) -> Emitted {
        // Counters with a symbol are kept once for all copies of an inline function, and let ThinLTO
        // inline the function elsewhere. But two units must not mean different arrays by that symbol.
        let symbol = function.as_global_value();
        let can_have_symbol = symbol.get_linkage() == Linkage::External
            || !self.arrays.iter().any(|array| array.is_local());
        let groups = match can_have_symbol {
            true => common_groups(
                module,
                &self.fingerprint(function, group_count),
                group_count,
            ),
            false => {
                let name = [b"__instrlower_groups_".as_slice(), &function.name()].concat();
                groups(
                    module,
                    &name,
                    Linkage::Private,
                    Comdat::KeepAll,
                    group_count,
                )
            }
        };

        let mut lengths = Vec::new();
        push_number(&mut lengths, self.arrays.len());
        push_number(&mut lengths, self.program.len());
        let int = module.context().i32_type();
        let contents = |offset: &dyn Fn(Global) -> Int| {
            let offsets: Vec<_> = [&groups]
                .into_iter()
                .chain(&self.arrays)
                .map(|&g| offset(g))
                .collect();
            let fields = [
                module.bytes(&lengths),
                module.array(int, &offsets),
                module.bytes(&self.program),
            ];
            module.context().const_struct(&fields, true)
        };
        let name = [b"__instrlower_table_".as_slice(), &function.name()].concat();
        let table = module.define(&name, Linkage::Private, contents(&|_| int.const_zero()));
        table.set_initializer(&contents(&|to| {
            module.distance(table, to).const_truncate(int)
        }));
        table.set_constant(true);
        table.set_alignment(1);
        table.set_section(Some(TABLES_SECTION));
        table.set_comdat(groups.get_comdat().expect("a section group"));
        Emitted { groups, table }
    }

    /// Copies of an inline function may be optimised differently. Those with one table share it.
    fn fingerprint(&self, function: Function, group_count: u32) -> String {
        let mut digest = Md5::new_with_prefix(group_count.to_le_bytes());
        // A local array may have the name of a weak one that it overrides.
        let names = (self.arrays.iter())
            .map(|array| [vec![array.is_local().into()], array.name()].concat());
        for part in names.chain([function.name(), self.program.clone()]) {
            digest.update((part.len() as u64).to_le_bytes());
            digest.update(part);
        }
        format!("{:x}", digest.finalize())
    }
}

/// The runtime knows of `share` by the groups' section, so there must be one even if nothing gained.
pub fn announce(module: &Module) {
    if module.get_global("__instrlower_groups_none").is_none() {
        module.keep(
            Keeper::CompilerAndLinker,
            &[common_groups(module, "none", 1)],
        );
    }
}

/// Counters of which the linker keeps one copy.
fn common_groups(module: &Module, key: &str, count: u32) -> Global {
    let name = format!("__instrlower_groups_{key}");
    let groups = groups(
        module,
        name.as_bytes(),
        Linkage::LinkOnceODR,
        Comdat::KeepOne,
        count,
    );
    groups.set_visibility(GlobalVisibility::Hidden);
    groups
}

fn groups(module: &Module, name: &[u8], linkage: Linkage, comdat: Comdat, count: u32) -> Global {
    let groups = module.define(
        name,
        linkage,
        module.zeros(module.context().i64_type(), count),
    );
    groups.set_alignment(8);
    groups.set_section(Some(GROUPS_SECTION));
    groups.join_comdat(&groups.name(), comdat);
    groups
}

fn push_number(bytes: &mut Vec<u8>, number: usize) {
    leb128::write::unsigned(bytes, number as u64).expect("a vector takes any bytes");
}
