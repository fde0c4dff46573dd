//! The `overlap` command. `score` works out the figures, and `layout` prints them.

mod layout;
mod score;

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use instrlower_profdata::{Function, MergeOptions, Merger, Profile, Reader};

use score::{Comparison, Figures};

use crate::args::{FailureMode, OverlapArgs};
use crate::gather::{read_directory, read_file};
use crate::output::{Output, is_standard_stream};
use crate::report::report;

pub fn run(args: &OverlapArgs) -> Result<()> {
    let output = Output::new(&args.output)?;
    ensure!(
        !(is_standard_stream(&args.base) && is_standard_stream(&args.test)),
        "standard input (-) can be read only once"
    );
    let (base, test) = (read(&args.base, &output)?, read(&args.test, &output)?);
    let (base_total, test_total) = (total(&base, args.cs), total(&test, args.cs));

    // A function that the base repeats is compared as one. Those of the test stay apart.
    let mut merger = Merger::new(MergeOptions::default());
    merger.add(&args.base.to_string_lossy(), &base, 1)?;
    let base = merger.finish();
    for warning in base.warnings() {
        report("warning", warning);
    }

    output.write(|sink| {
        let mut out = BufWriter::new(sink);
        if base_total.edges == 0.0 {
            layout::write_no_counts(&mut out, &args.base)?;
        } else if test_total.edges == 0.0 {
            layout::write_no_counts(&mut out, &args.test)?;
        } else {
            let mut program = Comparison::new(base_total, test_total);
            for function in test.iter().flat_map(Profile::functions) {
                if let Some(own) = program.add_function(base.profile(), function)
                    && is_listed(function, args)
                {
                    layout::write_function(&mut out, function, &own)?;
                }
            }
            layout::write_program(&mut out, &args.base, &args.test, &program)?;
        }
        Ok(out.flush()?)
    })
}

fn read(path: &Path, output: &Output) -> Result<Vec<Profile>> {
    output.check_is_not(path, "an input")?;
    let reader = Reader::default();
    if path.is_dir() && !is_standard_stream(path) {
        let (sum, _) = read_directory(reader, path, FailureMode::Any, output, |_, _| {})?;
        Ok(vec![sum.profile().clone()])
    } else {
        read_file(&reader, path)
    }
}

/// In an IR profile, either the context-sensitive functions count or the others do.
fn total(profiles: &[Profile], context_sensitive: bool) -> Figures {
    let mut total = Figures::default();
    for profile in profiles {
        for function in profile.functions() {
            if profile.kind().is_frontend_instrumentation()
                || function.hash().is_context_sensitive() == context_sensitive
            {
                total.add(Figures::counts_of(function));
            }
        }
    }
    total
}

/// Whether a function gets figures of its own.
fn is_listed(function: Function, args: &OverlapArgs) -> bool {
    let wanted = args.function.as_ref().filter(|text| !text.is_empty());
    let is_named = wanted.is_some_and(|text| {
        memchr::memmem::find(function.name(), text.as_encoded_bytes()).is_some()
    });
    let reaches = |cutoff| function.counters().iter().any(|&count| count >= cutoff);
    is_named || reaches(args.value_cutoff.unwrap_or(u64::MAX))
}
