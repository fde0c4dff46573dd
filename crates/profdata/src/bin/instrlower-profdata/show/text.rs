//! `show --text`: the listed functions in the text format, in the order of their file.

use std::io::Write;

use anyhow::Result;
use instrlower_profdata::TextWriter;

use super::plain::write_covered;
use super::view::View;

pub(super) fn write(out: &mut impl Write, view: &View) -> Result<()> {
    // As in LLVM, this is the whole header, whatever other flags the profile has.
    if !view.kind.is_frontend_instrumentation() {
        writeln!(out, ":ir")?;
    }
    let writer = TextWriter::new(view.profiles);
    for &function in &view.functions {
        if view.is_selected(function) {
            out.write_all(&writer.function(function)?)?;
        } else if view.args.covered {
            write_covered(out, view, function)?;
        }
    }
    Ok(())
}
