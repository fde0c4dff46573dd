//! Reads YAML's mappings, sequences and scalars as the parser meets them, without building a tree.

use std::borrow::Cow;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};

use crate::ReadError;

type Result<T> = std::result::Result<T, ReadError>;

pub(super) struct Events<'a> {
    parser: Parser<'a, StrInput<'a>>,
    peeked: Option<Event<'a>>,
    /// That of the latest event.
    line: usize,
}

impl<'a> Events<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            parser: Parser::new_from_str(text),
            peeked: None,
            line: 1,
        }
    }

    /// An error at the latest event.
    pub fn error(&self, cause: impl Into<String>) -> ReadError {
        let (line, cause) = (self.line, cause.into());
        ReadError::Text { line, cause }
    }

    /// Moves to the next document that is not empty. False if there is none.
    pub fn next_document(&mut self) -> Result<bool> {
        loop {
            match self.next()? {
                Event::StreamEnd => return Ok(false),
                Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {}
                event if is_null(&event) => {}
                event => {
                    self.peeked = Some(event);
                    return Ok(true);
                }
            }
        }
    }

    pub fn is_at_sequence(&mut self) -> Result<bool> {
        let event = self.next()?;
        Ok(matches!(
            self.peeked.insert(event),
            Event::SequenceStart(..)
        ))
    }

    /// Has `read_value` read the value of each key. The first `required` of `keys` must be there,
    /// and no others may be. As in LLVM, a missing value counts as an empty mapping.
    pub fn mapping(
        &mut self,
        keys: &[&'static str],
        required: usize,
        mut read_value: impl FnMut(&mut Self, &'static str) -> Result<()>,
    ) -> Result<()> {
        let wanted = || format!("a mapping with the keys {}", keys.join(", "));
        let (start, line) = (self.next()?, self.line);
        let mut seen = 0u64;
        if matches!(start, Event::MappingStart(..)) {
            loop {
                let event = self.next()?;
                let index = match &event {
                    Event::MappingEnd => break,
                    Event::Scalar(text, ..) => keys.iter().position(|key| key == text),
                    _ => None,
                };
                let Some(index) = index else {
                    return Err(self.unexpected(&format!("one of {}", keys.join(", ")), &event));
                };
                if seen & 1 << index != 0 {
                    return Err(self.error(format!("the key {} is repeated", keys[index])));
                }
                seen |= 1 << index;
                read_value(self, keys[index])?;
            }
        } else if !is_null(&start) {
            return Err(self.unexpected(&wanted(), &start));
        }
        match keys[..required].get(seen.trailing_ones() as usize) {
            Some(key) => Err(ReadError::Text {
                line,
                cause: format!("the key {key} is missing"),
            }),
            None => Ok(()),
        }
    }

    /// Has `read_item` read each item. A missing value counts as an empty sequence.
    pub fn sequence<T>(
        &mut self,
        mut read_item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        match self.next()? {
            Event::SequenceStart(..) => {}
            event if is_null(&event) => return Ok(items),
            event => return Err(self.unexpected("a sequence", &event)),
        }
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(items),
                event => self.peeked = Some(event),
            }
            items.push(read_item(self)?);
        }
    }

    pub fn scalar<T>(&mut self, wanted: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let event = self.next()?;
        let value = match &event {
            Event::Scalar(text, ..) => parse(text),
            _ => None,
        };
        value.ok_or_else(|| self.unexpected(wanted, &event))
    }

    fn next(&mut self) -> Result<Event<'a>> {
        if let Some(event) = self.peeked.take() {
            return Ok(event);
        }
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                self.line = span.start.line();
                Ok(event)
            }
            Some(Err(error)) => Err(ReadError::Text {
                line: error.marker().line(),
                cause: format!("truncated or invalid YAML: {}", error.info()),
            }),
            None => Ok(Event::StreamEnd),
        }
    }

    fn unexpected(&self, wanted: &str, event: &Event) -> ReadError {
        let found: Cow<str> = match event {
            Event::Scalar(text, ..) => {
                format!("{:?}", &text[..text.floor_char_boundary(80)]).into()
            }
            Event::SequenceStart(..) => "a sequence".into(),
            Event::MappingStart(..) => "a mapping".into(),
            Event::Alias(_) => "an alias, and those are not supported".into(),
            _ => "nothing".into(),
        };
        self.error(format!("wanted {wanted}, found {found}"))
    }
}

fn is_null(event: &Event) -> bool {
    matches!(event, Event::Scalar(text, ScalarStyle::Plain, ..) if super::scalar::is_null(text))
}
