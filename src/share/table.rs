//! One function's group counters, and the table from which the runtime adds them back.
//!
//! [`instrlower_format::share`] defines the table.

use indexmap::IndexSet;
use inkwell::GlobalVisibility;
use inkwell::module::Linkage;
use instrlower_format::section;
use instrlower_format::share::{ArrayIndex, Credit, GroupIndex, Operation, Table};
use md5::{Digest, Md5};

use super::flow::{SourceCounter, Targets};
use crate::llvm::{ComdatKind, Function, Int, Module, Pointer, UsedList, ValueExt, Variable};

#[derive(Default)]
pub struct TableBuilder {
    arrays: IndexSet<Variable>,
    program: Vec<u8>,
}

pub struct Emitted {
    pub groups: Variable,
    /// Nothing refers to it, so the caller must keep it from the optimiser.
    pub table: Variable,
}

impl Emitted {
    pub fn counter(&self, group: GroupIndex) -> Pointer {
        self.groups.element(group.0 as u32)
    }
}

impl TableBuilder {
    pub fn push(&mut self, operation: Operation) {
        operation.encode(&mut self.program);
    }

    pub fn credit(&mut self, targets: &Targets) {
        for (&SourceCounter { array, index }, &times) in targets {
            let array = ArrayIndex(self.arrays.insert_full(array).0);
            self.push(Operation::Credit(Credit {
                array,
                index,
                times,
            }));
        }
    }

    /// The counters and the table form a comdat of their own, which lives as long as any code
    /// counts in it. The function's would not do: link-time inlining may copy the code out of it.
    pub fn emit(self, module: &Module, function: Function, group_count: u32) -> Emitted {
        // Counters with a symbol are kept once for all copies of an inline function, and let
        // ThinLTO inline the function elsewhere. But two units must not mean different arrays by
        // that symbol.
        let can_have_symbol = function.linkage() == Linkage::External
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
                    ComdatKind::NoDeduplicate,
                    group_count,
                )
            }
        };

        let mut lengths = Vec::new();
        Table::encode_lengths(self.arrays.len(), &self.program, &mut lengths);
        let int = module.context().i32_type();
        let contents = |offset: &dyn Fn(Variable) -> Int| {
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
        table.set_initializer(contents(&|to| {
            module.distance(table, to).const_truncate(int)
        }));
        table.set_constant();
        table.set_alignment(1);
        table.set_section(section!(share_tables));
        table.join_comdat_of(*groups);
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

/// The runtime knows of `share` by the groups' section, so there must be one even with no table.
pub fn announce(module: &Module) {
    if module.variable("__instrlower_groups_none").is_none() {
        module.append_to(UsedList::Used, [common_groups(module, "none", 1)]);
    }
}

/// Counters of which the linker keeps one copy.
fn common_groups(module: &Module, key: &str, count: u32) -> Variable {
    let name = format!("__instrlower_groups_{key}");
    let groups = groups(
        module,
        name.as_bytes(),
        Linkage::LinkOnceODR,
        ComdatKind::Any,
        count,
    );
    groups.set_visibility(GlobalVisibility::Hidden);
    groups
}

fn groups(
    module: &Module,
    name: &[u8],
    linkage: Linkage,
    comdat: ComdatKind,
    count: u32,
) -> Variable {
    let groups = module.define(
        name,
        linkage,
        module.zeros(module.context().i64_type(), count),
    );
    groups.set_alignment(8);
    groups.set_section(section!(group_counters));
    groups.join_comdat(&groups.name(), comdat);
    groups
}
