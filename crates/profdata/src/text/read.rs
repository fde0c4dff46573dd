//! Reads text profiles. No count in the file sizes an allocation: each item must be there.

use std::sync::Arc;

use super::lines::{Line, Lines};
use super::syntax::{BITMAP_COMMENT, EXTERNAL_SYMBOL, HASH_COMMENT, VALUE_KINDS_COMMENT};
use crate::error::SAMPLE_UNSUPPORTED;
use crate::profile::{FunctionTable, Record, Site, SiteSpan, Span};
use crate::{
    FunctionHash, NameHash, Profile, ProfileKind, ReadError, Trace, ValueCount, ValueKind,
};

/// `text` has been through [`decode_text`](super::decode_text).
pub(crate) fn read(text: &[u8]) -> Result<Profile, ReadError> {
    let mut parser = Parser {
        lines: Lines::new(text),
        profile: Profile::default(),
        table: FunctionTable::default(),
    };
    parser.header()?;
    while let Some(name) = parser.lines.next_line() {
        parser.function(name)?;
    }
    let Parser {
        lines,
        mut profile,
        table,
    } = parser;
    let announces = |comment: &str| {
        lines.trailing_comment.len() > 2 && comment.as_bytes().starts_with(lines.trailing_comment)
    };
    if announces(BITMAP_COMMENT) || announces(VALUE_KINDS_COMMENT) {
        return Err(lines.truncated("the field that the last comment announces"));
    }
    // Text with these comments came from a program, and programs always end the last line.
    let last_line = text.rsplit(|&byte| byte == b'\n').next();
    let lacks_newline = last_line.is_some_and(|line| !line.trim_ascii().is_empty());
    if lacks_newline && memchr::memmem::find(text, HASH_COMMENT.as_bytes()).is_some() {
        return Err(lines.truncated("a newline after the last line (add one if it is whole)"));
    }
    profile.table = Arc::new(table);
    Ok(profile)
}

fn number(digits: &[u8], radix: u32) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits.trim_ascii()).ok()?, radix).ok()
}

fn decimal(digits: &[u8]) -> Option<u64> {
    number(digits, 10)
}

/// A number as C spells it.
pub(crate) fn any_radix(text: &[u8]) -> Option<u64> {
    match text {
        [b'0', b'x' | b'X', digits @ ..] => number(digits, 16),
        [b'0', b'b' | b'B', digits @ ..] => number(digits, 2),
        [b'0', b'o', digits @ ..] => number(digits, 8),
        [b'0', ..] => number(text, 8),
        _ => decimal(text),
    }
}

/// A sample profile begins with `function:samples:head samples`.
fn is_sample_header(line: Line) -> bool {
    let fields: Vec<_> = line.text.rsplitn(3, |&byte| byte == b':').collect();
    fields.len() == 3 && fields[..2].iter().all(|field| decimal(field).is_some())
}

struct Parser<'a> {
    lines: Lines<'a>,
    profile: Profile,
    table: FunctionTable,
}

impl Parser<'_> {
    fn field<T>(
        &mut self,
        wanted: &str,
        parse: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<T, ReadError> {
        let line = self.lines.expect(wanted)?;
        parse(line.text).ok_or_else(|| line.unexpected(wanted))
    }

    fn header(&mut self) -> Result<(), ReadError> {
        while let Some(line) = self.lines.peek()
            && line.text[0] == b':'
            && !line.is_name
        {
            self.lines.next_line();
            let keyword = &line.text[1..];
            let kind = self.profile.kind.with_keyword(keyword);
            self.profile.kind = kind.ok_or_else(|| line.unexpected("a known header keyword"))?;
            if ProfileKind::empty().with_keyword(keyword) == Some(ProfileKind::TEMPORAL_PROFILE) {
                self.traces()?;
            }
        }
        Ok(())
    }

    fn traces(&mut self) -> Result<(), ReadError> {
        let count = self.field("the number of traces", any_radix)?;
        self.profile.traces_seen = self.field("the number of traces seen", any_radix)?;
        for _ in 0..count {
            let weight = self.field("a trace's weight", any_radix)?;
            let names = self
                .lines
                .expect("a trace's names")?
                .text
                .split(|&byte| byte == b',');
            let names = names
                .map(<[u8]>::trim_ascii)
                .filter(|name| !name.is_empty());
            let functions = names.clone().map(NameHash::of).collect();
            self.profile
                .mentioned_names
                .extend(names.map(<[u8]>::to_vec));
            self.profile.traces.push(Trace { weight, functions });
        }
        Ok(())
    }

    fn function(&mut self, name: Line) -> Result<(), ReadError> {
        let hash = self.lines.next_line();
        let Some(hash) = hash.and_then(|line| any_radix(line.text)) else {
            return Err(self.not_a_function(name, hash));
        };
        let count = self.field("a number of counters above zero", |text| {
            decimal(text).filter(|&count| count > 0)
        })?;
        let first_counter = self.profile.counters.len();
        for _ in 0..count {
            let count = self.field("a counter value below 2^64", decimal)?;
            self.profile.counters.push(count);
        }
        let record = Record {
            name_hash: NameHash::of(name.text),
            hash: FunctionHash(hash),
            name: Span::append(&mut self.table.names, name.text),
            counters: Span::between(first_counter, self.profile.counters.len()),
            bitmap: self.bitmap()?,
            sites: self.value_sites()?,
        };
        self.table.records.push(record);
        Ok(())
    }

    /// Why a name is not followed by a hash. Often the fault is in the supposed name.
    fn not_a_function(&self, name: Line, next: Option<Line>) -> ReadError {
        let wanted = format!("the hash of the function {}", name.quoted());
        match next {
            _ if self.table.records.is_empty() && is_sample_header(name) => {
                ReadError::Unsupported(SAMPLE_UNSUPPORTED.into())
            }
            _ if name.text[0] == b':' => {
                name.unexpected("a function name (keywords go before the first function)")
            }
            Some(line) => line.unexpected(&wanted),
            None => self.lines.truncated(&wanted),
        }
    }

    fn bitmap(&mut self) -> Result<Span, ReadError> {
        // Swift's names begin with a dollar sign too.
        let size = self
            .lines
            .peek()
            .filter(|line| !line.is_name)
            .and_then(|line| any_radix(line.text.strip_prefix(b"$")?));
        let start = self.profile.bitmaps.len();
        let Some(size) = size else {
            return Ok(Span::between(start, start));
        };
        self.lines.next_line();
        for _ in 0..size {
            let byte = self.field("a bitmap byte", |text| any_radix(text)?.try_into().ok())?;
            self.profile.bitmaps.push(byte);
        }
        Ok(Span::between(start, self.profile.bitmaps.len()))
    }

    fn value_sites(&mut self) -> Result<SiteSpan, ReadError> {
        let mut by_kind: [Vec<Site>; 3] = Default::default();
        if self
            .lines
            .peek()
            .is_some_and(|line| !line.is_name && decimal(line.text).is_some())
        {
            const WANTED: &str =
                "the next function, or 1 to 3 value kinds (is the number of counters right?)";
            for _ in 0..self.field(WANTED, |text| {
                decimal(text).filter(|kinds| (1..=3).contains(kinds))
            })? {
                let unused = |text: &[u8]| {
                    ValueKind::from_number(decimal(text)?)
                        .filter(|&kind| by_kind[kind as usize].is_empty())
                };
                let kind = self.field("a value kind (0, 1 or 2, each once)", unused)?;
                for _ in 0..self.field("a number of value sites", decimal)? {
                    let values = self.field("a site's number of values", decimal)?;
                    by_kind[kind as usize].push(
                        (0..values)
                            .map(|_| self.value(kind))
                            .collect::<Result<_, _>>()?,
                    );
                }
            }
        }
        Ok(SiteSpan::append(&mut self.profile.sites, by_kind))
    }

    fn value(&mut self, kind: ValueKind) -> Result<ValueCount, ReadError> {
        const WANTED: &str = "value:count";
        let line = self.lines.expect(WANTED)?;
        let mut parse = || {
            let colon = memchr::memrchr(b':', line.text)?;
            let value = match (kind, line.text[..colon].trim_ascii()) {
                (_, []) => return None,
                (ValueKind::MemoryOperationSize, size) => decimal(size)?,
                (_, EXTERNAL_SYMBOL) => 0,
                (_, name) => {
                    let names = if kind == ValueKind::VTable {
                        &mut self.profile.vtable_names
                    } else {
                        &mut self.profile.mentioned_names
                    };
                    names.push(name.to_vec());
                    NameHash::of(name).0
                }
            };
            Some(ValueCount {
                value,
                count: decimal(&line.text[colon + 1..])?,
            })
        };
        parse().ok_or_else(|| line.unexpected(WANTED))
    }
}
