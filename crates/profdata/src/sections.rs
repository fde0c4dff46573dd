//! The encodings that raw and indexed profiles share: name lists, binary ids and value blocks.

use std::io::{BufRead, BufReader, Read, Write};

use flate2::Compression;
use flate2::bufread::ZlibDecoder;
use flate2::write::ZlibEncoder;

use crate::bytes::{Cursor, Put, WORD};
use crate::limits::MemoryBudget;
use crate::profile::{Site, Span};
use crate::{Function, ReadError, ValueCount, ValueKind};

pub(crate) const NAME_SEPARATOR: u8 = 1;
const INFLATE_STEP: u64 = 128 << 10;

// What errors call the sections.
pub(crate) const RECORDS: &str = "function records";
pub(crate) const NAMES: &str = "names";
pub(crate) const VALUE_BLOCKS: &str = "value blocks";
pub(crate) const BINARY_IDS: &str = "binary ids";
pub(crate) const VTABLE_NAMES: &str = "vtable names";

/// Decodes a name list into one run of names, each followed by a separator.
///
/// The list is a series of chunks: ULEB128 plain length, ULEB128 zlib length (0 if stored), bytes.
pub(crate) fn decode_names(
    mut list: &[u8],
    section: &'static str,
    budget: &mut MemoryBudget,
) -> Result<Vec<u8>, ReadError> {
    let malformed = |cause: String| ReadError::malformed(section, cause);
    // Mangled names seldom compress better than this, and growing the buffer would copy it.
    let mut names = Vec::with_capacity(list.len().saturating_mul(16).min(1 << 28));
    // Linkers may put zeros between chunks.
    while let Some(start) = list.iter().position(|&byte| byte != 0) {
        list = &list[start..];
        let mut length = || {
            leb128::read::unsigned(&mut list)
                .map_err(|_| malformed("a chunk's length is unreadable".into()))
        };
        let (plain, compressed) = (length()?, length()?);
        let stored = if compressed == 0 { plain } else { compressed };
        let found = list.len();
        let chunk = usize::try_from(stored)
            .ok()
            .and_then(|stored| list.split_off(..stored));
        let chunk = chunk.ok_or_else(|| {
            malformed(format!("wanted {stored} bytes for a chunk, found {found}"))
        })?;
        budget.spend(plain)?;
        if compressed == 0 {
            names.extend_from_slice(chunk);
        } else {
            // `read_to_end` would zero, and so fault in, room that the names never fill.
            let mut decoder = BufReader::with_capacity(
                plain.min(INFLATE_STEP) as usize + 1,
                ZlibDecoder::new(chunk).take(plain + 1),
            );
            let mut found = 0;
            while let piece @ [_, ..] = decoder
                .fill_buf()
                .map_err(|error| malformed(format!("zlib: {error}")))?
            {
                names.extend_from_slice(piece);
                let size = piece.len();
                decoder.consume(size);
                found += size;
            }
            if found as u64 != plain {
                return Err(malformed(format!(
                    "wanted {plain} bytes from zlib, found {found}"
                )));
            }
        }
        names.push(NAME_SEPARATOR);
    }
    Ok(names)
}

/// Where each name lies in what [`decode_names`] returned.
pub(crate) fn name_spans(names: &[u8]) -> impl Iterator<Item = Span> {
    let mut start = 0;
    memchr::memchr_iter(NAME_SEPARATOR, names)
        .map(move |end| Span::between(std::mem::replace(&mut start, end + 1), end))
        .filter(|name| name.len > 0)
}

pub(crate) fn read_vtable_names(
    list: &[u8],
    budget: &mut MemoryBudget,
) -> Result<Vec<Vec<u8>>, ReadError> {
    let names = decode_names(list, VTABLE_NAMES, budget)?;
    budget.spend((name_spans(&names).count() * size_of::<Vec<u8>>()) as u64)?;
    Ok(name_spans(&names)
        .map(|name| names[name.range()].to_vec())
        .collect())
}

/// Compresses names into one zlib chunk, or into nothing if there are none.
pub(crate) fn encode_names(names: &[Vec<u8>]) -> Vec<u8> {
    let compress = || -> std::io::Result<Vec<u8>> {
        let plain = names.join(&NAME_SEPARATOR);
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(&plain)?;
        let compressed = encoder.finish()?;
        let mut chunk = Vec::new();
        leb128::write::unsigned(&mut chunk, plain.len() as u64)?;
        leb128::write::unsigned(&mut chunk, compressed.len() as u64)?;
        chunk.extend(compressed);
        Ok(chunk)
    };
    if names.is_empty() {
        Vec::new()
    } else {
        compress().expect("writing to memory cannot fail")
    }
}

/// Reads `size` bytes of ids, each a length word and bytes padded to a word.
pub(crate) fn read_binary_ids(cursor: &mut Cursor, size: u64) -> Result<Vec<Vec<u8>>, ReadError> {
    let mut section = cursor.subcursor(size, BINARY_IDS)?;
    let mut ids = Vec::new();
    while !section.rest().is_empty() {
        let length = section.word(BINARY_IDS)?;
        if length == 0 {
            return Err(ReadError::malformed(BINARY_IDS, "an id is empty"));
        }
        ids.push(section.padded(length, BINARY_IDS)?.to_vec());
    }
    Ok(ids)
}

/// Writes a size word and the ids.
pub(crate) fn write_binary_ids(out: &mut Vec<u8>, ids: &[Vec<u8>]) {
    let size: usize = ids
        .iter()
        .map(|id| WORD + id.len().next_multiple_of(WORD))
        .sum();
    out.put_word(size as u64);
    for id in ids {
        out.put_word(id.len() as u64);
        out.extend_from_slice(id);
        out.pad_from(out.len() - id.len());
    }
}

/// Reads one function's value block onto the end of `sites`. Returns its site counts by kind.
///
/// A block is its size (u32) and kind count (u32), then for each kind: the kind (u32), its site
/// count (u32), a byte per site with the number of its values, padding, and (value, count) words.
pub(crate) fn read_value_block(
    cursor: &mut Cursor,
    sites: &mut Vec<Site>,
) -> Result<[u32; 3], ReadError> {
    let offset = cursor.position();
    let malformed = |cause: &str| {
        ReadError::malformed(
            VALUE_BLOCKS,
            format!("the block at offset {offset} {cause}"),
        )
    };
    let (size, kinds) = (cursor.u32(VALUE_BLOCKS)?, cursor.u32(VALUE_BLOCKS)?);
    let body = u64::from(size)
        .checked_sub(WORD as u64)
        .ok_or_else(|| malformed("is smaller than its header"))?;
    let mut block = cursor.subcursor(body, VALUE_BLOCKS)?;
    let mut counts = [0; 3];
    let mut least_kind = 0;
    for _ in 0..kinds {
        let (kind, site_count) = (block.u32(VALUE_BLOCKS)?, block.u32(VALUE_BLOCKS)?);
        if kind < least_kind || ValueKind::from_number(kind.into()).is_none() {
            return Err(malformed(&format!(
                "has an unknown or misplaced value kind, {kind}"
            )));
        }
        least_kind = kind + 1;
        counts[kind as usize] = site_count;
        for &values in block.padded(site_count.into(), VALUE_BLOCKS)? {
            let pairs = block
                .array(values.into(), 2 * WORD, VALUE_BLOCKS)?
                .chunks_exact(2 * WORD);
            let order = block.order;
            sites.push(
                pairs
                    .map(|pair| ValueCount {
                        value: order.u64(pair, 0),
                        count: order.u64(pair, WORD),
                    })
                    .collect(),
            );
        }
    }
    if !block.rest().is_empty() {
        return Err(malformed("is larger than its values"));
    }
    Ok(counts)
}

/// Writes the value block of a merged function, whose sites have at most 255 values.
pub(crate) fn write_value_block(out: &mut Vec<u8>, function: Function) {
    let start = out.len();
    out.put_word(0);
    let mut kinds = 0;
    for (kind, sites) in function.value_kinds() {
        kinds += 1;
        out.put_u32(kind as u32);
        out.put_u32(sites.len() as u32);
        out.extend(sites.iter().map(|site| site.len() as u8));
        out.pad_from(start);
        for seen in sites.iter().flatten() {
            out.put_word(seen.value);
            out.put_word(seen.count);
        }
    }
    out.patch_word(start, kinds << 32 | (out.len() - start) as u64);
}

/// The number of bytes that [`write_value_block`] writes.
pub(crate) fn value_block_size(function: Function) -> usize {
    let kind_size = |(_, sites): (_, &[Site])| {
        let values: usize = sites.iter().map(Vec::len).sum();
        WORD + sites.len().next_multiple_of(WORD) + 2 * WORD * values
    };
    WORD + function.value_kinds().map(kind_size).sum::<usize>()
}
