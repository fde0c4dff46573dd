//! Markers become loads and stores, and each function gets its bias load.

pub mod thread_bias;

use indexmap::IndexSet;

use self::thread_bias::BiasForm;
use crate::config::strategy::{Bias, Strategy, Updates};
use crate::ir::marker::Markers;
use crate::ir::order::Order;
use crate::ir::{bias, effects, update};
use crate::llvm::{Analyses, Cursor, Module};
use crate::{share, tune};

/// The analyses need not be up to date, and are not afterwards.
pub fn expand(
    module: &Module,
    strategy: Strategy,
    order: Order,
    form: BiasForm,
    analyses: &Analyses,
) {
    if let Some(markers) = Markers::of(module) {
        expand_markers(module, markers, strategy, order, analyses);
    }
    bias::resolve(module, |requests| match strategy.bias {
        Bias::PerThread => thread_bias::load_biases(module, requests, form),
        _ => bias::load_process_biases(module, requests),
    });
}

fn expand_markers(
    module: &Module,
    markers: Markers,
    strategy: Strategy,
    mut order: Order,
    analyses: &Analyses,
) {
    let counts = |&function: &_| !markers.in_function(function).is_empty();
    let counting: IndexSet<_> = module.functions().filter(counts).collect();
    for &function in &counting {
        tune::undo_if_conversion(module, &markers, &order, function);
    }
    if strategy.updates == Updates::SharedMarkers {
        share::share(module, &markers, &mut order, &counting, strategy, analyses);
    } else {
        for &function in &counting {
            tune::merge_repeats(module, &markers, &order, function);
        }
    }
    for &function in &counting {
        for marker in markers.in_function(function) {
            let cursor = Cursor::before(module, marker.call);
            update::add(&cursor, strategy, &order, marker.addition());
            marker.erase();
        }
    }
    markers.erase_declarations();
    // The optimiser has concluded that these touch no memory that the program can name.
    effects::forget_purity(counting);
}
