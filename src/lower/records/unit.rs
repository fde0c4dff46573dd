//! Where a profile global goes: its section, linkage, visibility and section group.

use inkwell::GlobalVisibility;
use inkwell::module::Linkage;
use instrlower_format::section;

use crate::config::arch::Architecture;
use crate::config::settings::LoweringSettings;
use crate::llvm::{ComdatKind, GlobalObject, Module, Value, ValueExt, Variable};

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
            Self::Data => (section!(records), ".lprfd$M"),
            Self::Counters => (section!(counters), ".lprfc$M"),
            Self::Bitmaps => (section!(bitmap), ".lprfb$M"),
            Self::Names => (section!(names), ".lprfn$M"),
            Self::ValueSites => (section!(value_sites), ".lprfv$M"),
            Self::ValueNodes => (section!(value_nodes), ".lprfnd$M"),
            Self::Vtables => (section!(vtables), ".lprfvt$M"),
            Self::VtableNames => (section!(vtable_names), ".lprfvn$M"),
        }
    }

    /// No code addresses these, so under a big code model they need not use up the near 2 GiB.
    fn may_be_far(self) -> bool {
        matches!(self, Self::Names | Self::ValueSites | Self::ValueNodes)
    }
}

#[derive(Clone, Copy)]
pub struct LinkageAndVisibility {
    pub linkage: Linkage,
    pub visibility: GlobalVisibility,
}

impl LinkageAndVisibility {
    pub const PRIVATE: Self = Self::local(Linkage::Private);

    pub const fn local(linkage: Linkage) -> Self {
        Self {
            linkage,
            visibility: GlobalVisibility::Default,
        }
    }

    pub fn of(global: Variable) -> Self {
        Self {
            linkage: global.linkage(),
            visibility: global.visibility(),
        }
    }
}

/// The module being described. Each file here adds the methods for its kind of global.
pub struct Unit<'a> {
    pub module: &'a Module,
    pub settings: &'a LoweringSettings,
}

impl Unit<'_> {
    pub(super) fn define(
        &self,
        section: Section,
        name: &[u8],
        binding: LinkageAndVisibility,
        value: Value,
    ) -> Variable {
        let platform = &self.settings.platform;
        let global = self.module.define(name, binding.linkage, value);
        global.set_visibility(binding.visibility);
        let (usual, coff) = section.names();
        let section_name = match section {
            _ if platform.coff => coff.to_owned(),
            // Such a record lives as long as what it points to.
            Section::Data if platform.mach_o => format!("__DATA,{usual},regular,live_support"),
            _ if platform.mach_o => format!("__DATA,{usual}"),
            _ => usual.to_owned(),
        };
        global.set_section(&section_name);
        let has_large_sections = platform.elf && Architecture::of(platform).has_large_sections;
        if section.may_be_far() && platform.large_data && has_large_sections {
            global.use_large_code_model();
        }
        global
    }

    /// Whether several units may describe `owner`, of which the linker must keep one.
    pub(super) fn has_duplicates(&self, owner: GlobalObject) -> bool {
        let is_defined_elsewhere = matches!(
            owner.linkage(),
            Linkage::AvailableExternally | Linkage::ExternalWeak
        );
        owner.has_comdat() || (self.settings.platform.comdats && is_defined_elsewhere)
    }

    /// Ties `global` to `leader`, so that the linker keeps or drops them together.
    ///
    /// The owner's own group would not do: it may be dropped while inlined copies still count.
    pub(super) fn group(&self, global: Variable, leader: Variable, owner: GlobalObject) {
        let platform = &self.settings.platform;
        let kind = match self.has_duplicates(owner) {
            true => ComdatKind::Any,
            false if platform.elf => ComdatKind::NoDeduplicate,
            false => return,
        };
        // Microsoft's linker rejects a second external symbol in a duplicated group.
        let stands_alone = platform.coff && self.settings.code_refers_to_records;
        let leader = if stands_alone { global } else { leader };
        global.join_comdat(&leader.name(), kind);
        // A COFF group is found by its symbol, which a private global lacks.
        if platform.coff && global.linkage() == Linkage::Private {
            global.set_linkage(Linkage::Internal);
        }
    }
}
