//! Prints a heap profile as `llvm-profdata` 22 prints an indexed one.

use std::cmp::Reverse;
use std::fmt::Display;
use std::io::{Result, Write};

use super::scalar::quoted;
use super::{DOCUMENT_END, SUMMARY_COMMENT};
use crate::memprof::data_access::{DataAccessProfile, Symbol};
use crate::memprof::model::{HeapProfile, Record};
use crate::memprof::stacks::StackId;
use crate::memprof::summary::HeapSummary;

/// A key is padded to this width, with its colon.
const KEY_WIDTH: usize = 16;
/// Within brackets or braces, a line that is already longer than this takes no more items.
const WRAP_COLUMN: usize = 80;

pub(crate) fn write(out: &mut dyn Write, profile: &HeapProfile) -> Result<()> {
    write_summary(out, profile)?;
    writeln!(out, "---")?;
    if profile.is_empty() {
        writeln!(out, "{{}}")?;
    }
    if !profile.records.is_empty() {
        writeln!(out, "HeapProfileRecords:")?;
    }
    for record in &profile.records {
        write_record(out, profile, record)?;
    }
    if !profile.data_access.is_empty() {
        write_data_access(out, &profile.data_access)?;
    }
    writeln!(out, "{DOCUMENT_END}")
}

/// A document that holds only comments.
pub(crate) fn write_summary(out: &mut dyn Write, profile: &HeapProfile) -> Result<()> {
    let (summary, data) = (HeapSummary::to_show(profile), &profile.data_access);
    let mut lines = vec![
        ("Total contexts", summary.contexts),
        ("Total cold contexts", summary.cold_contexts),
        ("Total hot contexts", summary.hot_contexts),
        ("Maximum cold context total size", summary.max_cold_size),
        ("Maximum warm context total size", summary.max_warm_size),
        ("Maximum hot context total size", summary.max_hot_size),
    ];
    if !data.is_empty() {
        let counts = [
            ("Num hot symbols and string literals", data.sampled().len()),
            ("Num known cold symbols", data.cold_names.len()),
            ("Num known cold string literals", data.cold_literals.len()),
        ];
        lines.extend(counts.map(|(label, count)| (label, count as u64)));
    }
    writeln!(out, "---\n{SUMMARY_COMMENT}")?;
    (lines.iter()).try_for_each(|(label, figure)| writeln!(out, "#   {label}: {figure}"))
}

fn write_record(out: &mut dyn Write, profile: &HeapProfile, record: &Record) -> Result<()> {
    write_value(
        out,
        "  - ",
        "GUID",
        format_args!("{:#x}", record.function.0),
    )?;
    if !record.allocation_sites.is_empty() {
        writeln!(out, "    AllocSites:")?;
    }
    let fields = profile.sources.fields.fields();
    for site in &record.allocation_sites {
        write_stack(out, "Callstack", profile, site.stack)?;
        writeln!(out, "        MemInfoBlock:")?;
        for field in fields.clone() {
            let value = profile.block_of(site).get(field);
            write_value(out, "          ", field.name(), value)?;
        }
    }
    if !record.call_sites.is_empty() {
        writeln!(out, "    CallSites:")?;
    }
    for site in &record.call_sites {
        write_stack(out, "Frames", profile, site.stack)?;
        if !site.callees.is_empty() {
            let callees = site.callees.iter().map(|callee| format!("{:#x}", callee.0));
            write_flow(out, &key("        ", "CalleeGuids"), ['[', ']'], callees)?;
        }
    }
    Ok(())
}

fn write_stack(
    out: &mut dyn Write,
    name: &str,
    profile: &HeapProfile,
    stack: StackId,
) -> Result<()> {
    if stack == StackId::EMPTY {
        return write_value(out, "      - ", name, "[]");
    }
    writeln!(out, "      - {name}:")?;
    profile.stacks.frames_of(stack).try_for_each(|frame| {
        let entries = [
            format!("Function: {:#x}", frame.function.0),
            format!("LineOffset: {}", frame.line_offset),
            format!("Column: {}", frame.column),
            format!("IsInlineFrame: {}", frame.is_inline),
        ];
        write_flow(out, "          - ", ['{', '}'], entries.into_iter())
    })
}

fn write_data_access(out: &mut dyn Write, profile: &DataAccessProfile) -> Result<()> {
    writeln!(out, "DataAccessProfiles:")?;
    let mut hottest_first: Vec<_> = profile.sampled().iter().collect();
    hottest_first.sort_by_key(|sampled| Reverse(sampled.access_count));
    if !hottest_first.is_empty() {
        writeln!(out, "  SampledRecords:")?;
    }
    for sampled in hottest_first {
        match &sampled.symbol {
            Symbol::Named(name) => write_value(out, "    - ", "Symbol", quoted(name))?,
            Symbol::Literal(hash) => write_value(out, "    - ", "Hash", hash)?,
        }
        write_value(out, "      ", "AccessCount", sampled.access_count)?;
        if !sampled.locations.is_empty() {
            writeln!(out, "      Locations:")?;
        }
        for location in &sampled.locations {
            write_value(out, "        - ", "FileName", quoted(&location.file))?;
            write_value(out, "          ", "Line", location.line)?;
        }
    }
    if !profile.cold_names.is_empty() {
        writeln!(out, "  KnownColdSymbols:")?;
    }
    for name in &profile.cold_names {
        writeln!(out, "    - {}", quoted(name))?;
    }
    if !profile.cold_literals.is_empty() {
        let hashes = profile.cold_literals.iter().map(u64::to_string);
        write_flow(out, &key("  ", "KnownColdStrHashes"), ['[', ']'], hashes)?;
    }
    Ok(())
}

/// A line up to its value.
fn key(indent: &str, name: &str) -> String {
    format!("{indent}{:KEY_WIDTH$} ", format!("{name}:"))
}

fn write_value(out: &mut dyn Write, indent: &str, name: &str, value: impl Display) -> Result<()> {
    writeln!(out, "{}{value}", key(indent, name))
}

/// Writes `start`, and then items between brackets or braces.
fn write_flow(
    out: &mut dyn Write,
    start: &str,
    [open, close]: [char; 2],
    items: impl Iterator<Item = String>,
) -> Result<()> {
    let mut line = format!("{start}{open} ");
    let indent = line.len();
    for (index, item) in items.enumerate() {
        if index > 0 {
            line.push_str(", ");
        }
        if line.len() > WRAP_COLUMN {
            writeln!(out, "{line}")?;
            line = " ".repeat(indent);
        }
        line.push_str(&item);
    }
    writeln!(out, "{line} {close}")
}
