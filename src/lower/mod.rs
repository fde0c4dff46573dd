//! Replaces the intrinsics of a whole module, with code or with markers.

mod records;
mod resolvers;
pub mod runtime_calls;
pub mod scan;
mod value_profile;
mod value_sites;

use indexmap::IndexSet;
use instrlower_format::precise::RECORD_PREFIX;
use log::debug;

use self::records::Record;
pub use self::records::{COUNTERS_PREFIX, name_hash};
use self::scan::{Action, CountedFunction, CounterIndex, Site};
use crate::config::error::Result;
use crate::config::settings::{self, LoweringSettings};
use crate::config::strategy::{Bias, Strategy, Updates};
use crate::ir::order::Order;
use crate::ir::update::{self, Addition};
use crate::ir::{claim, effects, marker};
use crate::llvm::{Cursor, InstructionExt, Module};

/// One in so many of a function's eager updates is followed by [`prevent_sinking`]. It is a prime, so
/// that in repetitive code it does not always fall on the same kind of update.
const SINKING_BARRIER_PERIOD: u32 = 251;

/// Afterwards the module still needs `expand`, if only for its bias loads.
pub fn lower(module: &Module, strategy: Strategy) -> Result<Order> {
    let before_thread_locals = match strategy.bias {
        Bias::PerThread => resolvers::isolate(module),
        _ => IndexSet::new(),
    };
    let scan = scan::scan(module)?;
    let settings = LoweringSettings::read(module);
    settings::warn_of_settings_without_effect(module);
    let records = records::emit(module, &settings, &scan);
    if records.iter().any(|record| record.bitmap.is_some()) {
        settings::warn_of_bitmaps_lost(module, strategy.bias);
    }
    let arrays = scan
        .functions
        .iter()
        .zip(&records)
        .map(|(counted, record)| {
            let name_hash = records::name_hash(&counted.name.text);
            (record.counters, name_hash, counted.counters as usize)
        });
    let order = Order::read(module, arrays);
    let counting: IndexSet<_> = scan.sites.iter().map(|site| site.call.function()).collect();
    if strategy.bias == Bias::PerThread && !counting.is_empty() {
        claim::require_runtime(module);
    }
    for site in &scan.sites {
        let function = site.call.function();
        // A naked function has no register to spare for a bias.
        let strategy =
            if before_thread_locals.contains(&function) || function.has_attribute("naked") {
                strategy.without_bias()
            } else {
                strategy
            };
        let (counted, record) = (&scan.functions[site.function], &records[site.function]);
        replace(module, &settings, strategy, &order, site, counted, record);
    }
    effects::forget_purity(counting);
    let form = if strategy.updates.are_markers() {
        "Marker"
    } else {
        "Code"
    };
    for CountedFunction {
        owner, counters, ..
    } in &scan.functions
    {
        debug!(
            "lowered {}: {counters} counters, as {form}",
            owner.display_name()
        );
    }

    discard_intrinsics(module);
    for variable in scan
        .names()
        .map(|name| name.variable)
        .collect::<IndexSet<_>>()
    {
        variable.erase_if_unused();
    }
    Ok(order)
}

/// Also the way out after an error: a host that carries on must not meet an intrinsic.
pub fn discard_intrinsics(module: &Module) {
    for (intrinsic, _) in scan::intrinsics(module) {
        for call in intrinsic.calls() {
            call.erase_from_basic_block();
        }
        intrinsic.erase();
    }
    if let Some(names) = module.variable(scan::COVERAGE_NAMES) {
        names.erase();
    }
}

fn replace(
    module: &Module,
    settings: &LoweringSettings,
    strategy: Strategy,
    order: &Order,
    site: &Site,
    counted: &CountedFunction,
    record: &Record,
) {
    let Strategy {
        bias,
        updates,
        atomicity,
        ..
    } = strategy;
    let counter = |index: CounterIndex| record.counters.element(index.0);
    match site.action {
        Action::Add { index, step } => {
            let is_first = index == CounterIndex(0);
            let addition = Addition {
                counter: counter(index),
                step,
                atomic: atomicity.all || (atomicity.first_counters && is_first),
            };
            let cursor = Cursor::before(module, site.call);
            if updates.are_markers() {
                // Most of these join another's group counter once their call is inlined.
                let is_piece = counted.name.text.starts_with(RECORD_PREFIX.as_bytes());
                marker::emit_priced(&cursor, addition, is_first || is_piece, updates);
            } else {
                update::add(&cursor, strategy, order, addition);
            }
            if updates == Updates::Volatile && (index.0 + 1).is_multiple_of(SINKING_BARRIER_PERIOD)
            {
                prevent_sinking(&cursor);
            }
        }
        Action::Cover { index } => {
            update::cover(
                module,
                bias,
                site.call,
                counter(index),
                settings.conditional_cover,
            );
        }
        Action::Timestamp { index } => update::stamp(module, bias, site.call, counter(index)),
        Action::DeclareBitmap => {}
        Action::SetBit {
            first_bit,
            test_vector,
        } => {
            let bitmap = record.bitmap.expect("the scan found a bitmap");
            update::set_bit(module, strategy, site.call, bitmap, first_bit, test_vector);
        }
        Action::ProfileValue { value, kind, index } => {
            let sample = value_profile::Sample {
                value,
                kind,
                data: record.data,
                site: counted.value_sites.number_across_kinds(kind, index),
            };
            value_profile::record(module, &settings.platform, site.call, sample);
        }
    }
}

/// Makes one update unlike the others, with a call that emits no code.
///
/// Where all the cases of a `switch` end in a biased update, SimplifyCFG sinks those into one. Each
/// of its later runs then takes quadratic time over the empty blocks that are left.
fn prevent_sinking(cursor: &Cursor) {
    let kind = cursor.module.context().void_type().fn_type(&[], false);
    cursor.call(cursor.module.declare("llvm.sideeffect", kind, |_| {}), &[]);
}
