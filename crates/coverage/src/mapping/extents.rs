//! Bounds the number of lines in a report, which a few damaged bytes could otherwise make billions.

use super::SourceId;
use crate::decode::Body;
use crate::error::{BinaryError, Result};

const FREE_LINES: u64 = 1 << 22;
const LINES_PER_BYTE: u64 = 64;
const TOO_MANY: &str = "its regions span over 4 million lines plus 64 for each of its bytes";

/// For each source, the first and last line that any region touches.
#[derive(Clone, Debug, Default)]
pub(super) struct Extents(Vec<Option<(u32, u32)>>);

impl Extents {
    /// These extents with a binary's new functions, unless that adds more lines than is credible.
    pub fn widened<'a>(
        &self,
        functions: impl Iterator<Item = (&'a [SourceId], &'a Body)>,
        mapping_size: u64,
    ) -> Result<Self> {
        let mut wider = self.clone();
        for (sources, body) in functions {
            for (source, file) in sources.iter().zip(&body.files) {
                let index = source.0 as usize;
                if index >= wider.0.len() {
                    wider.0.resize(index + 1, None);
                }
                for region in &body.regions[file.regions()] {
                    let (start, end) = (region.start.line, region.end.line);
                    let (first, last) = wider.0[index].get_or_insert((start, end));
                    (*first, *last) = (start.min(*first), end.max(*last));
                }
            }
        }
        if wider.lines() - self.lines() > FREE_LINES + LINES_PER_BYTE * mapping_size {
            return Err(BinaryError::damaged(TOO_MANY));
        }
        Ok(wider)
    }

    fn lines(&self) -> u64 {
        let extents = self.0.iter().flatten();
        extents.map(|(first, last)| u64::from(last - first)).sum()
    }
}
