//! `instrlower report`, and the report that ends `instrlower cov`.

mod binaries;
mod changes;
mod cobertura;
mod files;
mod html;
mod remarks;
mod search;
mod table;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use instrlower_coverage::{Coverage, Selection, Tally};

use crate::args::{ReportArgs, ReportOptions};
use crate::counts::Counts;
use crate::data::{Data, Note};
use crate::job::Job;
use crate::per_test::{LineTests, TestSelection};
use crate::session;
use crate::{message, output};
use binaries::Binaries;
use changes::Revision;
pub use files::Files;
use remarks::Remarks;

pub fn run(args: &ReportArgs) -> Result<()> {
    let mut request = Request::new(&args.options, None)?;
    if args.profile.is_empty() {
        let data = Data::find(&args.directory)
            .context("run `instrlower cov -- COMMAND` first, or give --profile and --object")?;
        request.tests = TestSelection::new(&args.test, &[data.counts(Job::Coverage)])?;
        let counts = Counts::recorded(&data, Job::Coverage, request.tests.as_ref())?;
        return request.report_recorded(&data, &counts, &args.object);
    }
    request.tests = TestSelection::new(&args.test, &args.profile)?;
    let (counts, images) = Counts::from_files(&args.profile, request.tests.as_ref())?;
    let images = Vec::from_iter(images.into_iter().filter(|path| path.is_file()));
    let objects = if args.object.is_empty() {
        &images
    } else {
        &args.object
    };
    ensure!(
        !objects.is_empty(),
        "name each executable and library that was profiled with --object"
    );
    let binaries = Binaries::named(objects, &[])?;
    request.report(&counts, binaries, None, request.first_remarks())
}

/// The binaries and objects of a report on the last run and the files under `root`.
pub fn recorded_binaries(data: &Data, counts: &Counts, root: &Path) -> Result<Vec<PathBuf>> {
    let files = Files::new(&[], &[], Some(root.into()))?;
    Ok(search::find(data, &counts.images, &files, &mut Remarks::default()).paths)
}

/// Options that have been checked.
pub struct Request<'a> {
    options: &'a ReportOptions,
    files: Files,
    revision: Option<Revision>,
    tests: Option<TestSelection>,
}

impl<'a> Request<'a> {
    /// `root` takes the working directory's place in choosing and naming files.
    pub fn new(options: &'a ReportOptions, root: Option<PathBuf>) -> Result<Self> {
        let request = Self {
            options,
            files: Files::new(&options.include, &options.exclude, root)?,
            revision: options.diff.as_deref().map(Revision::find).transpose()?,
            tests: None,
        };
        let (to_stdout, to_files): (Vec<_>, Vec<_>) = request
            .outputs()
            .partition(|it| output::is_standard_output(it));
        ensure!(
            to_stdout.len() <= 1,
            "only one report can go to standard output"
        );
        to_files
            .into_iter()
            .try_for_each(output::make_directory_for)?;
        options.html.as_deref().map(html::check).transpose()?;
        Ok(request)
    }

    fn outputs(&self) -> impl Iterator<Item = &Path> {
        let ReportOptions {
            lcov,
            cobertura,
            json,
            profdata,
            ..
        } = self.options;
        [lcov, cobertura, json, profdata]
            .into_iter()
            .filter_map(Option::as_deref)
    }

    fn first_remarks(&self) -> Remarks {
        let mut remarks = Remarks::default();
        if let Some(tests) = &self.tests {
            remarks.note(tests.describe());
        }
        remarks
    }

    /// Reports on the data directory's counts, and on its binaries unless `objects` names some.
    pub fn report_recorded(&self, data: &Data, counts: &Counts, objects: &[PathBuf]) -> Result<()> {
        let mut remarks = self.first_remarks();
        let files = self.outputs().filter(|it| !output::is_standard_output(it));
        for output in files.chain(self.options.html.as_deref()) {
            // A report needs no right to write there.
            let _ = data.note(Note::Report, output);
        }
        let binaries = match objects {
            [] => search::find(data, &counts.images, &self.files, &mut remarks),
            _ => Binaries::named(objects, &counts.images)?,
        };
        if counts.runs.all == 0 && !binaries.paths.is_empty() {
            remarks
                .warn("no instrumented program ran; the command should run the tests too".into());
        }
        if binaries.paths.is_empty() {
            remarks.print();
        }
        ensure!(
            !binaries.paths.is_empty() || counts.runs.all == 0,
            "there is nothing to report, since the programs that ran are gone; keep them until the report"
        );
        ensure!(
            !binaries.paths.is_empty(),
            "there is nothing to report, since no program was built for coverage.\n{}",
            session::why_nothing_was_built(data)
        );
        let outcome = self.report(counts, binaries, Some(data), remarks);
        session::mention_notes(data, Job::Coverage);
        outcome
    }

    fn report(
        &self,
        counts: &Counts,
        binaries: Binaries,
        data: Option<&Data>,
        mut remarks: Remarks,
    ) -> Result<()> {
        let profile = counts.total.profile();
        ensure!(
            profile.functions().len() == 0 || profile.kind().is_frontend_instrumentation(),
            "the profile is for PGO, and says nothing of source lines; build for coverage"
        );
        let release = data.and_then(|data| data.release(Job::Coverage));
        // First, so that it is there even if no file is shown.
        if let Some(path) = &self.options.profdata {
            let encoded = counts.encode(release)?;
            output::write(path, |out| out.write_all(&encoded))?;
        }
        let shown = self.files.choose(&binaries.sources, data, &mut remarks)?;
        let changes = (self.revision.as_ref())
            .map(|it| it.changes(&shown, &self.files))
            .transpose()?;
        let unbuilt = changes
            .iter()
            .flat_map(|it| &it.unbuilt)
            .filter(|it| self.files.shows(it, data));
        let unbuilt = Vec::from_iter(unbuilt.map(|it| self.files.name(it).display().to_string()));
        if !unbuilt.is_empty() {
            remarks.warn(format!(
                "changed, but with no code in any binary, and so not gated: {}",
                message::some_of(unbuilt)
            ));
        }
        let is_changed = |path: &Path, line| changes.as_ref().is_some_and(|it| it.has(path, line));
        let selection = Selection {
            file: &|path| shown.contains(path),
            line: changes.is_some().then_some(&is_changed),
        };
        let coverage = match data {
            Some(_) => {
                let own = binaries
                    .images
                    .iter()
                    .map(|image| Some(counts.images[(*image)?].counts.profile()));
                binaries
                    .mapping
                    .coverage_by_binary(profile, &Vec::from_iter(own), &selection)
            }
            None => binaries.mapping.coverage(profile, &selection),
        };
        remarks.add_findings(&coverage, counts, &self.files);
        let has_tests = self.options.html.is_some() && !counts.runs.tests.is_empty();
        let read_tests = |data: &Data| {
            LineTests::read(
                &data.counts(Job::Coverage),
                &binaries.mapping,
                &|build| binaries.of_build(&counts.images, build),
                selection.file,
                self.tests.as_ref(),
            )
        };
        let tests = data.filter(|_| has_tests).map(read_tests);
        let written = self.write(&coverage, &remarks, tests.as_ref());
        remarks.print();
        written?;
        remarks::mention_llvm_tools(counts, &binaries, self.options.profdata.as_deref(), release);
        self.gate(coverage.summary().lines)
    }

    /// An output that fails does not stop the others.
    fn write(
        &self,
        coverage: &Coverage,
        remarks: &Remarks,
        tests: Option<&LineTests>,
    ) -> Result<()> {
        let ReportOptions {
            lcov,
            json,
            cobertura,
            html,
            ..
        } = self.options;
        let page = html::Page {
            root: &self.files.root,
            name: &|source| self.files.name(source),
            notes: &remarks.all(),
            changed_since: self.revision.as_ref().map(|it| it.name.as_str()),
            tests,
        };
        let outcomes = [
            html.as_ref()
                .map(|directory| html::write(coverage, &page, directory)),
            lcov.as_ref()
                .map(|path| output::write(path, |out| coverage.write_lcov(out))),
            json.as_ref()
                .map(|path| output::write(path, |out| coverage.write_json(out))),
            cobertura.as_ref().map(|path| {
                output::write(path, |out| cobertura::write(coverage, &self.files, out))
            }),
            Some(self.print_table(coverage)),
        ];
        outcomes.into_iter().flatten().collect()
    }

    fn print_table(&self, coverage: &Coverage) -> Result<()> {
        match &self.revision {
            Some(revision) if coverage.files.is_empty() => {
                message::note(format_args!(
                    "no line with code has changed since {}",
                    revision.name
                ));
            }
            _ => table::print(
                coverage,
                &self.files,
                self.outputs().any(output::is_standard_output),
            )?,
        }
        Ok(())
    }

    fn gate(&self, lines: Tally) -> Result<()> {
        let Some(least) = self.options.fail_under else {
            return Ok(());
        };
        // A change with no code passes, but not a report that has lost all of its lines.
        let percent = lines
            .percent()
            .unwrap_or(if self.revision.is_some() { 100.0 } else { 0.0 });
        ensure!(
            percent >= least,
            "{} of {} lines are covered, which is less than --fail-under {least}",
            lines.covered,
            lines.total
        );
        Ok(())
    }
}
