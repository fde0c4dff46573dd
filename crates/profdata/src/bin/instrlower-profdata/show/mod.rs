//! The `show` command. `view` selects what to print, and `plain` and `json` lay it out.

mod json;
mod plain;
mod view;

use anyhow::{Context, Result, ensure};
use instrlower_profdata::Reader;

use view::View;

use crate::args::ShowArgs;
use crate::output::Output;
use crate::report::report;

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
    let mut out = Vec::new();
    if args.json {
        json::write(&mut out, &view)
    } else {
        plain::write(&mut out, &view)
    }?;
    output.write(|sink| Ok(sink.write_all(&out)?))
}
