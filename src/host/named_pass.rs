//! `opt -passes=instrprof-lower`: lowering and expansion in a row, with no optimiser between them.

use std::rc::Rc;

use super::ambient_options;
use super::plan::{Plan, Situation};
use crate::config::error::Result;
use crate::config::settings::{self, CountingSettings};
use crate::llvm::{Analyses, Module, PassBuilder};
use crate::lower::{self, runtime_calls, scan};
use crate::{expand, precise};

const NAME: &str = "instrprof-lower";

pub fn register(builder: &PassBuilder, analyses: Rc<Analyses>) {
    builder.on_pass_name(move |name| {
        let parameters = match name.strip_prefix(NAME)? {
            "" => String::new(),
            rest => rest.strip_prefix('<')?.strip_suffix('>')?.to_owned(),
        };
        let analyses = Rc::clone(&analyses);
        Some(Box::new(move |module| {
            run(module, &parameters, &analyses).unwrap_or_else(|error| {
                lower::discard_intrinsics(module);
                module.report_error(&error.to_string());
                true
            })
        }))
    });
}

/// Tells whether the module changed.
fn run(module: &Module, parameters: &str, analyses: &Analyses) -> Result<bool> {
    let options = ambient_options::read()?.with(parameters, "the pass's parameters")?;
    let redirected = options.threads && runtime_calls::redirect(module);
    if !scan::has_work(module) {
        return Ok(redirected);
    }
    settings::refuse_unsupported(module, options)?;
    let settings = CountingSettings::read(module, false);
    let plan = Plan::new(options, settings, Situation::NamedPass)?;
    if options.precise {
        precise::instrument(module)?;
    }
    let order = lower::lower(module, plan.strategy)?;
    expand::expand(module, plan.strategy, order, plan.bias_form, analyses);
    Ok(true)
}
