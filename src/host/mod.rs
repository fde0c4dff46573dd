//! Our place in the host: the named pass, and the passes that replace the built-in lowering.

mod pipeline;
mod takeover;

use std::env;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use once_cell::sync::Lazy;

use crate::error::Result;
use crate::llvm::{self, Analyses, Module, PassBuilder, Setting};
use crate::lower::{self, Form};
use crate::options::Options;
use crate::settings::Settings;
use crate::threads::Claim;
use crate::{expand, runtime_calls, scan};

const PASS: &str = "instrprof-lower";
const SETTING: &str = "instrlower";
const OPTIONS_VARIABLE: &str = "INSTRLOWER_OPTIONS";

/// The value of each `-instrlower=` so far.
static COMMAND_LINE: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn on_load() {
    let filter = env_logger::Env::new().filter_or("INSTRLOWER_LOG", "off");
    env_logger::Builder::from_env(filter).init();
    // A second copy of the library leaves the setting, and the work, to the first.
    if Setting::find(SETTING).is_none() {
        let help = "Options of the instrlower plugin: atomic, eager, promote, threads, share";
        llvm::add_setting(SETTING, help, |value| {
            let mut values = COMMAND_LINE.lock().unwrap_or_else(PoisonError::into_inner);
            values.push(String::from_utf8_lossy(value).into_owned());
        });
    }
}

/// The host calls this once for each pipeline that it builds, on any thread.
pub fn register(builder: &PassBuilder) {
    let analyses = Rc::new(Analyses::of(builder));
    pipeline::register(builder, Rc::clone(&analyses));
    builder.on_pass_name(move |name| {
        let parameters = match name.strip_prefix(PASS)? {
            "" => String::new(),
            rest => rest.strip_prefix('<')?.strip_suffix('>')?.to_owned(),
        };
        let analyses = Rc::clone(&analyses);
        Some(Box::new(move |module| {
            or_report(module, named_pass(module, &parameters, &analyses)).unwrap_or(true)
        }))
    });
}

/// `opt -passes=instrprof-lower`: all stages in a row, with no optimiser between them.
fn named_pass(module: &Module, parameters: &str, analyses: &Analyses) -> Result<bool> {
    let options = ambient_options()?.with(parameters, "the pass's parameters")?;
    let redirected = options.threads && runtime_calls::redirect(module);
    if !scan::has_work(module) {
        return Ok(redirected);
    }
    let settings = Settings::new(module, options, false)?;
    let form = if settings.share {
        Form::Marker
    } else {
        Form::Code
    };
    lower::lower(module, &settings, form)?;
    analyses.invalidate_all(module);
    expand::expand(module, &settings, analyses, Claim::Hidden);
    Ok(true)
}

/// The environment's options, then the command line's.
fn ambient_options() -> Result<Options> {
    static ENVIRONMENT: Lazy<String> = Lazy::new(|| {
        let options = env::var_os(OPTIONS_VARIABLE).unwrap_or_default();
        options.to_string_lossy().into_owned()
    });
    // The tests have no other way to see a panic reported.
    assert!(
        env::var_os("INSTRLOWER_TEST_PANIC").is_none(),
        "asked to panic"
    );
    let command_line = COMMAND_LINE.lock().unwrap_or_else(PoisonError::into_inner);
    Options::default()
        .with(&ENVIRONMENT, OPTIONS_VARIABLE)?
        .with(&command_line.join(","), "-instrlower")
}

fn or_report<T>(module: &Module, result: Result<T>) -> Option<T> {
    let report = |error: &crate::error::Error| {
        lower::discard_intrinsics(module);
        module.report_error(&error.to_string());
    };
    result.inspect_err(report).ok()
}
