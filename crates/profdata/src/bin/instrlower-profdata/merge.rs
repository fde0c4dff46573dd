//! The `merge` command.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use instrlower_profdata::{Input, MergeOptions, Merged, Merger, Reader, Target, WriteError};

use crate::args::{FailureMode, MergeArgs};
use crate::inputs;
use crate::output::Output;
use crate::report::report;

const RELEASE_VARIABLE: &str = "INSTRLOWER_FOR_LLVM";
/// What `--write-prev-version` means to every release that has it.
const PREVIOUS_VERSION: u32 = 11;
/// A merge that ends sooner shows no progress bar.
const QUIET_TIME: Duration = Duration::from_millis(500);

pub fn run(args: &MergeArgs) -> Result<()> {
    let target = target(args)?;
    let output = Output::new(&args.output)?;
    let inputs = inputs::collect(args, &output)?;
    ensure!(
        args.text || !output.is_terminal(),
        "an indexed profile is binary: name a file with -o, or pass --text"
    );

    let mut options = MergeOptions::default();
    options.keep_vtable_names = args.keep_vtable_symbols;
    options.max_traces = args.temporal_profile_trace_reservoir_size;
    options.max_trace_length = args.temporal_profile_max_trace_length;
    options.weigh_values_like_llvm = args.weigh_values_like_llvm;
    let mut merger = Merger::new(options);
    let tally = add_inputs(&mut merger, inputs, args, &output)?;
    tally.check(args)?;

    let mut merged = merger.finish();
    merged
        .warnings()
        .iter()
        .for_each(|warning| report("warning", warning));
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
    if tally.bad_files > 0 {
        report("warning", format_args!("skipped {}", tally.describe()));
    }
    Ok(())
}

/// The version to write.
fn target(args: &MergeArgs) -> Result<Target> {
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

fn add_inputs(
    merger: &mut Merger,
    inputs: Vec<Input>,
    args: &MergeArgs,
    output: &Output,
) -> Result<Tally> {
    let style = ProgressStyle::with_template("merging {wide_bar} {pos}/{len} files, {eta} left")?;
    let progress =
        ProgressBar::with_draw_target(Some(inputs.len() as u64), ProgressDrawTarget::hidden());
    let progress = progress
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    let mut quiet = true;
    let mut tally = Tally {
        files: inputs.len(),
        ..Tally::default()
    };
    let level = if args.failure_mode == FailureMode::Any {
        "error"
    } else {
        "warning"
    };
    if inputs.len() == 1 {
        raise_malloc_thresholds();
    }
    let results = Reader::default()
        .read_all(inputs, args.num_threads)
        .context("cannot start a thread; try -j 1")?;
    for loaded in results {
        let input = loaded.input;
        let name = input.path.to_string_lossy();
        tally.bytes += loaded.size;
        match loaded.profiles {
            Ok(profiles) => {
                tally.any_good |= profiles
                    .iter()
                    .any(|profile| profile.functions().len() > 0 && !profile.is_build());
                merger.add(&name, &profiles, input.weight)?;
            }
            Err(error) => {
                progress.suspend(|| report(level, format_args!("{name}: {error}")));
                tally.bad_files += 1;
                tally.bad_bytes += loaded.size;
                tally.output_is_bad |= output.is(&input.path);
            }
        }
        if quiet && progress.elapsed() > QUIET_TIME {
            quiet = false;
            // This target draws only on a terminal.
            progress.set_draw_target(ProgressDrawTarget::stderr());
        }
        progress.inc(1);
    }
    Ok(tally)
}

/// Page faults are half the cost of a small merge, because glibc returns freed blocks to the
/// kernel. Freeing one large block raises its mmap and trim thresholds, so that it reuses them
/// instead. A long merge is better off with the lower peak.
fn raise_malloc_thresholds() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
}

fn filter(merged: &mut Merged, args: &MergeArgs) {
    // An empty pattern, as from an unset variable, is no filter.
    let [wanted, unwanted] = [&args.function, &args.no_function].map(|pattern| {
        pattern
            .as_ref()
            .filter(|pattern| !pattern.as_str().is_empty())
    });
    if wanted.is_some() || unwanted.is_some() {
        let before = merged.profile().functions().len();
        merged.retain_names(|name| {
            let name = String::from_utf8_lossy(name);
            wanted.is_none_or(|wanted| wanted.is_match(&name))
                && !unwanted.is_some_and(|unwanted| unwanted.is_match(&name))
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

/// How much of the input was bad.
#[derive(Default)]
struct Tally {
    files: usize,
    bytes: u64,
    bad_files: usize,
    bad_bytes: u64,
    any_good: bool,
    output_is_bad: bool,
}

impl Tally {
    fn percent(&self) -> f64 {
        100.0 * self.bad_bytes as f64 / self.bytes.max(1) as f64
    }

    fn describe(&self) -> String {
        let Self {
            bad_files,
            files,
            bad_bytes,
            bytes,
            ..
        } = self;
        format!(
            "{bad_files} of {files} files, {:.1}% of the input ({bad_bytes} of {bytes} bytes)",
            self.percent()
        )
    }

    fn check(&self, args: &MergeArgs) -> Result<()> {
        if self.bad_files == 0 {
            return Ok(());
        }
        let (bad, limit) = (self.describe(), args.max_skipped.unwrap_or(100.0));
        ensure!(
            self.any_good || args.failure_mode == FailureMode::Warn,
            "no input holds a usable profile; nothing was written"
        );
        ensure!(
            args.failure_mode != FailureMode::Any,
            "cannot read {bad}; nothing was written (--failure-mode=all merges the rest)"
        );
        ensure!(
            !self.output_is_bad,
            "{} is both a bad input and the output; it was left as it is",
            args.output.display()
        );
        ensure!(
            // A limit of 0 also refuses a bad file of no size, as one that cannot be opened is.
            self.percent() <= limit && limit > 0.0,
            "skipping {bad} is beyond --max-skipped={limit}; nothing was written"
        );
        Ok(())
    }
}
