//! lcov's tracefile format.

use std::io::{self, Write};

use super::Output;
use crate::{Branch, Coverage, File, Tally};

impl Coverage {
    /// Writes what `llvm-cov export -format=lcov` of release 22 would. It does its own buffering.
    ///
    /// The format has no escapes, so a line break in a path or a name becomes U+FFFD.
    pub fn write_lcov(&self, out: &mut impl Write) -> io::Result<()> {
        let mut out = Output::new(out);
        for file in &self.files {
            write_file(&mut out, file)?;
        }
        out.finish()
    }
}

fn write_file(out: &mut Output<impl Write>, file: &File) -> io::Result<()> {
    end_row(out.text("SF:")?, file.path.as_os_str().as_encoded_bytes())?;
    for function in &file.functions {
        out.text("FN:")?.number(function.start.line)?.text(",")?;
        end_row(out, function.name.as_bytes())?;
    }
    for function in &file.functions {
        out.text("FNDA:")?.number(function.count)?.text(",")?;
        end_row(out, function.name.as_bytes())?;
    }
    write_tally(out, "FN", file.summary.functions)?;
    for line in &file.lines {
        out.text("DA:")?.number(line.number)?.text(",")?;
        out.number(line.count)?.text("\n")?;
    }
    for on_line in file.branches.chunk_by(|a, b| a.start.line == b.start.line) {
        for (block, branch) in on_line.iter().enumerate() {
            write_branch(out, block, branch)?;
        }
    }
    write_tally(out, "BR", file.summary.branches)?;
    write_tally(out, "L", file.summary.lines)?;
    out.text("end_of_record\n").map(drop)
}

fn write_branch(out: &mut Output<impl Write>, block: usize, branch: &Branch) -> io::Result<()> {
    let counts = [branch.true_count, branch.false_count].map(|count| count.unwrap_or(0));
    for (outcome, count) in counts.into_iter().enumerate() {
        out.text("BRDA:")?.number(branch.start.line)?.text(",")?;
        out.number(block)?.text(",")?.number(2 * block + outcome)?;
        match counts {
            [0, 0] => out.text(",-\n")?,
            _ => out.text(",")?.number(count)?.text("\n")?,
        };
    }
    Ok(())
}

/// Writes how many things were found and how many were hit.
fn write_tally(out: &mut Output<impl Write>, key: &str, tally: Tally) -> io::Result<()> {
    out.text(key)?.text("F:")?.number(tally.total)?.text("\n")?;
    out.text(key)?.text("H:")?.number(tally.covered)?;
    out.text("\n").map(drop)
}

/// Writes text from a binary as a row's last field.
fn end_row(out: &mut Output<impl Write>, mut text: &[u8]) -> io::Result<()> {
    while let Some(at) = memchr::memchr2(b'\n', b'\r', text) {
        out.text(&text[..at])?.text("\u{FFFD}")?;
        text = &text[at + 1..];
    }
    out.text(text)?.text("\n").map(drop)
}
