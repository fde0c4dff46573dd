//! One function's counters, bitmap and data record.

use inkwell::GlobalVisibility;
use inkwell::module::Linkage;

use super::Unit;
use super::names::name_hash;
use super::sections::{Exposure, Section};
use crate::llvm::{Function, FunctionExt, Global, GlobalExt, Int, Pointer, Value, ValueExt};
use crate::release;
use crate::scan::{Profile, Width};

pub struct Record {
    pub counters: Global,
    pub bitmap: Option<Global>,
    pub data: Global,
}

/// What all of one function's globals share.
struct Family {
    /// The part of each name after its prefix.
    stem: Vec<u8>,
    /// Whether the stem tells apart copies of the function that differ.
    stem_has_hash: bool,
    exposure: Exposure,
    owner: Global,
}

impl Family {
    fn name(&self, prefix: &str) -> Vec<u8> {
        [prefix.as_bytes(), &self.stem].concat()
    }
}

impl Unit<'_> {
    pub(super) fn record(&self, profile: &Profile) -> Record {
        let family = self.family(profile);
        let bitmap = profile.bitmap_bytes.map(|size| self.bitmap(&family, size));
        let counters = self.counters(&family, profile);
        let data = self.data(&family, profile, counters, bitmap);
        Record {
            counters,
            bitmap,
            data,
        }
    }

    fn family(&self, profile: &Profile) -> Family {
        let (variable, owner) = (profile.name.variable, profile.owner.as_global_value());
        let name = variable.name();
        let mut stem = name.strip_prefix(b"__profn_").unwrap_or(&name).to_vec();
        let may_be_discarded = owner.is_local()
            || is_link_once(owner)
            || owner.get_linkage() == Linkage::AvailableExternally;
        let stem_has_hash = self.settings.split_counters_by_hash
            && self.has_duplicates(owner)
            && may_be_discarded
            && !owner.name().is_empty();
        let suffix = format!(".{}", profile.hash).into_bytes();
        if stem_has_hash && !stem.ends_with(&suffix) {
            stem.extend(suffix);
        }
        // AIX's linker keeps every copy of a weak symbol, so an offset could reach the wrong one.
        let exposure = match self.settings.platform.xcoff {
            true => Exposure::PRIVATE,
            false => Exposure::of(variable),
        };
        Family {
            stem,
            stem_has_hash,
            exposure,
            owner,
        }
    }

    fn counters(&self, family: &Family, profile: &Profile) -> Global {
        let module = self.module;
        let is_bytes = profile.width == Some(Width::Byte);
        let initial = match is_bytes {
            true => module.bytes(&vec![0xff; profile.counters as usize]),
            false => module.zeros(module.context().i64_type(), profile.counters),
        };
        let name = family.name("__profc_");
        let counters = self.define(Section::Counters, &name, family.exposure, initial);
        counters.set_alignment(if is_bytes && !profile.has_timestamp {
            1
        } else {
            8
        });
        self.group(counters, counters, family.owner);
        counters
    }

    fn bitmap(&self, family: &Family, size: u32) -> Global {
        let initial = self.module.zeros(self.module.context().i8_type(), size);
        let name = family.name("__profbm_");
        let bitmap = self.define(Section::Bitmaps, &name, family.exposure, initial);
        bitmap.set_alignment(1);
        self.group(bitmap, bitmap, family.owner);
        bitmap
    }

    /// One list head for each value site, unless the runtime is to allocate them.
    fn value_lists(&self, family: &Family, sites: u32, counters: Global) -> Option<Global> {
        (sites > 0 && self.allocates_values()).then(|| {
            let initial = self.module.zeros(self.module.context().i64_type(), sites);
            let name = family.name("__profvp_");
            let lists = self.define(Section::ValueSites, &name, family.exposure, initial);
            lists.set_alignment(8);
            self.group(lists, counters, family.owner);
            lists
        })
    }

    fn data(
        &self,
        family: &Family,
        profile: &Profile,
        counters: Global,
        bitmap: Option<Global>,
    ) -> Global {
        let (module, context) = (self.module, self.module.context());
        let sites = profile.value_sites.iter().copied().map(u32::from).sum();
        let null = module.pointer_type().const_null();
        let lists = self.value_lists(family, sites, counters);
        let function = self.function_address(profile.owner).unwrap_or(null);
        let site_counts = profile
            .value_sites
            .map(|count| context.i16_type().const_int(count.into(), false));

        // The offsets count from the record itself, so it must exist before they do.
        let fields = |counters: Int, bitmap: Int| -> Value {
            let if_bitmaps = |field: Int| release::RECORDS_HAVE_BITMAPS.then_some(field.into());
            let fields: [Option<Value>; _] = [
                Some(module.i64(name_hash(&profile.name.text)).into()),
                Some(module.i64(profile.hash).into()),
                Some(counters.into()),
                if_bitmaps(bitmap),
                Some(function.into()),
                Some(lists.map_or(null, Global::as_pointer_value).into()),
                Some(module.i32(profile.counters).into()),
                Some(module.array(context.i16_type(), &site_counts)),
                if_bitmaps(module.i32(profile.bitmap_bytes.unwrap_or(0))),
            ];
            let fields: Vec<_> = fields.into_iter().flatten().collect();
            context.const_struct(&fields, false).into()
        };
        let zero = module.address_type().const_zero();
        let exposure = self.data_exposure(family, sites > 0);
        let name = family.name("__profd_");
        let data = self.define(Section::Data, &name, exposure, fields(zero, zero));
        let offset = |global| module.distance(data, global);
        data.set_initializer(&fields(offset(counters), bitmap.map_or(zero, offset)));
        data.set_alignment(8);
        self.group(data, counters, family.owner);
        data
    }

    /// A record needs no symbol if its counters keep it alive and no unit's code refers to it.
    fn data_exposure(&self, family: &Family, has_value_sites: bool) -> Exposure {
        let platform = &self.settings.platform;
        let may_be_referred_to = self.settings.code_refers_to_records;
        // A copy with another hash may have value sites where this one has none.
        let others_may_refer =
            may_be_referred_to && self.has_duplicates(family.owner) && !family.stem_has_hash;
        let goes_with_counters = platform.elf || (platform.coff && !may_be_referred_to);
        if goes_with_counters && !has_value_sites && !others_may_refer {
            Exposure::PRIVATE
        } else {
            family.exposure
        }
    }

    /// The address by which an indirect call's target is recognised. Recording it keeps the
    /// function from being deleted once inlined, so it is left out where no such call can be.
    fn function_address(&self, function: Function) -> Option<Pointer> {
        let global = function.as_global_value();
        let is_elsewhere = global.get_linkage() == Linkage::AvailableExternally;
        let has_comdat = global.get_comdat().is_some();
        let is_recorded = if global.is_local() {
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
        let is_hidden = global.get_visibility() == GlobalVisibility::Hidden;
        // Control-flow integrity renames the aliases of typed functions, and so duplicates them.
        let needs_no_alias = !release::RECORDS_USE_LOCAL_ALIASES
            || global.is_local()
            || is_elsewhere
            || global.has_type_metadata()
            || (has_comdat && is_hidden);
        if needs_no_alias {
            return Some(global.as_pointer_value());
        }
        let name = [global.name().as_slice(), b".local"].concat();
        let alias = self.module.add_alias(&name, function);
        if has_comdat {
            // It must resolve to whichever copy the linker keeps.
            alias.set_linkage(global.get_linkage());
            alias.set_visibility(GlobalVisibility::Hidden);
        } else {
            alias.set_linkage(Linkage::Private);
        }
        Some(alias.as_pointer_value())
    }
}

fn is_link_once(global: Global) -> bool {
    matches!(
        global.get_linkage(),
        Linkage::LinkOnceAny | Linkage::LinkOnceODR
    )
}
