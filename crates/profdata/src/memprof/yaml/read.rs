//! Reads heap profiles from YAML.

use foldhash::HashSet;

use super::events::Events;
use super::{DOCUMENT_END, SUMMARY_COMMENT, scalar};
use crate::memprof::block::{Field, MemInfoBlock, Schema};
use crate::memprof::data_access::{DataAccessProfile, SampledSymbol, SourceLocation, Symbol};
use crate::memprof::model::{AllocationSite, CallSite, HeapProfile, Record};
use crate::memprof::read::RAW_LISTING;
use crate::memprof::stacks::{Frame, StackId, Stacks};
use crate::memprof::symbol_names::{data_name, function_guid};
use crate::memprof::version;
use crate::sections::NAME_SEPARATOR;
use crate::text::any_radix;
use crate::{Format, NameHash, Profile, ReadError};

type Result<T> = std::result::Result<T, ReadError>;

/// Reads one profile from each document.
pub(crate) fn read(bytes: &[u8]) -> Result<Vec<Profile>> {
    let error_at = |offset: usize, cause: &str| ReadError::Text {
        line: 1 + memchr::memchr_iter(b'\n', &bytes[..offset]).count(),
        cause: cause.into(),
    };
    let text = str::from_utf8(bytes)
        .map_err(|error| error_at(error.valid_up_to(), "YAML must be UTF-8 or UTF-16"))?;
    // The parser would take this for the end of the file.
    if let Some(offset) = text.find('\0') {
        return Err(error_at(offset, "YAML cannot hold a NUL byte"));
    }
    let is_content = |line: &&str| !matches!(line.trim().as_bytes(), [] | [b'#', ..] | b"---");
    if let Some((index, line)) = text.lines().enumerate().find(|(_, it)| is_content(it))
        && line.trim() == RAW_LISTING
    {
        let cause = "this is a printed listing of a raw MemProf file, which cannot be read back; pass that file itself, with --profiled-binary";
        return Err(ReadError::Text {
            line: index + 1,
            cause: cause.into(),
        });
    }
    let is_end = |line: &str| line.trim_end() == DOCUMENT_END;
    if let Some((_, rest)) = text.rsplit_once(SUMMARY_COMMENT)
        && !rest.lines().rev().any(is_end)
    {
        let cause = "truncated: wanted the line \"...\" that ends a printed profile (add it if the file is whole)";
        return Err(error_at(text.len(), cause));
    }

    let mut events = Events::new(text);
    let mut profiles = Vec::new();
    while events.next_document()? {
        profiles.push(document(&mut events)?.into_profile(Format::Text));
    }
    Ok(profiles)
}

fn document(events: &mut Events) -> Result<HeapProfile> {
    let mut reader = RecordReader {
        field_names: Schema::FULL.fields().map(Field::name).collect(),
        functions: HashSet::default(),
        profile: HeapProfile::default(),
    };
    let keys = ["HeapProfileRecords", "DataAccessProfiles"];
    events.mapping(&keys, 0, |events, key| {
        match key {
            "HeapProfileRecords" => {
                reader.profile.records = events.sequence(|it| reader.record(it))?
            }
            _ => reader.profile.data_access = data_access(events)?,
        }
        Ok(())
    })?;
    reader.profile.sources.version = version::COMMON;
    Ok(reader.profile)
}

struct RecordReader {
    field_names: Vec<&'static str>,
    /// Those that have had a record.
    functions: HashSet<NameHash>,
    profile: HeapProfile,
}

impl RecordReader {
    fn record(&mut self, events: &mut Events) -> Result<Record> {
        let mut record = Record::default();
        events.mapping(&["GUID", "AllocSites", "CallSites"], 1, |events, key| {
            match key {
                "GUID" => {
                    record.function = guid(events)?;
                    if !self.functions.insert(record.function) {
                        return Err(events.error("this function already has a record"));
                    }
                }
                "AllocSites" => {
                    record.allocation_sites = events.sequence(|it| self.allocation(it))?
                }
                _ => record.call_sites = events.sequence(|it| self.call_site(it))?,
            }
            Ok(())
        })?;
        Ok(record)
    }

    fn allocation(&mut self, events: &mut Events) -> Result<AllocationSite> {
        let (mut stack, mut block) = (StackId::EMPTY, 0);
        events.mapping(&["Callstack", "MemInfoBlock"], 2, |events, key| {
            match key {
                "Callstack" => stack = frames(events, &mut self.profile.stacks)?,
                _ => block = self.block(events)?,
            }
            Ok(())
        })?;
        Ok(AllocationSite { stack, block })
    }

    fn block(&mut self, events: &mut Events) -> Result<u32> {
        let mut block = MemInfoBlock::default();
        let given = &mut self.profile.sources.fields;
        events.mapping(&self.field_names, 0, |events, key| {
            let field = Schema::FULL.fields().find(|field| field.name() == key);
            let field = field.expect("the keys are the fields' names");
            let value = match field.range().len() {
                4 => number_32(events)?.into(),
                _ => number(events)?,
            };
            block.set(field, value);
            *given = given.with(field);
            Ok(())
        })?;
        Ok(self.profile.push_block(block))
    }

    fn call_site(&mut self, events: &mut Events) -> Result<CallSite> {
        let stacks = &mut self.profile.stacks;
        let (mut stack, mut callees) = (StackId::EMPTY, Vec::new());
        // LLVM 20 has no callees, and gives only the frames.
        if events.is_at_sequence()? {
            stack = frames(events, stacks)?;
            return Ok(CallSite { stack, callees });
        }
        events.mapping(&["Frames", "CalleeGuids"], 1, |events, key| {
            match key {
                "Frames" => stack = frames(events, stacks)?,
                _ => callees = events.sequence(guid)?,
            }
            Ok(())
        })?;
        Ok(CallSite { stack, callees })
    }
}

fn frames(events: &mut Events, stacks: &mut Stacks) -> Result<StackId> {
    let frames = events.sequence(|events| Ok(stacks.add_frame(frame(events)?)))?;
    Ok(stacks.push_all(StackId::EMPTY, &frames))
}

fn frame(events: &mut Events) -> Result<Frame> {
    let mut frame = Frame::default();
    let keys = ["Function", "LineOffset", "Column", "IsInlineFrame"];
    events.mapping(&keys, keys.len(), |events, key| {
        match key {
            "Function" => frame.function = guid(events)?,
            "LineOffset" => frame.line_offset = number_32(events)?,
            "Column" => frame.column = number_32(events)?,
            _ => frame.is_inline = events.scalar("true or false", scalar::boolean)?,
        }
        Ok(())
    })?;
    Ok(frame)
}

fn data_access(events: &mut Events) -> Result<DataAccessProfile> {
    let mut profile = DataAccessProfile::default();
    let keys = ["SampledRecords", "KnownColdSymbols", "KnownColdStrHashes"];
    events.mapping(&keys, 0, |events, key| {
        match key {
            "SampledRecords" => {
                for sampled in events.sequence(sampled_symbol)? {
                    profile.add_samples(sampled);
                }
            }
            "KnownColdSymbols" => profile.cold_names.extend(events.sequence(symbol_name)?),
            _ => profile.cold_literals.extend(events.sequence(number)?),
        }
        Ok(())
    })?;
    Ok(profile)
}

fn sampled_symbol(events: &mut Events) -> Result<SampledSymbol> {
    let (mut name, mut hash, mut access_count, mut locations) = (None, 0, 0, Vec::new());
    let keys = ["AccessCount", "Symbol", "Hash", "Locations"];
    events.mapping(&keys, 1, |events, key| {
        match key {
            "Symbol" => name = Some(symbol_name(events)?),
            "Hash" => hash = number(events)?,
            "AccessCount" => access_count = number(events)?,
            _ => locations = events.sequence(source_location)?,
        }
        Ok(())
    })?;
    Ok(SampledSymbol {
        symbol: name.map_or(Symbol::Literal(hash), Symbol::Named),
        access_count,
        locations,
    })
}

fn source_location(events: &mut Events) -> Result<SourceLocation> {
    let mut location = SourceLocation::default();
    events.mapping(&["FileName", "Line"], 0, |events, key| {
        match key {
            "FileName" => location.file = events.scalar("a file's name", storable)?,
            _ => location.line = number_32(events)?,
        }
        Ok(())
    })?;
    Ok(location)
}

fn symbol_name(events: &mut Events) -> Result<Vec<u8>> {
    events.scalar("a symbol's name", |text| {
        storable(data_name(text)).filter(|name| !name.is_empty())
    })
}

/// The bytes of a string that an indexed profile can hold.
fn storable(text: &str) -> Option<Vec<u8>> {
    Some(text.as_bytes().to_vec()).filter(|bytes| !bytes.contains(&NAME_SEPARATOR))
}

fn guid(events: &mut Events) -> Result<NameHash> {
    let wanted = "a function's name, or its GUID in hexadecimal";
    events.scalar(wanted, |text| match text.as_bytes() {
        number @ [b'0', b'x' | b'X', ..] => any_radix(number).map(NameHash),
        digits if digits.iter().all(u8::is_ascii_digit) => None,
        name => Some(function_guid(name)),
    })
}

fn number(events: &mut Events) -> Result<u64> {
    events.scalar("a number below 2^64", |text| any_radix(text.as_bytes()))
}

fn number_32(events: &mut Events) -> Result<u32> {
    let parse = |text: &str| any_radix(text.as_bytes())?.try_into().ok();
    events.scalar("a number below 2^32", parse)
}
