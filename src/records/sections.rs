//! Where a profile global goes: its section, linkage, visibility and section group.

use inkwell::GlobalVisibility;
use inkwell::module::Linkage;

use super::Unit;
use crate::arch::Architecture;
use crate::llvm::{Comdat, Global, GlobalExt, Value, ValueExt};

#[derive(Clone, Copy)]
pub enum Section {
    Data,
    Counters,
    Bitmaps,
    Names,
    ValueSites,
    ValueNodes,
    Vtables,
    VtableNames,
}

impl Section {
    /// The usual name, and COFF's, where `$M` sorts between the runtime's `$A` and `$Z`.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Data => ("__llvm_prf_data", ".lprfd$M"),
            Self::Counters => ("__llvm_prf_cnts", ".lprfc$M"),
            Self::Bitmaps => ("__llvm_prf_bits", ".lprfb$M"),
            Self::Names => ("__llvm_prf_names", ".lprfn$M"),
            Self::ValueSites => ("__llvm_prf_vals", ".lprfv$M"),
            Self::ValueNodes => ("__llvm_prf_vnds", ".lprfnd$M"),
            Self::Vtables => ("__llvm_prf_vtab", ".lprfvt$M"),
            Self::VtableNames => ("__llvm_prf_vns", ".lprfvn$M"),
        }
    }

    /// No code addresses these, so under a big code model they need not use up the near 2 GiB.
    fn may_be_far(self) -> bool {
        matches!(self, Self::Names | Self::ValueSites | Self::ValueNodes)
    }
}

/// How a global is seen from other units.
#[derive(Clone, Copy)]
pub struct Exposure {
    pub linkage: Linkage,
    pub visibility: GlobalVisibility,
}

impl Exposure {
    pub const PRIVATE: Self = Self::local(Linkage::Private);

    pub const fn local(linkage: Linkage) -> Self {
        Self {
            linkage,
            visibility: GlobalVisibility::Default,
        }
    }

    pub fn of(global: Global) -> Self {
        Self {
            linkage: global.get_linkage(),
            visibility: global.get_visibility(),
        }
    }
}

impl Unit<'_> {
    pub(super) fn define(
        &self,
        section: Section,
        name: &[u8],
        exposure: Exposure,
        value: Value,
    ) -> Global {
        let platform = &self.settings.platform;
        let global = self.module.define(name, exposure.linkage, value);
        global.set_visibility(exposure.visibility);
        let (usual, coff) = section.names();
        let section_name = match section {
            _ if platform.coff => coff.to_owned(),
            // Such a record lives as long as what it points to.
            Section::Data if platform.mach_o => format!("__DATA,{usual},regular,live_support"),
            _ if platform.mach_o => format!("__DATA,{usual}"),
            _ => usual.to_owned(),
        };
        global.set_section(Some(&section_name));
        let has_large_sections = platform.elf && Architecture::of(platform).has_large_sections;
        if section.may_be_far() && platform.large_data && has_large_sections {
            global.use_large_code_model();
        }
        global
    }

    /// Whether several units may describe `owner`, of which the linker must keep one.
    pub(super) fn has_duplicates(&self, owner: Global) -> bool {
        let is_defined_elsewhere = matches!(
            owner.get_linkage(),
            Linkage::AvailableExternally | Linkage::ExternalWeak
        );
        owner.get_comdat().is_some() || (self.settings.platform.comdats && is_defined_elsewhere)
    }

    /// Ties `global` to `leader`, so that the linker keeps or drops them together.
    ///
    /// The owner's own group would not do: it may be dropped while inlined copies still count.
    pub(super) fn group(&self, global: Global, leader: Global, owner: Global) {
        let platform = &self.settings.platform;
        let kind = match self.has_duplicates(owner) {
            true => Comdat::KeepOne,
            false if platform.elf => Comdat::KeepAll,
            false => return,
        };
        // Microsoft's linker rejects a second external symbol in a duplicated group.
        let stands_alone = platform.coff && self.settings.code_refers_to_records;
        let leader = if stands_alone { global } else { leader };
        global.join_comdat(&leader.name(), kind);
        // A COFF group is found by its symbol, which a private global lacks.
        if platform.coff && global.get_linkage() == Linkage::Private {
            global.set_linkage(Linkage::Internal);
        }
    }
}
