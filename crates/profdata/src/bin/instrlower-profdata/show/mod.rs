//! The `show` command. `view` selects what to print, `store` collects what a store says of its runs,
//! and `plain`, `json` and `text` lay it out.

mod json;
mod plain;
mod store;
mod text;
mod view;

use std::io::{BufWriter, Write};
use std::slice;

use anyhow::{Result, ensure};
use instrlower_profdata::{Profile, ProfileKind, Reader};

use store::Store;
use view::View;

use crate::args::ShowArgs;
use crate::gather::{read_directory, read_file, reader_for};
use crate::output::{Output, is_standard_stream};
use crate::report::report;

const BUFFER_SIZE: usize = 64 << 10;

pub fn run(args: &ShowArgs) -> Result<()> {
    let output = Output::new(&args.output)?;
    output.check_is_not(&args.input, "the input")?;
    let reader = reader_for(args.profiled_binary.as_deref(), &output)?;
    if args.input.is_dir() && !is_standard_stream(&args.input) {
        show_directory(args, reader, &output)
    } else {
        show_file(args, &reader, &output)
    }
}

fn show_file(args: &ShowArgs, reader: &Reader, output: &Output) -> Result<()> {
    let profiles = read_file(reader, &args.input)?;
    let mut store = Store::default();
    for profile in &profiles {
        store.note(&args.input, profile);
    }
    let format = profiles.first().map(Profile::format).unwrap_or_default();
    print(&View::new(args, &profiles, Some(format), &store), output)
}

/// Shows the sum of all files below it.
fn show_directory(args: &ShowArgs, reader: Reader, output: &Output) -> Result<()> {
    let (mut store, mut formats) = (Store::default(), Vec::new());
    let (merged, tally) = read_directory(
        reader,
        &args.input,
        args.failure_mode,
        output,
        |path, profile| {
            store.note(path, profile);
            if !formats.contains(&profile.format()) {
                formats.push(profile.format());
            }
        },
    )?;
    let format = formats.pop().filter(|_| formats.is_empty());
    print(
        &View::new(args, slice::from_ref(merged.profile()), format, &store),
        output,
    )?;
    tally.report_skipped();
    Ok(())
}

fn print(view: &View, output: &Output) -> Result<()> {
    let name = view.args.input.display();
    let has_section = view
        .profiles
        .iter()
        .any(|it| it.kind().contains(ProfileKind::MEMPROF));
    if view.args.memory {
        ensure!(has_section, "{name} has no MemProf heap profile");
    } else if view.functions.is_empty() && view.profiles.iter().any(Profile::has_heap_profile) {
        report(
            "note",
            format_args!("{name} has a heap profile, which --memory prints"),
        );
    }
    output.write(|sink| {
        let mut out = BufWriter::with_capacity(BUFFER_SIZE, sink);
        if view.args.memory {
            for profile in view.profiles {
                profile.write_heap_profile(&mut out)?;
            }
        } else if view.args.json {
            json::write(&mut out, view)?;
        } else if view.args.text {
            text::write(&mut out, view)?;
        } else {
            plain::write(&mut out, view)?;
        }
        Ok(out.flush()?)
    })
}
