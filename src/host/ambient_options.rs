//! The options that hold for every pass: the environment's, then the command line's.

use std::env;
use std::sync::{Mutex, PoisonError};

use once_cell::sync::Lazy;

use crate::config::error::Result;
use crate::config::options::Options;
use crate::llvm::cl_opt;

const VARIABLE: &str = "INSTRLOWER_OPTIONS";

/// The value of each `-instrlower=` so far.
static COMMAND_LINE: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// A second copy of the library leaves `-instrlower=`, like the work, to the first.
pub fn add_to_command_line() {
    let help = "Options of the instrlower plugin: atomic, eager, promote, threads, share";
    cl_opt::add("instrlower", help, |value| {
        let mut values = COMMAND_LINE.lock().unwrap_or_else(PoisonError::into_inner);
        values.push(String::from_utf8_lossy(value).into_owned());
    });
}

pub fn read() -> Result<Options> {
    static ENVIRONMENT: Lazy<String> = Lazy::new(|| {
        let options = env::var_os(VARIABLE).unwrap_or_default();
        options.to_string_lossy().into_owned()
    });
    let command_line = COMMAND_LINE.lock().unwrap_or_else(PoisonError::into_inner);
    Options::default()
        .with(&ENVIRONMENT, VARIABLE)?
        .with(&command_line.join(","), "-instrlower")
}
