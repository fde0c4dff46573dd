//! Reads the counters section into a profile's array of counts.
//!
//! A function's counters may begin at any byte: on Windows, LLVM 14 to 17 put the first 7 bytes in.
//! The section is therefore read in lanes, one for each alignment, which follow one another in the
//! array. The first record's alignment is lane 0, and real files need no other.

use instrlower_format::version_word;

use super::header::Header;
use crate::bytes::WORD;
use crate::profile::FunctionTable;
use crate::{NameHash, ProfileKind, ReadError};

pub(super) const COUNTERS: &str = "counters";

/// LLVM's `MaxCounterValue`. No run counts this far, so a larger raw counter is corrupt.
pub(crate) const MAX_RAW_COUNT: u64 = 1 << 56;

/// Maps byte offsets in the section to indexes in the array, and back.
#[derive(Clone, Copy)]
pub(super) struct Lanes {
    counter_size: u64,
    /// The number of counters in each lane.
    length: u64,
    /// The offset of lane 0's first counter.
    skew: u64,
}

impl Lanes {
    pub fn new(header: &Header, records: &[u8]) -> Self {
        let counter_size = header.counter_size() as u64;
        let first = header.counters_offset(records, 0).unwrap_or(0);
        Self {
            counter_size,
            length: header.fields.counter_count,
            skew: first % counter_size,
        }
    }

    /// `offset` must lie in the section. A file is under 4 GiB, so the index fits.
    #[inline(always)]
    pub fn index(self, offset: u64) -> u32 {
        let lane = offset.wrapping_sub(self.skew) & (self.counter_size - 1);
        (lane * self.length + (offset >> self.counter_size.trailing_zeros())) as u32
    }

    /// Whether each of the table's counters has the same index in the array as in the section.
    pub fn follow_section(self, table: &FunctionTable) -> bool {
        table.records.is_empty() || (self.skew == 0 && table.counters_end() as u64 <= self.length)
    }

    pub fn offset(self, index: u32) -> usize {
        let (lane, position) = (
            u64::from(index) / self.length,
            u64::from(index) % self.length,
        );
        (position * self.counter_size + (self.skew + lane) % self.counter_size) as usize
    }
}

/// The counts that `table` refers to.
pub(super) fn read(
    header: &Header,
    lanes: Lanes,
    table: &FunctionTable,
    section: &[u8],
) -> Result<Vec<u64>, ReadError> {
    if header.counter_size() == 1 {
        // A block that runs clears its byte.
        return Ok(section.iter().map(|&byte| u64::from(byte == 0)).collect());
    }
    let lane_length = section.len() / WORD;
    let lanes_in_use = match lane_length {
        0 => 0,
        // Lane 0 is read even if no function refers to it.
        _ => table.counters_end().div_ceil(lane_length).max(1),
    };
    let mut counts = Vec::new();
    let mut all_bits = 0;
    for lane in 0..lanes_in_use {
        let start = lane * lane_length;
        let bytes = &section[lanes.offset(start as u32)..];
        all_bits |= header.order.append_words(bytes, &mut counts);
        // A lane that is not aligned with the section lacks its last counter.
        counts.resize(start + lane_length, 0);
    }
    if lanes_in_use > 1 {
        check_overlaps(lanes, table)?;
    }
    // Timestamps and padding may be of any size, so this only tells when to look closer.
    if all_bits > MAX_RAW_COUNT {
        check_limit(table, &counts)?;
    }
    Ok(counts)
}

pub(crate) fn check_limit(table: &FunctionTable, counts: &[u64]) -> Result<(), ReadError> {
    for record in &table.records {
        let counts = &counts[record.counters.range()];
        if let Some(index) = counts.iter().position(|&count| count > MAX_RAW_COUNT) {
            let (name, count) = (String::from_utf8_lossy(table.name(record)), counts[index]);
            let cause = format!(
                "counter {index} of {name} is {count}, and a raw count above 2^56 means corrupt data"
            );
            return Err(ReadError::malformed(COUNTERS, cause));
        }
    }
    Ok(())
}

/// Functions may share counters, but not parts of one: that is a damaged pointer.
#[cold]
fn check_overlaps(lanes: Lanes, table: &FunctionTable) -> Result<(), ReadError> {
    let mut records: Vec<_> = table.records.iter().collect();
    records.sort_by_key(|record| lanes.offset(record.counters.start));
    let mut end = 0;
    for record in records {
        let start = lanes.offset(record.counters.start);
        if start < end && start % WORD != end % WORD {
            let name = String::from_utf8_lossy(table.name(record));
            let cause =
                format!("those of {name} begin in the middle of another function's counter");
            return Err(ReadError::malformed(COUNTERS, cause));
        }
        end = end.max(start + record.counters.len as usize * WORD);
    }
    Ok(())
}

/// When each function that ran first did so. In a temporal profile, the word before a function's
/// counters is its timestamp.
pub(super) fn timestamps<'a>(
    header: &'a Header,
    lanes: Lanes,
    table: &'a FunctionTable,
    section: &'a [u8],
) -> impl Iterator<Item = (u64, NameHash)> + 'a {
    let all = table.records.iter().map(move |record| {
        let offset = lanes.offset(record.counters.start) - WORD;
        (header.order.u64(section, offset), record.name_hash)
    });
    all.filter(|&(timestamp, _)| is_set_timestamp(timestamp))
}

/// That of a function that never ran is 0, or all ones among one-byte counters.
pub(crate) fn is_set_timestamp(timestamp: u64) -> bool {
    timestamp != 0 && timestamp != u64::MAX
}

/// How many of each function's first counters its timestamp takes the place of.
pub(crate) fn timestamp_counters(kind: ProfileKind) -> u32 {
    match kind.contains(ProfileKind::TEMPORAL_PROFILE) {
        true => (WORD / version_word::counter_size(kind.bits())) as u32,
        false => 0,
    }
}
