//! Keeps what forked children repeat out of the counts of option `precise`.
//!
//! A function's own counters repeat it as ever, for LLVM's tools. Its second record repeats nothing, and says
//! how much that was. [`instrlower_format::precise`] defines the record.

use std::ops::Range;

use foldhash::HashSet;
use instrlower_format::precise::RecordName;

use crate::profile::FunctionTable;
use crate::{FunctionHash, NameHash};

/// Ranges of counters, in order. Those of a function have the index at which its second record notes them,
/// and those of a second record have none.
pub(super) struct Repeats(Vec<(Range<usize>, Option<usize>)>);

impl Repeats {
    pub fn new(table: &FunctionTable) -> Self {
        let (mut ranges, mut noted) = (Vec::new(), HashSet::default());
        for second in &table.records {
            let Some(RecordName { name_hash, hash }) = RecordName::parse(table.name(second)) else {
                continue;
            };
            ranges.push((second.counters.range(), None));
            // A function that was compiled in several ways has several, of which one will do.
            if noted.insert((name_hash, hash)) {
                let functions = table.lookup(NameHash(name_hash), FunctionHash(hash));
                for own in functions
                    .take_while(|it| it.hash.0 == hash)
                    .map(|it| it.counters)
                {
                    if own.len < second.counters.len {
                        ranges.push((
                            own.range(),
                            Some(second.counters.range().end - own.len as usize),
                        ));
                    }
                }
            }
        }
        ranges.sort_by_key(|(range, _)| range.start);
        Self(ranges)
    }

    /// The counters that get a child's inheritance in the one with this index.
    pub fn targets(&self, index: usize) -> impl Iterator<Item = usize> {
        let next = self.0.partition_point(|(range, _)| range.start <= index);
        let targets = match self.0[..next]
            .last()
            .filter(|(range, _)| range.contains(&index))
        {
            None => [Some(index), None],
            Some((_, None)) => [None, None],
            Some((range, Some(note))) => [Some(index), Some(note + index - range.start)],
        };
        targets.into_iter().flatten()
    }
}
