//! The last stage: markers become loads and stores, and each function gets its bias load.

use indexmap::IndexSet;

use crate::bias::{self, Bias};
use crate::llvm::{Analyses, Cursor, Module, Pipeline};
use crate::marker::Markers;
use crate::settings::Settings;
use crate::threads::{self, Claim};
use crate::{effects, share, tune, update};

pub fn expand(module: &Module, settings: &Settings, analyses: &Analyses, claim: Claim) {
    if let Some(markers) = Markers::of(module) {
        let counts = |&function: &_| !markers.in_function(function).is_empty();
        let counting: IndexSet<_> = module.get_functions().filter(counts).collect();
        for &function in &counting {
            tune::undo_if_conversion(module, &markers, function);
        }
        if settings.share {
            share::share(module, &markers, &counting, analyses);
        } else {
            counting
                .iter()
                .for_each(|&function| tune::merge_repeats(module, &markers, function));
        }
        for &function in &counting {
            for marker in markers.in_function(function) {
                update::add(
                    &Cursor::before(module, marker.call),
                    settings,
                    marker.addition,
                );
                marker.erase();
            }
        }
        markers.erase_declarations();
        // The optimiser has concluded that these touch no memory that the program can name.
        effects::forget_purity(counting);
    }
    bias::resolve(module, |requests| match settings.bias {
        Bias::PerThread => threads::load_biases(module, requests, claim),
        _ => bias::load_process_biases(module, requests),
    });
}

/// For code that was expanded before link-time optimisation: one thread's bias in each function again.
pub fn reload_thread_biases(module: &Module, analyses: &Analyses, clean_up: &Pipeline) {
    let functions = threads::unload_biases(module);
    bias::resolve(module, |requests| {
        threads::load_biases(module, requests, Claim::Hidden)
    });
    for function in functions {
        analyses.invalidate(function);
        clean_up.run(function, analyses);
    }
}
