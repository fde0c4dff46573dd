//! Writes text profiles, with the comments that `llvm-profdata` writes.

use std::io::Write;

use foldhash::HashMap;

use super::syntax::{BITMAP_COMMENT, EXTERNAL_SYMBOL, HASH_COMMENT, VALUE_KINDS_COMMENT};
use crate::{Function, NameHash, Profile, ProfileKind, ValueKind, WriteError};

macro_rules! put_line {
    ($out:expr, $($format:tt)*) => {
        writeln!($out, $($format)*).expect("writing to memory cannot fail")
    };
}

type Names<'a> = HashMap<NameHash, &'a [u8]>;

/// Writes single functions in the text format. [`Merged::to_text`](crate::Merged::to_text) writes
/// a whole profile.
pub struct TextWriter<'a>(Names<'a>);

impl<'a> TextWriter<'a> {
    /// Takes the names of call targets and vtables from `profiles`.
    pub fn new(profiles: &'a [Profile]) -> Self {
        Self(profiles.iter().flat_map(Profile::names).collect())
    }

    /// A function's lines, and a blank one.
    pub fn function(&self, function: Function) -> Result<Vec<u8>, WriteError> {
        let mut out = Vec::new();
        write_function(&mut out, function, &self.0)?;
        Ok(out)
    }
}

/// Writes a merged profile, which is sorted by name.
pub(crate) fn write(profile: &Profile) -> Result<Vec<u8>, WriteError> {
    let names: Names = profile.names().collect();
    let mut out = Vec::new();
    for keyword in profile.kind.keywords() {
        if let Some(comment) = keyword.comment {
            put_line!(out, "# {comment}");
        }
        put_line!(out, ":{}", keyword.word);
    }
    if profile.kind.contains(ProfileKind::TEMPORAL_PROFILE) {
        write_traces(&mut out, profile, &names)?;
    }
    let mut functions: Vec<_> = profile.functions().collect();
    for of_name in functions.chunk_by_mut(|a, b| a.name_hash() == b.name_hash()) {
        of_name.sort_by_key(|function| function.hash());
    }
    for function in functions {
        write_function(&mut out, function, &names)?;
    }
    Ok(out)
}

/// How many call targets, vtables and entries of traces the text cannot name, having only a hash.
pub(crate) fn count_unresolved_hashes(profile: &Profile) -> usize {
    let names: Names = profile.names().collect();
    let targets = (profile
        .functions()
        .flat_map(|function| function.value_kinds()))
    .filter(|(kind, _)| *kind != ValueKind::MemoryOperationSize)
    .flat_map(|(_, sites)| sites.iter().flatten())
    .map(|seen| NameHash(seen.value));
    let traced = profile
        .traces
        .iter()
        .flat_map(|trace| trace.functions.iter().copied());
    let is_nameless = |hash: &NameHash| hash.0 != 0 && !names.contains_key(hash);
    targets.chain(traced).filter(is_nameless).count()
}

/// Writes a name, if it would read back the same where `separators` end it.
fn write_name(out: &mut Vec<u8>, name: &[u8], separators: &[u8]) -> Result<(), WriteError> {
    let is_special = |byte: &u8| matches!(byte, b'\n' | b'\r' | 0) || separators.contains(byte);
    let starts_badly = matches!(
        name,
        [] | [b'#' | 0x81 | 0xfe | 0xff, ..] | [0xef, 0xbb, 0xbf, ..]
    );
    if starts_badly || name.trim_ascii() != name || name.iter().any(is_special) {
        return Err(WriteError::NameNotText(
            String::from_utf8_lossy(name).into_owned(),
        ));
    }
    out.extend_from_slice(name);
    Ok(())
}

fn write_traces(out: &mut Vec<u8>, profile: &Profile, names: &Names) -> Result<(), WriteError> {
    put_line!(
        out,
        "# Num Temporal Profile Traces:\n{}",
        profile.traces.len()
    );
    put_line!(
        out,
        "# Temporal Profile Trace Stream Size:\n{}",
        profile.traces_seen
    );
    for trace in &profile.traces {
        put_line!(out, "# Weight:\n{}", trace.weight);
        for hash in &trace.functions {
            if let Some(name) = names.get(hash) {
                write_name(out, name, b",")?;
            }
            out.push(b',');
        }
        out.push(b'\n');
    }
    out.push(b'\n');
    Ok(())
}

fn write_function(out: &mut Vec<u8>, function: Function, names: &Names) -> Result<(), WriteError> {
    write_name(out, function.name(), b"")?;
    put_line!(out, "\n{HASH_COMMENT}\n{}", function.hash().0);
    put_line!(
        out,
        "# Num Counters:\n{}\n# Counter Values:",
        function.counters().len()
    );
    function
        .counters()
        .iter()
        .for_each(|count| put_line!(out, "{count}"));
    if !function.bitmap().is_empty() {
        put_line!(
            out,
            "{BITMAP_COMMENT}\n${}\n# Bitmap Byte Values:",
            function.bitmap().len()
        );
        function
            .bitmap()
            .iter()
            .for_each(|byte| put_line!(out, "{byte:#x}"));
        out.push(b'\n');
    }
    let kinds = function.value_kinds();
    if let count @ 1.. = kinds.clone().count() {
        put_line!(out, "{VALUE_KINDS_COMMENT}\n{count}");
    }
    for (kind, sites) in kinds {
        let label = ["IndirectCallTarget", "MemOPSize", "VTableTarget"][kind as usize];
        put_line!(
            out,
            "# ValueKind = IPVK_{label}:\n{}\n# NumValueSites:\n{}",
            kind as u32,
            sites.len()
        );
        for site in sites {
            put_line!(out, "{}", site.len());
            for seen in site {
                if kind == ValueKind::MemoryOperationSize {
                    put_line!(out, "{}:{}", seen.value, seen.count);
                } else {
                    write_name(
                        out,
                        names.get(&NameHash(seen.value)).unwrap_or(&EXTERNAL_SYMBOL),
                        b"",
                    )?;
                    put_line!(out, ":{}", seen.count);
                }
            }
        }
    }
    out.push(b'\n');
    Ok(())
}
