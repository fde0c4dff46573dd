//! The `merge` command.

use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result, ensure};
use instrlower_profdata::{Input, MergeOptions, Merged, Target, WriteError};

use crate::args::MergeArgs;
use crate::gather::{Gathering, reader_for};
use crate::inputs;
use crate::output::Output;
use crate::remapping;
use crate::report::report;

const RELEASE_VARIABLE: &str = "INSTRLOWER_FOR_LLVM";
/// What `--write-prev-version` means to every release that has it.
const PREVIOUS_VERSION: u32 = 11;

pub fn run(args: &MergeArgs) -> Result<()> {
    let target = target(args)?;
    let output = Output::new(&args.output)?;
    let inputs = inputs::collect(args, &output)?;
    if args.dump_input_file_list {
        return Ok(print_inputs(&inputs)?);
    }
    warn_of_dialects(args);
    ensure!(
        args.text || !output.is_terminal(),
        "an indexed profile is binary: name a file with -o, or pass --text"
    );

    let mut options = MergeOptions::default();
    options.keep_vtable_names = args.keep_vtable_symbols;
    options.max_traces = args.temporal_profile_trace_reservoir_size;
    options.max_trace_length = args.temporal_profile_max_trace_length;
    options.weigh_values_like_llvm = args.weigh_values_like_llvm;
    if let Some(path) = &args.remapping_file {
        output.check_is_not(path, "the remapping file")?;
        options.new_names = remapping::read(path)?;
    }
    let gathering = Gathering {
        options,
        threads: args.num_threads,
        failure_mode: args.failure_mode,
        max_skipped: args.max_skipped,
        output: &output,
    };
    let reader = reader_for(args.profiled_binary.as_deref(), &output)?;
    let (mut merged, tally) = gathering.merge(reader, inputs, |_, _| {})?;
    filter(&mut merged, args);
    let warnings = output.write(|sink| {
        if args.text {
            let encoded = merged.to_text()?;
            sink.write_all(&encoded.bytes)?;
            return Ok(encoded.warnings);
        }
        merged
            .write_indexed(target, sink)
            .map_err(|error| match error {
                // Unwrapped, so that a closed pipe is recognised.
                WriteError::Io(error) => error.into(),
                error => error.into(),
            })
    })?;
    warnings
        .iter()
        .for_each(|warning| report("warning", warning));
    tally.report_skipped();
    Ok(())
}

/// In the form that `--input-files` reads.
fn print_inputs(inputs: &[Input]) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for input in inputs {
        write!(out, "{},", input.weight)?;
        out.write_all(input.path.as_os_str().as_encoded_bytes())?;
        writeln!(out)?;
    }
    out.flush()
}

fn warn_of_dialects(args: &MergeArgs) {
    for (option, filter) in [
        ("function", &args.function),
        ("no-function", &args.no_function),
    ] {
        if let Some(difference) = filter.as_ref().and_then(|it| it.difference.as_ref()) {
            report("warning", format_args!("--{option}: {difference}"));
        }
    }
}

fn target(args: &MergeArgs) -> Result<Target> {
    let mut target = indexed_target(args)?;
    if let Some(version) = args.memprof_version {
        target = target.with_memprof_version(version)?;
    }
    if args.memprof_full_schema {
        target = target.with_full_memprof_schema();
    }
    Ok(target)
}

/// The indexed version to write.
fn indexed_target(args: &MergeArgs) -> Result<Target> {
    if let Some(version) = args.indexed_version {
        return Ok(Target::default().with_version(version)?);
    }
    let variable = std::env::var_os(RELEASE_VARIABLE).filter(|value| !value.is_empty());
    let for_release = match (args.for_llvm, variable) {
        (Some(release), _) => Some(Target::for_llvm(release)?),
        (None, Some(value)) => {
            let release = value
                .to_string_lossy()
                .trim()
                .parse()
                .ok()
                .context("wanted a release's number, such as 19");
            let target = release.and_then(|release| Ok(Target::for_llvm(release)?));
            Some(target.with_context(|| format!("{RELEASE_VARIABLE}={}", value.display()))?)
        }
        (None, None) => None,
    };
    let mut target = for_release.unwrap_or_default();
    if args.write_prev_version {
        target = target.with_version(PREVIOUS_VERSION)?;
    }
    Ok(target)
}

fn filter(merged: &mut Merged, args: &MergeArgs) {
    let [wanted, unwanted] = [&args.function, &args.no_function]
        .map(|filter| filter.as_ref().filter(|filter| !filter.is_empty()));
    if wanted.is_some() || unwanted.is_some() {
        let before = merged.profile().functions().len();
        merged.retain_names(|name| {
            let name = String::from_utf8_lossy(name);
            wanted.is_none_or(|wanted| wanted.matches(&name))
                && !unwanted.is_some_and(|unwanted| unwanted.matches(&name))
        });
        let dropped = before - merged.profile().functions().len();
        report(
            "note",
            format_args!("the name filters left out {dropped} of {before} functions"),
        );
    }
    if args.sparse {
        merged.retain_executed();
    }
}
