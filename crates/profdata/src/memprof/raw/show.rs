//! Prints a raw file as `llvm-profdata` 22 does. This layout looks like YAML, but nothing reads it.

use std::io::{Result, Write};

use super::RawDetails;
use super::binary::Symbolizer;
use crate::memprof::block::Schema;
use crate::memprof::model::{HeapProfile, Record};
use crate::memprof::read::RAW_LISTING;
use crate::memprof::stacks::Frame;
use crate::memprof::yaml::write_summary;

pub(in crate::memprof) fn write(
    out: &mut dyn Write,
    profile: &HeapProfile,
    raw: &RawDetails,
) -> Result<()> {
    write_summary(out, profile)?;
    let records = profile.records.iter();
    let allocating = records.filter(|record| !record.allocation_sites.is_empty());
    writeln!(out, "{RAW_LISTING}\n  Summary:")?;
    for (key, figure) in [
        ("Version", raw.version as usize),
        ("NumSegments", raw.segments.len()),
        ("NumMibInfo", profile.allocation_sites().count()),
        ("NumAllocFunctions", allocating.count()),
        // A raw file has one stack for each block.
        ("NumStackOffsets", profile.blocks.len()),
    ] {
        writeln!(out, "    {key}: {figure}")?;
    }
    writeln!(out, "  Segments:")?;
    for segment in &raw.segments {
        let build_id = match segment.build_id.as_slice() {
            [] => "<None>".into(),
            build_id => super::hexadecimal(build_id),
        };
        writeln!(out, "  -\n    BuildId: {build_id}")?;
        writeln!(out, "    Start: {:#X}", segment.start)?;
        writeln!(out, "    End: {:#X}", segment.end)?;
        writeln!(out, "    Offset: {:#X}", segment.load_bias)?;
    }
    writeln!(out, "  Records:")?;
    (profile.records.iter()).try_for_each(|record| write_record(out, profile, raw, record))
}

fn write_record(
    out: &mut dyn Write,
    profile: &HeapProfile,
    raw: &RawDetails,
    record: &Record,
) -> Result<()> {
    let names = raw.binary.symbolizer();
    writeln!(out, "  -\n    FunctionGUID: {}", record.function.0)?;
    if !record.allocation_sites.is_empty() {
        writeln!(out, "    AllocSites:")?;
    }
    for site in &record.allocation_sites {
        writeln!(out, "    -\n      Callstack:")?;
        for frame in profile.stacks.frames_of(site.stack) {
            write_frame(out, frame, &names)?;
        }
        writeln!(out, "      MemInfoBlock:")?;
        for field in Schema::FULL.fields() {
            let value = profile.block_of(site).get(field);
            writeln!(out, "        {}: {value}", field.name())?;
        }
        if let histogram @ [_, ..] = raw.histograms[site.block as usize].as_slice() {
            write!(out, "        AccessHistogramValues:")?;
            histogram
                .iter()
                .try_for_each(|count| write!(out, " {count}"))?;
            writeln!(out)?;
        }
    }
    if !record.call_sites.is_empty() {
        writeln!(out, "    CallSites:")?;
    }
    for site in &record.call_sites {
        for frame in profile.stacks.frames_of(site.stack) {
            writeln!(out, "    -")?;
            write_frame(out, frame, &names)?;
        }
    }
    Ok(())
}

fn write_frame(out: &mut dyn Write, frame: Frame, names: &Symbolizer) -> Result<()> {
    writeln!(out, "      -\n        Function: {}", frame.function.0)?;
    write!(out, "        SymbolName: ")?;
    out.write_all(names.name_of(frame.function))?;
    writeln!(out, "\n        LineOffset: {}", frame.line_offset)?;
    writeln!(out, "        Column: {}", frame.column)?;
    writeln!(out, "        Inline: {}", u8::from(frame.is_inline))
}
