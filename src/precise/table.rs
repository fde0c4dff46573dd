//! Writes a function's table, which [`instrlower_format::precise`] defines.

use instrlower_format::precise::{IS_COUNTED, RETURNS, RecordName, VERSION};

use super::pieces::Piece;
use crate::llvm::{Location, SourceFile};
use crate::lower::name_hash;
use crate::lower::scan::CountedFunction;

/// LLVM keeps the highest bits of a function's hash for flags.
const HASH_MASK: u64 = u64::MAX >> 4;

/// Returns its layout.
pub fn append(
    tables: &mut Vec<u8>,
    name: RecordName,
    counted: &CountedFunction,
    pieces: &[Piece],
) -> u64 {
    let path = counted
        .owner
        .source_file()
        .map_or(Vec::new(), SourceFile::path);
    let file_name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    let mut body = Numbers::default();
    body.list(file_name.iter().map(|&byte| [byte.into()]));
    body.push(counted.counters.into());
    body.push(pieces.len() as u64);
    for piece in pieces {
        let flag = |holds: bool, flag: u64| if holds { flag } else { 0 };
        body.push(flag(piece.counter_before.is_some(), IS_COUNTED) | flag(piece.returns, RETURNS));
        body.list(piece.successors.iter().map(|&index| [index as u64]));
        body.list(piece.increments.iter().map(|&index| [index.into()]));
        let locations = telling_locations(&piece.locations).into_iter();
        body.list(locations.map(|it| [it.line.into(), it.column.into()]));
    }
    let layout = name_hash(&body.0) & HASH_MASK;
    let mut size = Numbers::default();
    size.push(body.0.len() as u64);
    tables.push(VERSION);
    tables.extend(
        [name.name_hash, name.hash, layout]
            .map(u64::to_le_bytes)
            .as_flattened(),
    );
    tables.extend(size.0.into_iter().chain(body.0));
    layout
}

/// Each once, and the last one last.
fn telling_locations(all: &[Location]) -> Vec<Location> {
    let mut locations = Vec::from_iter(all.iter().copied().filter(|it| Some(it) != all.last()));
    locations.sort_unstable();
    locations.dedup();
    locations.extend(all.last());
    locations
}

#[derive(Default)]
struct Numbers(Vec<u8>);

impl Numbers {
    fn push(&mut self, number: u64) {
        leb128::write::unsigned(&mut self.0, number).expect("a vector takes any bytes");
    }

    fn list<const N: usize>(&mut self, items: impl ExactSizeIterator<Item = [u64; N]>) {
        self.push(items.len() as u64);
        items.flatten().for_each(|number| self.push(number));
    }
}
