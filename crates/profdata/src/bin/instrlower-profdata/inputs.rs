//! Gathers the inputs that the command line names.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use instrlower_profdata::{DiscoveryError, Input};

use crate::args::MergeArgs;
use crate::list_file::{os_string, text_lines};
use crate::output::{Output, is_standard_stream};
use crate::report::report;

/// The inputs in the order that `llvm-profdata` takes them: plain, weighted, then listed.
pub fn collect(args: &MergeArgs, output: &Output) -> Result<Vec<Input>> {
    let mut named: Vec<_> = args.inputs.iter().map(Input::new).collect();
    for entry in &args.weighted_input {
        let input = weighted(entry.as_encoded_bytes());
        named.push(input.with_context(|| format!("--weighted-input={}", entry.display()))?);
    }
    for list in &args.input_files {
        for (number, line) in text_lines(list)? {
            named
                .push(listed(&line).with_context(|| format!("{}: line {number}", list.display()))?);
        }
    }
    let stdin_uses = named
        .iter()
        .map(|input| &input.path)
        .chain(&args.input_files)
        .chain(&args.remapping_file)
        .filter(|path| is_standard_stream(path));
    ensure!(
        stdin_uses.count() <= 1,
        "standard input (-) can be read only once"
    );

    let mut inputs = Vec::with_capacity(named.len());
    let mut missing = 0;
    for input in named {
        match discover(input, output) {
            Ok(found) => inputs.extend(found),
            Err(error @ DiscoveryError::Missing { .. }) => {
                report("error", error);
                missing += 1;
            }
            Err(error) => return Err(error.into()),
        }
    }
    ensure!(
        missing == 0,
        "{missing} of the inputs could not be found; nothing was written"
    );
    ensure!(
        !inputs.is_empty(),
        "no input files: name some profiles, a directory that holds some, or a list with -f"
    );
    Ok(inputs)
}

/// The files that an input stands for, but for the output.
pub fn discover(input: Input, output: &Output) -> Result<Vec<Input>, DiscoveryError> {
    let path = input.path.clone();
    let found = input.discover(|path| !output.is(path))?;
    if found.is_empty() {
        let path = path.display();
        report(
            "warning",
            format_args!(
                "{path} is empty: it holds no profile, and no program has counted into it"
            ),
        );
    }
    Ok(found)
}

fn weighted(entry: &[u8]) -> Result<Input> {
    let comma = entry
        .iter()
        .position(|&byte| byte == b',')
        .context("wanted WEIGHT,FILE")?;
    let weight = String::from_utf8_lossy(entry[..comma].trim_ascii());
    let parsed = weight.parse().ok().filter(|&weight| weight > 0);
    let weight = parsed.ok_or_else(|| {
        anyhow!("wanted a weight (a whole number above zero) before the comma, found {weight:?}")
    })?;
    Ok(Input::weighted(
        os_string(entry[comma + 1..].trim_ascii()),
        weight,
    ))
}

/// A line of a list. It is `WEIGHT,FILE` if it parses as such; a file's name may hold a comma too.
fn listed(line: &[u8]) -> Result<Input> {
    let path = PathBuf::from(os_string(line));
    weighted(line).or_else(|error| {
        if !line.contains(&b',') || path.exists() {
            Ok(Input::new(path))
        } else {
            Err(error)
        }
    })
}
