//! The `show` command. `view` selects what to print, and `plain` and `json` lay it out.

mod json;
mod plain;
mod view;

use std::io::{BufWriter, Write};

use anyhow::{Context, Result, ensure};
use instrlower_profdata::Reader;

use view::View;

use crate::args::ShowArgs;
use crate::output::Output;
use crate::report::report;

const BUFFER_SIZE: usize = 64 << 10;

pub fn run(args: &ShowArgs) -> Result<()> {
    let output = Output::new(&args.output)?;
    let name = args.input.display();
    ensure!(
        !output.is(&args.input),
        "{name} is both the input and the output"
    );
    let profiles = Reader::default()
        .read_path(&args.input)
        .with_context(|| name.to_string())?;
    if profiles.is_empty() {
        report("warning", format_args!("{name} is empty"));
    }
    let view = View::new(args, &profiles);
    output.write(|sink| {
        let mut out = BufWriter::with_capacity(BUFFER_SIZE, sink);
        if args.json {
            json::write(&mut out, &view)?;
        } else {
            plain::write(&mut out, &view)?;
        }
        Ok(out.flush()?)
    })
}
