//! What value profiling needs once in a unit: spare list nodes, and a record for each vtable.

use inkwell::module::Linkage;

use super::names::name_hash;
use super::unit::{LinkageAndVisibility, Section, Unit};
use crate::config::release;
use crate::llvm::{ValueExt, Variable};
use crate::lower::scan::Scan;

/// The default number of nodes for each site is small, since most sites of a large program never
/// run. A tiny program needs more.
const FEWEST_NODES: u32 = 10;

impl Unit<'_> {
    /// The runtime can use nodes of ours only if it can find their section.
    pub(super) fn allocates_values(&self) -> bool {
        self.settings.value_nodes_per_site.is_some()
            && release::linker_bounds_sections(&self.settings.platform)
    }

    pub(super) fn value_nodes(&self, scan: &Scan) -> Option<Variable> {
        let sites = scan
            .functions
            .iter()
            .map(|counted| counted.value_sites.total());
        let sites: f64 = sites.map(f64::from).sum();
        if sites == 0.0 || !self.allocates_values() {
            return None;
        }
        let count = match (sites * self.settings.value_nodes_per_site?) as u32 {
            few @ ..FEWEST_NODES => FEWEST_NODES.max(2 * few),
            enough => enough,
        };
        let context = self.module.context();
        let (word, next) = (context.i64_type().into(), self.module.pointer_type().into());
        let node = context.struct_type(&[word, word, next], false);
        let initial = self.module.zeros(node, count);
        let name = b"__llvm_prf_vnodes";
        let nodes = self.define(
            Section::ValueNodes,
            name,
            LinkageAndVisibility::PRIVATE,
            initial,
        );
        nodes.align_naturally();
        Some(nodes)
    }

    /// The records, and the chunk with their names.
    pub(super) fn vtable_records(&self) -> (Vec<Variable>, Option<Variable>) {
        if !self.settings.profile_vtables {
            return (Vec::new(), None);
        }
        let vtables: Vec<_> = self.module.variables().filter(is_vtable).collect();
        let names: Vec<_> = vtables.iter().map(|vtable| vtable.pgo_name()).collect();
        let names: Vec<_> = names.iter().map(Vec::as_slice).collect();
        let record = |(&vtable, name): (&Variable, &&[u8])| self.vtable_record(vtable, name);
        let records = vtables.iter().zip(&names).map(record).collect();
        let names = self.names(Section::VtableNames, "__llvm_prf_vnm", &names);
        (records, names)
    }

    fn vtable_record(&self, vtable: Variable, name: &[u8]) -> Variable {
        let module = self.module;
        // A surviving record must not point into a discarded group.
        let may_vanish = vtable.is_local() && vtable.has_comdat();
        let address = match self.settings.code_refers_to_records && !may_vanish {
            true => vtable.address(),
            false => module.pointer_type().const_null(),
        };
        let fields = [
            module.i64(name_hash(name)).into(),
            address.into(),
            module.i32(vtable.size_in_bytes() as u32).into(),
        ];
        let fields = module.context().const_struct(&fields, false);
        let binding = match self.settings.platform.xcoff {
            true => LinkageAndVisibility::local(Linkage::Internal),
            false => LinkageAndVisibility::of(vtable),
        };
        let symbol = [b"__profvt_", name].concat();
        let record = self.define(Section::Vtables, &symbol, binding, fields.into());
        record.set_alignment(8);
        self.group(record, record, *vtable);
        record
    }
}

fn is_vtable(global: &Variable) -> bool {
    let is_reserved = |prefix| global.name_starts_with(prefix);
    global.has_type_metadata()
        && !global.is_declaration()
        && global.linkage() != Linkage::AvailableExternally
        && !["llvm.", "__llvm", "__prof"].into_iter().any(is_reserved)
}
