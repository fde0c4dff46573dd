//! What the reader of a report must know besides its figures.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use instrlower_coverage::{Coverage, demangle};

use super::binaries::Binaries;
use super::files::Files;
use crate::counts::Counts;
use crate::function_name::readable;
use crate::message::{self, some_of};
use crate::{output, shell};

/// More mismatches than these are only counted.
const MAX_MISMATCHES: usize = 20;

/// They are printed after the table, where they are seen, and go into the HTML report too.
#[derive(Default)]
pub struct Remarks {
    warnings: Vec<String>,
    notes: Vec<String>,
}

impl Remarks {
    pub fn warn(&mut self, text: String) {
        self.warnings.push(text);
    }

    pub fn note(&mut self, text: String) {
        self.notes.push(text);
    }

    pub fn all(&self) -> Vec<String> {
        [&self.warnings[..], &self.notes].concat()
    }

    pub fn print(&self) {
        self.notes.iter().for_each(message::note);
        self.warnings.iter().for_each(message::warning);
    }

    pub fn add_findings(&mut self, coverage: &Coverage, counts: &Counts, files: &Files) {
        let name = |path: &Path| files.name(path).display().to_string();
        for mismatch in coverage.mismatches.iter().take(MAX_MISMATCHES) {
            self.warn(format!(
                "{} is left out: the profile is of another version of it than is in {}",
                demangle(&mismatch.function),
                some_of(mismatch.binaries.iter().map(|path| name(path)))
            ));
        }
        if let more @ 1.. = coverage.mismatches.len().saturating_sub(MAX_MISMATCHES) {
            self.warn(format!(
                "{more} more functions are left out for the same reason"
            ));
        }

        if !coverage.with_hidden_versions.is_empty() {
            self.warn(format!(
                "the binaries have several versions of {}; as in llvm-cov, only the first binary's is counted",
                some_of(coverage.with_hidden_versions.iter().map(|it| demangle(it)))
            ));
        }

        let runs = &counts.runs;
        if runs.unreadable > 0 {
            self.warn(format!(
                "counts are missing, since {} files could not be read",
                runs.unreadable
            ));
        }
        let has_doubtful_lines = runs.abrupt > 0 && coverage.has_imprecise_functions;
        if runs.abrupt > 0 {
            let doubt = match has_doubtful_lines {
                true => ", but lines after a call that never returned may show as run",
                false => "",
            };
            self.note(format!(
                "{} of {} runs ended abruptly (by a signal, _exit or exec) or are still going: their counts \
                 are kept{doubt}",
                runs.abrupt, runs.all
            ));
        }
        let functions = coverage.files.iter().flat_map(|file| &file.functions);
        let uncertain = functions
            .filter(|it| it.is_uncertain)
            .map(|it| readable(&it.name));
        let uncertain = BTreeSet::from_iter(uncertain);
        if !uncertain.is_empty() {
            self.note(format!(
                "left abruptly, so their lines are corrected and their regions and branches are uncertain: {}",
                some_of(uncertain)
            ));
        }
        if !coverage.with_uncertain_lines.is_empty() {
            let names = coverage.with_uncertain_lines.iter().map(|it| readable(it));
            self.note(format!(
                "lines after a call that did not return may still show as run, since a macro, #line or \
                 nodebug hides them, in {}",
                some_of(BTreeSet::from_iter(names))
            ));
        }
        if !coverage.with_negative_counts.is_empty() {
            let names: BTreeSet<_> = coverage
                .with_negative_counts
                .iter()
                .map(|it| demangle(it))
                .collect();
            self.note(format!(
                "a negative count, as a fork, a longjmp or an abrupt end can leave, is shown as 0 in {}",
                some_of(names)
            ));
        }
        if has_doubtful_lines || !coverage.with_negative_counts.is_empty() {
            self.note(
                "for true lines, build everything again under `instrlower cov --precise`".into(),
            );
        }
    }
}

/// Prints the command for MC/DC, which only llvm-cov reports.
pub fn mention_llvm_tools(
    counts: &Counts,
    binaries: &Binaries,
    profdata: Option<&Path>,
    release: Option<u32>,
) {
    let profdata = profdata.filter(|path| !output::is_standard_output(path));
    let has_mcdc = counts
        .total
        .profile()
        .functions()
        .any(|it| !it.bitmap().is_empty());
    if !has_mcdc && profdata.is_none() {
        return;
    }
    let file = profdata.unwrap_or(Path::new("coverage.profdata"));
    // Debian's plain `llvm-cov` is often older than the compiler.
    let numbered = release
        .map(|it| format!("llvm-cov-{it}"))
        .filter(|it| which::which(it).is_ok());
    let mut words = vec![
        OsString::from(numbered.as_deref().unwrap_or("llvm-cov")),
        "report".into(),
    ];
    words.extend(has_mcdc.then(|| "-show-mcdc-summary".into()));
    words.extend(["-instr-profile".into(), file.into()]);
    words.extend(
        binaries
            .paths
            .iter()
            .flat_map(|path| ["-object".into(), path.into()]),
    );
    let purpose = match (has_mcdc, profdata) {
        (true, None) => "for MC/DC, add --profdata coverage.profdata, and then run",
        (true, Some(_)) => "for MC/DC, run",
        (false, _) => "for LLVM's own report, and for MC/DC in a build with -fcoverage-mcdc, run",
    };
    message::note(format_args!("{purpose}: {}", shell::join(words).display()));
}
