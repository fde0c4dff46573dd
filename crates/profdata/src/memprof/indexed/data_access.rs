//! The data access profile in version 4 of the section.
//!
//! It is the numbers of strings and of cold names, a name list with both, the counted hashes of cold
//! literals, and the counted samples. A sample is a string's index or a literal's hash, a byte that
//! is 1 for a literal, the access count, and counted pairs of a string's index and a 32-bit line.

use foldhash::HashMap;

use crate::ReadError;
use crate::bytes::{Cursor, Put, WORD};
use crate::limits::MemoryBudget;
use crate::memprof::data_access::{DataAccessProfile, SampledSymbol, SourceLocation, Symbol};
use crate::sections::{NAME_SEPARATOR, decode_names, encode_names};

const DATA_ACCESS: &str = "data access profile";

pub(super) fn read(
    cursor: &mut Cursor,
    budget: &mut MemoryBudget,
) -> Result<DataAccessProfile, ReadError> {
    let mut profile = DataAccessProfile::default();
    let (string_count, cold_count) = (cursor.word(DATA_ACCESS)?, cursor.word(DATA_ACCESS)?);
    let mut strings = read_strings(cursor, string_count.saturating_add(cold_count), budget)?;
    profile
        .cold_names
        .extend(strings.split_off(string_count as usize));
    let literal_count = cursor.word(DATA_ACCESS)?;
    let literals = cursor.array(literal_count, WORD, DATA_ACCESS)?;
    profile.cold_literals.extend(cursor.order.words(literals));

    let mut string = |index: u64| {
        let string = usize::try_from(index).ok().and_then(|it| strings.get(it));
        let string = string.ok_or_else(|| {
            ReadError::malformed(DATA_ACCESS, format!("there is no string {index}"))
        })?;
        budget.spend(string.len() as u64)?;
        Ok::<_, ReadError>(string.clone())
    };
    for _ in 0..cursor.word(DATA_ACCESS)? {
        let symbol = match (cursor.word(DATA_ACCESS)?, cursor.take(1, DATA_ACCESS)?) {
            (index, [0]) => Symbol::Named(string(index)?),
            (hash, _) => Symbol::Literal(hash),
        };
        let access_count = cursor.word(DATA_ACCESS)?;
        let mut locations = Vec::new();
        for _ in 0..cursor.word(DATA_ACCESS)? {
            locations.push(SourceLocation {
                file: string(cursor.word(DATA_ACCESS)?)?,
                line: cursor.u32(DATA_ACCESS)?,
            });
        }
        profile.add_samples(SampledSymbol {
            symbol,
            access_count,
            locations,
        });
    }
    Ok(profile)
}

/// Unlike other name lists, this one may hold an empty string: an unknown file's name.
fn read_strings(
    cursor: &mut Cursor,
    count: u64,
    budget: &mut MemoryBudget,
) -> Result<Vec<Vec<u8>>, ReadError> {
    let size = cursor.word(DATA_ACCESS)?;
    let joined = match cursor.padded(size, DATA_ACCESS)? {
        // A chunk of no bytes, which `decode_names` would take for padding.
        [0, ..] if count == 1 => vec![NAME_SEPARATOR],
        list => decode_names(list, DATA_ACCESS, budget)?,
    };
    let strings = joined.split_inclusive(|&byte| byte == NAME_SEPARATOR);
    let found = strings.clone().count() as u64;
    if found != count {
        let cause = format!("wanted {count} strings, found {found}");
        return Err(ReadError::malformed(DATA_ACCESS, cause));
    }
    budget.spend(count * size_of::<Vec<u8>>() as u64)?;
    Ok(strings.map(|it| it[..it.len() - 1].to_vec()).collect())
}

pub(super) fn write(out: &mut Vec<u8>, profile: &DataAccessProfile) {
    let mut strings = Strings::default();
    let mut samples = Vec::new();
    for sampled in profile.sampled() {
        let (id, is_literal) = match &sampled.symbol {
            Symbol::Named(name) => (strings.index_of(name), false),
            Symbol::Literal(hash) => (*hash, true),
        };
        samples.put_word(id);
        samples.push(is_literal.into());
        samples.put_word(sampled.access_count);
        samples.put_word(sampled.locations.len() as u64);
        for location in &sampled.locations {
            samples.put_word(strings.index_of(&location.file));
            samples.put_u32(location.line);
        }
    }

    out.put_word(strings.list.len() as u64);
    out.put_word(profile.cold_names.len() as u64);
    strings.list.extend(profile.cold_names.iter().cloned());
    let compressed = encode_names(&strings.list);
    out.put_word(compressed.len() as u64);
    let start = out.len();
    out.extend(compressed);
    out.pad_from(start);
    out.put_word(profile.cold_literals.len() as u64);
    for &hash in &profile.cold_literals {
        out.put_word(hash);
    }
    out.put_word(profile.sampled().len() as u64);
    out.extend(samples);
}

/// Numbers strings in the order of their first use.
#[derive(Default)]
struct Strings<'a> {
    list: Vec<Vec<u8>>,
    indexes: HashMap<&'a [u8], u64>,
}

impl<'a> Strings<'a> {
    fn index_of(&mut self, string: &'a [u8]) -> u64 {
        *self.indexes.entry(string).or_insert_with(|| {
            self.list.push(string.to_vec());
            self.list.len() as u64 - 1
        })
    }
}
