//! What value profiling needs once in a unit: spare list nodes, and a record for each vtable.

use inkwell::module::Linkage;

use super::Unit;
use super::names::name_hash;
use super::sections::{Exposure, Section};
use crate::llvm::{Global, GlobalExt, ValueExt};
use crate::release;
use crate::scan::Profile;

/// The nodes-per-site average assumes that most sites never run, which fails in a tiny program.
const FEWEST_NODES: u32 = 10;

impl Unit<'_> {
    /// The runtime can use nodes of ours only if it can find their section.
    pub(super) fn allocates_values(&self) -> bool {
        self.settings.value_nodes_per_site.is_some()
            && release::linker_bounds_sections(&self.settings.platform)
    }

    pub(super) fn value_nodes(&self, profiles: &[Profile]) -> Option<Global> {
        let sites = profiles.iter().flat_map(|profile| profile.value_sites);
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
        let nodes = self.define(Section::ValueNodes, name, Exposure::PRIVATE, initial);
        nodes.align_naturally();
        Some(nodes)
    }

    /// The records, and the chunk with their names.
    pub(super) fn vtable_records(&self) -> (Vec<Global>, Option<Global>) {
        if !self.settings.profile_vtables {
            return (Vec::new(), None);
        }
        let vtables: Vec<_> = self.module.get_globals().filter(is_vtable).collect();
        let names: Vec<_> = vtables.iter().map(|vtable| vtable.profile_name()).collect();
        let names: Vec<_> = names.iter().map(Vec::as_slice).collect();
        let record = |(&vtable, name): (&Global, &&[u8])| self.vtable_record(vtable, name);
        let records = vtables.iter().zip(&names).map(record).collect();
        let names = self.names(Section::VtableNames, "__llvm_prf_vnm", &names);
        (records, names)
    }

    fn vtable_record(&self, vtable: Global, name: &[u8]) -> Global {
        let module = self.module;
        // A surviving record must not point into a discarded group.
        let may_vanish = vtable.is_local() && vtable.get_comdat().is_some();
        let address = match self.settings.code_refers_to_records && !may_vanish {
            true => vtable.as_pointer_value(),
            false => module.pointer_type().const_null(),
        };
        let fields = [
            module.i64(name_hash(name)).into(),
            address.into(),
            module.i32(vtable.size_in_bytes() as u32).into(),
        ];
        let fields = module.context().const_struct(&fields, false);
        let exposure = match self.settings.platform.xcoff {
            true => Exposure::local(Linkage::Internal),
            false => Exposure::of(vtable),
        };
        let symbol = [b"__profvt_", name].concat();
        let record = self.define(Section::Vtables, &symbol, exposure, fields.into());
        record.set_alignment(8);
        self.group(record, record, vtable);
        record
    }
}

fn is_vtable(global: &Global) -> bool {
    let name = global.name();
    let is_reserved = |prefix: &str| name.starts_with(prefix.as_bytes());
    global.has_type_metadata()
        && !global.is_declaration()
        && global.get_linkage() != Linkage::AvailableExternally
        && !["llvm.", "__llvm", "__prof"].into_iter().any(is_reserved)
}
