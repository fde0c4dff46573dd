//! Reads many inputs and adds them up, for `merge` and for a directory that another command is given.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use instrlower_profdata::{Input, MergeOptions, Merged, Merger, Profile, Reader};

use crate::args::FailureMode;
use crate::inputs;
use crate::output::Output;
use crate::report::report;

/// A merge that ends sooner shows no progress bar.
const QUIET_TIME: Duration = Duration::from_millis(500);

/// A reader for any input, with the binary that `--profiled-binary` names.
pub fn reader_for(profiled_binary: Option<&Path>, output: &Output) -> Result<Reader> {
    let Some(path) = profiled_binary else {
        return Ok(Reader::default());
    };
    output.check_is_not(path, "the profiled binary")?;
    Ok(Reader::with_profiled_binary(path)?)
}

/// Reads one file as it is, adding nothing up.
pub fn read_file(reader: &Reader, path: &Path) -> Result<Vec<Profile>> {
    let name = path.display();
    let profiles = reader.read_path(path).with_context(|| name.to_string())?;
    if profiles.is_empty() {
        report("warning", format_args!("{name} is empty"));
    }
    Ok(profiles)
}

/// The sum of all files below a directory. `inspect` sees each profile that is added.
pub fn read_directory(
    reader: Reader,
    path: &Path,
    failure_mode: FailureMode,
    output: &Output,
    inspect: impl FnMut(&Path, &Profile),
) -> Result<(Merged, Tally)> {
    let inputs = inputs::discover(Input::new(path), output)?;
    let mut options = MergeOptions::default();
    options.keep_vtable_names = true;
    let gathering = Gathering {
        options,
        threads: 0,
        failure_mode,
        max_skipped: None,
        output,
    };
    gathering.merge(reader, inputs, inspect)
}

/// How to read and add.
pub struct Gathering<'a> {
    pub options: MergeOptions,
    pub threads: usize,
    pub failure_mode: FailureMode,
    pub max_skipped: Option<f64>,
    pub output: &'a Output,
}

impl Gathering<'_> {
    /// Reports each bad input and the merge's warnings. `inspect` sees each profile that is added.
    pub fn merge(
        &self,
        reader: Reader,
        inputs: Vec<Input>,
        inspect: impl FnMut(&Path, &Profile),
    ) -> Result<(Merged, Tally)> {
        let mut merger = Merger::new(self.options.clone());
        let tally = self.add_inputs(&mut merger, reader, inputs, inspect)?;
        tally.check(self)?;
        let merged = merger.finish();
        for warning in merged.warnings() {
            report("warning", warning);
        }
        Ok((merged, tally))
    }

    fn add_inputs(
        &self,
        merger: &mut Merger,
        reader: Reader,
        inputs: Vec<Input>,
        mut inspect: impl FnMut(&Path, &Profile),
    ) -> Result<Tally> {
        let style =
            ProgressStyle::with_template("merging {wide_bar} {pos}/{len} files, {eta} left")?;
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
        let level = if self.failure_mode == FailureMode::Any {
            "error"
        } else {
            "warning"
        };
        if inputs.len() == 1 {
            raise_malloc_thresholds();
        }
        let results = reader
            .read_all(inputs, self.threads)
            .context("cannot start a thread; try -j 1")?;
        for loaded in results {
            let input = loaded.input;
            let name = input.path.to_string_lossy();
            tally.bytes += loaded.size;
            match loaded.profiles {
                Ok(profiles) => {
                    tally.any_good |= profiles.iter().any(|profile| {
                        profile.functions().len() > 0 && !profile.is_build()
                            || profile.has_heap_profile()
                    });
                    merger.add(&name, &profiles, input.weight)?;
                    profiles
                        .iter()
                        .for_each(|profile| inspect(&input.path, profile));
                }
                Err(error) => {
                    progress.suspend(|| report(level, format_args!("{name}: {error}")));
                    tally.bad_files += 1;
                    tally.bad_bytes += loaded.size;
                    if self.output.is(&input.path) {
                        tally.bad_output = Some(input.path);
                    }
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
}

/// Page faults are half the cost of a small merge, because glibc returns freed blocks to the
/// kernel. Freeing one large block raises its mmap and trim thresholds, so that it reuses them
/// instead. A long merge is better off with the lower peak.
fn raise_malloc_thresholds() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
}

/// How much of the input was bad.
#[derive(Default)]
pub struct Tally {
    files: usize,
    bytes: u64,
    bad_files: usize,
    bad_bytes: u64,
    /// A store's build files do not count, since they hold no run.
    any_good: bool,
    /// A bad input that is also the output.
    bad_output: Option<PathBuf>,
}

impl Tally {
    /// The closing line, if anything was skipped.
    pub fn report_skipped(&self) {
        if self.bad_files > 0 {
            report("warning", format_args!("skipped {}", self.describe()));
        }
    }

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

    fn check(&self, rules: &Gathering) -> Result<()> {
        if self.bad_files == 0 {
            return Ok(());
        }
        let (bad, limit) = (self.describe(), rules.max_skipped.unwrap_or(100.0));
        ensure!(
            self.any_good || rules.failure_mode == FailureMode::Warn,
            "no input holds a usable profile; nothing was written"
        );
        ensure!(
            rules.failure_mode != FailureMode::Any,
            "cannot read {bad}; nothing was written (--failure-mode=all merges the rest)"
        );
        if let Some(path) = &self.bad_output {
            bail!(
                "{} is both a bad input and the output; it was left as it is",
                path.display()
            );
        }
        ensure!(
            // A limit of 0 also refuses a bad file of no size, as one that cannot be opened is.
            self.percent() <= limit && limit > 0.0,
            "skipping {bad} is beyond --max-skipped={limit}; nothing was written"
        );
        Ok(())
    }
}
