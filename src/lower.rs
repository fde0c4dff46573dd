//! Replaces the intrinsics of a whole module, with code or with markers.

use indexmap::IndexSet;
use log::debug;

use crate::bias::Bias;
use crate::error::Result;
use crate::llvm::{Cursor, FunctionExt, GlobalExt, InstructionExt, Module};
use crate::marker;
use crate::records::{self, Record};
use crate::scan::{self, Action, CounterIndex, Profile, Site};
use crate::settings::{self, Settings};
use crate::update::{self, Addition};
use crate::{effects, threads, value_profile};

/// What an increment becomes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Code,
    Marker,
}

/// Afterwards the module still needs `expand`, if only for its bias loads.
pub fn lower(module: &Module, settings: &Settings, form: Form) -> Result<()> {
    let scan = scan::scan(module)?;
    settings::warn_of_settings_without_effect(module);
    let records = records::emit(module, settings, &scan);
    if records.iter().any(|record| record.bitmap.is_some()) {
        settings::warn_of_bitmaps_lost(module, settings);
    }
    let counting: IndexSet<_> = scan.sites.iter().map(|site| site.call.function()).collect();
    if settings.bias == Bias::PerThread && !counting.is_empty() {
        threads::require_runtime(module);
    }
    let too_early = match settings.bias {
        Bias::PerThread => threads::run_by_the_loader(module),
        _ => IndexSet::new(),
    };
    let unbiased = Settings {
        bias: Bias::None,
        atomic: settings.atomic || settings.bias == Bias::PerThread,
        ..*settings
    };
    for site in &scan.sites {
        let function = site.call.function();
        // A naked function has no register to spare for a bias.
        let (settings, form) =
            match too_early.contains(&function) || function.has_attribute("naked") {
                true => (&unbiased, Form::Code),
                false => (settings, form),
            };
        let (profile, record) = (&scan.profiles[site.profile.0], &records[site.profile.0]);
        replace(module, settings, form, site, profile, record);
    }
    effects::forget_purity(counting);
    for profile in &scan.profiles {
        let (function, counters) = (profile.owner.display_name(), profile.counters);
        debug!("lowered {function}: {counters} counters, as {form:?}");
    }

    discard_intrinsics(module);
    let counted = scan.profiles.iter().map(|profile| &profile.name);
    let names = counted.chain(&scan.never_emitted);
    for variable in names.map(|name| name.variable).collect::<IndexSet<_>>() {
        variable.erase_if_unused();
    }
    Ok(())
}

/// Also the way out after an error: a host that carries on must not meet an intrinsic.
pub fn discard_intrinsics(module: &Module) {
    for (intrinsic, _) in scan::intrinsics(module) {
        for call in intrinsic.calls() {
            call.erase_from_basic_block();
        }
        intrinsic.as_global_value().erase();
    }
    if let Some(names) = module.get_global(scan::COVERAGE_NAMES) {
        names.erase();
    }
}

fn replace(
    module: &Module,
    settings: &Settings,
    form: Form,
    site: &Site,
    profile: &Profile,
    record: &Record,
) {
    let counter = |index: CounterIndex| record.counters.element(module.i32(index.0));
    match site.action {
        Action::Add { index, step } => {
            let is_first = index == CounterIndex(0);
            let addition = Addition {
                counter: counter(index),
                step,
                atomic: settings.atomic || (settings.atomic_first_counter && is_first),
            };
            let cursor = Cursor::before(module, site.call);
            match form {
                Form::Code => update::add(&cursor, settings, addition),
                Form::Marker => marker::emit_priced(&cursor, addition, is_first, settings.share),
            }
        }
        Action::Cover { index } => update::cover(module, settings, site.call, counter(index)),
        Action::Timestamp { index } => update::stamp(module, settings, site.call, counter(index)),
        Action::DeclareBitmap => {}
        Action::SetBit {
            first_bit,
            test_vector,
        } => {
            let bitmap = record.bitmap.expect("the scan found a bitmap");
            update::set_bit(module, settings, site.call, bitmap, first_bit, test_vector);
        }
        Action::ProfileValue {
            value,
            kind,
            site: index,
        } => {
            // The runtime numbers a function's sites across all kinds.
            let earlier: u32 = profile.value_sites[..kind]
                .iter()
                .copied()
                .map(u32::from)
                .sum();
            let sample = value_profile::Sample {
                value,
                kind,
                data: record.data,
                site: earlier + index,
            };
            value_profile::record(module, &settings.platform, site.call, sample);
        }
    }
}
