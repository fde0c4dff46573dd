//! The layout of llvm-cov's JSON export.

use std::io::{self, Write};

use super::Output;
use crate::{Coverage, File, Function, Position, Segment, Summary, Tally};

impl Coverage {
    /// Writes those parts of `llvm-cov export`'s JSON that this model has, and each file's `lines`.
    /// It does its own buffering.
    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        let mut out = Output::new(out);
        out.text(r#"{"data":[{"files":"#)?
            .array(&self.files, write_file)?;
        let functions = (self.files.iter())
            .flat_map(|file| file.functions.iter().map(move |function| (file, function)));
        out.text(r#","functions":"#)?
            .array(functions, write_function)?;
        write_summary(out.text(r#","totals":"#)?, self.summary(), &self.files)?;
        out.text("}],\"type\":\"llvm.coverage.json.export\",\"version\":\"3.1.0\"}\n")?;
        out.finish()
    }
}

impl<W: Write> Output<W> {
    fn array<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<&mut Self> {
        self.text("[")?;
        for (index, item) in items.into_iter().enumerate() {
            write(self.text(if index == 0 { "" } else { "," })?, item)?;
        }
        self.text("]")
    }

    fn string(&mut self, text: &str) -> io::Result<&mut Self> {
        serde_json::to_writer(&mut self.0, text)?;
        Ok(self)
    }

    fn position(&mut self, position: Position) -> io::Result<&mut Self> {
        self.number(position.line)?
            .text(",")?
            .number(position.column)
    }

    /// Many readers of JSON have no larger integer than `i64::MAX`.
    fn count(&mut self, count: u64) -> io::Result<&mut Self> {
        self.number(i64::try_from(count).unwrap_or(i64::MAX))
    }
}

fn write_file(out: &mut Output<impl Write>, file: &File) -> io::Result<()> {
    out.text(r#"{"filename":"#)?
        .string(&file.path.to_string_lossy())?;
    out.text(r#","lines":"#)?.array(&file.lines, |out, line| {
        out.text("[")?.number(line.number)?.text(",")?;
        out.count(line.count)?.text("]").map(drop)
    })?;
    out.text(r#","segments":"#)?
        .array(&file.segments, write_segment)?;
    write_summary(
        out.text(r#","summary":"#)?,
        file.summary,
        std::slice::from_ref(file),
    )?;
    out.text("}").map(drop)
}

fn write_segment(out: &mut Output<impl Write>, segment: &Segment) -> io::Result<()> {
    out.text("[")?.position(segment.start)?.text(",")?;
    out.count(segment.count.unwrap_or(0))?;
    for flag in [
        segment.count.is_some(),
        segment.is_region_entry,
        segment.is_gap,
    ] {
        out.text(if flag { ",true" } else { ",false" })?;
    }
    out.text("]").map(drop)
}

fn write_function(
    out: &mut Output<impl Write>,
    (file, function): (&File, &Function),
) -> io::Result<()> {
    out.text(r#"{"count":"#)?.count(function.count)?;
    out.text(r#","filename":"#)?
        .string(&file.path.to_string_lossy())?;
    out.text(r#","name":"#)?.string(&function.name)?;
    out.text(r#","span":["#)?.position(function.start)?;
    out.text(",")?.position(function.end)?;
    let end = if function.is_uncertain {
        r#"],"uncertain":true}"#
    } else {
        "]}"
    };
    out.text(end).map(drop)
}

fn write_summary(out: &mut Output<impl Write>, summary: Summary, files: &[File]) -> io::Result<()> {
    let mut instantiations = Tally::default();
    for function in files.iter().flat_map(|file| &file.functions) {
        instantiations.record(1, function.count);
    }
    let tallies = [
        ("{\"branches\"", summary.branches, true),
        (",\"functions\"", summary.functions, false),
        (",\"instantiations\"", instantiations, false),
        (",\"lines\"", summary.lines, false),
        (",\"regions\"", summary.regions, true),
    ];
    for (key, Tally { covered, total }, has_not_covered) in tallies {
        write!(out.0, r#"{key}:{{"count":{total},"covered":{covered},"#)?;
        if has_not_covered {
            write!(out.0, r#""notcovered":{},"#, total - covered)?;
        }
        // Dividing first gives the same last digit as llvm-cov.
        let percent = covered as f64 / total.max(1) as f64 * 100.0;
        write!(out.0, r#""percent":{percent}}}"#)?;
    }
    out.text("}").map(drop)
}
