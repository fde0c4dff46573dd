//! One function's counters, bitmap and data record.

use inkwell::GlobalVisibility;
use inkwell::module::Linkage;
use instrlower_format::raw::RecordField;

use super::names::name_hash;
use super::unit::{LinkageAndVisibility, Section, Unit};
use crate::config::release;
use crate::llvm::{Function, GlobalObject, Int, Pointer, Value, ValueExt, Variable};
use crate::lower::scan::{CountedFunction, Width};

/// How the name of a function's counters starts, in LLVM's lowering as in ours.
pub const COUNTERS_PREFIX: &str = "__profc_";

pub struct Record {
    pub counters: Variable,
    pub bitmap: Option<Variable>,
    pub data: Variable,
}

/// What all of one function's globals share.
struct Family {
    /// The part of each name after its prefix.
    stem: Vec<u8>,
    /// Whether the stem tells apart copies of the function that differ.
    stem_has_hash: bool,
    binding: LinkageAndVisibility,
    owner: GlobalObject,
}

impl Family {
    fn name(&self, prefix: &str) -> Vec<u8> {
        [prefix.as_bytes(), &self.stem].concat()
    }
}

impl Unit<'_> {
    pub(super) fn record(&self, counted: &CountedFunction) -> Record {
        let family = self.family(counted);
        let bitmap = counted.bitmap_bytes.map(|size| self.bitmap(&family, size));
        let counters = self.counters(&family, counted);
        let data = self.data(&family, counted, counters, bitmap);
        Record {
            counters,
            bitmap,
            data,
        }
    }

    fn family(&self, counted: &CountedFunction) -> Family {
        let (variable, owner) = (counted.name.variable, *counted.owner);
        let name = variable.name();
        let mut stem = name.strip_prefix(b"__profn_").unwrap_or(&name).to_vec();
        let may_be_discarded = owner.is_local()
            || is_link_once(owner)
            || owner.linkage() == Linkage::AvailableExternally;
        let stem_has_hash = self.settings.split_counters_by_hash
            && self.has_duplicates(owner)
            && may_be_discarded
            && !owner.name().is_empty();
        let suffix = format!(".{}", counted.hash).into_bytes();
        if stem_has_hash && !stem.ends_with(&suffix) {
            stem.extend(suffix);
        }
        // AIX's linker keeps every copy of a weak symbol, so an offset could reach the wrong one.
        let binding = match self.settings.platform.xcoff {
            true => LinkageAndVisibility::PRIVATE,
            false => LinkageAndVisibility::of(variable),
        };
        Family {
            stem,
            stem_has_hash,
            binding,
            owner,
        }
    }

    fn counters(&self, family: &Family, counted: &CountedFunction) -> Variable {
        let module = self.module;
        let is_bytes = counted.width == Some(Width::Byte);
        let initial = match is_bytes {
            true => module.bytes(&vec![0xff; counted.counters as usize]),
            false => module.zeros(module.context().i64_type(), counted.counters),
        };
        let name = family.name(COUNTERS_PREFIX);
        let counters = self.define(Section::Counters, &name, family.binding, initial);
        counters.set_alignment(if is_bytes && !counted.has_timestamp {
            1
        } else {
            8
        });
        self.group(counters, counters, family.owner);
        counters
    }

    fn bitmap(&self, family: &Family, size: u32) -> Variable {
        let initial = self.module.zeros(self.module.context().i8_type(), size);
        let name = family.name("__profbm_");
        let bitmap = self.define(Section::Bitmaps, &name, family.binding, initial);
        bitmap.set_alignment(1);
        self.group(bitmap, bitmap, family.owner);
        bitmap
    }

    /// One list head for each value site, unless the runtime is to allocate them.
    fn value_lists(&self, family: &Family, sites: u32, counters: Variable) -> Option<Variable> {
        (sites > 0 && self.allocates_values()).then(|| {
            let initial = self.module.zeros(self.module.context().i64_type(), sites);
            let name = family.name("__profvp_");
            let lists = self.define(Section::ValueSites, &name, family.binding, initial);
            lists.set_alignment(8);
            self.group(lists, counters, family.owner);
            lists
        })
    }

    fn data(
        &self,
        family: &Family,
        counted: &CountedFunction,
        counters: Variable,
        bitmap: Option<Variable>,
    ) -> Variable {
        let (module, context) = (self.module, self.module.context());
        let sites = counted.value_sites.total();
        let null = module.pointer_type().const_null();
        let lists = self.value_lists(family, sites, counters);
        let function = self.function_address(counted.owner).unwrap_or(null);
        let site_counts = counted
            .value_sites
            .counts()
            .map(|count| context.i16_type().const_int(count.into(), false));

        // The offsets count from the record itself, so it must exist before they do.
        let fields = |counters: Int, bitmap: Int| -> Value {
            let value = |field| match field {
                RecordField::NameHash => module.i64(name_hash(&counted.name.text)).into(),
                RecordField::FunctionHash => module.i64(counted.hash).into(),
                RecordField::CounterPointer => counters.into(),
                RecordField::BitmapPointer => bitmap.into(),
                RecordField::FunctionAddress => function.into(),
                RecordField::ValuesPointer => lists.map_or(null, |lists| lists.address()).into(),
                RecordField::CounterCount => module.i32(counted.counters).into(),
                RecordField::SiteCounts => module.array(context.i16_type(), &site_counts),
                RecordField::BitmapSize => module.i32(counted.bitmap_bytes.unwrap_or(0)).into(),
            };
            let fields: Vec<Value> = RecordField::all_in(release::RAW_LAYOUT)
                .map(value)
                .collect();
            context.const_struct(&fields, false).into()
        };
        let zero = module.address_type().const_zero();
        let binding = self.data_binding(family, sites > 0);
        let name = family.name("__profd_");
        let data = self.define(Section::Data, &name, binding, fields(zero, zero));
        let offset = |global: Variable| module.distance(data, global);
        data.set_initializer(fields(offset(counters), bitmap.map_or(zero, offset)));
        data.set_alignment(8);
        self.group(data, counters, family.owner);
        data
    }

    /// A record needs no symbol if its counters keep it alive and no unit's code refers to it.
    fn data_binding(&self, family: &Family, has_value_sites: bool) -> LinkageAndVisibility {
        let platform = &self.settings.platform;
        let may_be_referred_to = self.settings.code_refers_to_records;
        // A copy with another hash may have value sites where this one has none.
        let others_may_refer =
            may_be_referred_to && self.has_duplicates(family.owner) && !family.stem_has_hash;
        let goes_with_counters = platform.elf || (platform.coff && !may_be_referred_to);
        if goes_with_counters && !has_value_sites && !others_may_refer {
            LinkageAndVisibility::PRIVATE
        } else {
            family.binding
        }
    }

    /// The address by which an indirect call's target is recognised. Recording it keeps the
    /// function from being deleted once inlined, so it is left out where no such call can be.
    fn function_address(&self, function: Function) -> Option<Pointer> {
        let is_elsewhere = function.linkage() == Linkage::AvailableExternally;
        let has_comdat = function.has_comdat();
        let is_recorded = if function.is_local() {
            // A surviving record must not point into a discarded group.
            !has_comdat && function.is_address_taken()
        } else if is_elsewhere {
            // An always-inline function may be defined nowhere.
            !function.has_attribute("alwaysinline") && function.is_address_taken()
        } else {
            true
        };
        if !(self.settings.code_refers_to_records && is_recorded) {
            return None;
        }
        let is_hidden = function.visibility() == GlobalVisibility::Hidden;
        // Control-flow integrity renames the aliases of typed functions, and so duplicates them.
        let needs_no_alias = !release::RECORDS_USE_LOCAL_ALIASES
            || function.is_local()
            || is_elsewhere
            || function.has_type_metadata()
            || (has_comdat && is_hidden);
        if needs_no_alias {
            return Some(function.address());
        }
        let name = [function.name().as_slice(), b".local"].concat();
        let alias = self.module.add_alias(&name, function);
        if has_comdat {
            // It must resolve to whichever copy the linker keeps.
            alias.set_linkage(function.linkage());
            alias.set_visibility(GlobalVisibility::Hidden);
        } else {
            alias.set_linkage(Linkage::Private);
        }
        Some(alias.address())
    }
}

fn is_link_once(global: GlobalObject) -> bool {
    matches!(
        global.linkage(),
        Linkage::LinkOnceAny | Linkage::LinkOnceODR
    )
}
