//! The tables of the plugin's option `precise`, which [`instrlower_format::precise`] defines.

use std::ops::Range;

use instrlower_format::precise::{IS_COUNTED, RETURNS, RecordName, VERSION};
use object::Endianness;

use super::cursor::{ByteOrder, Cursor};
use crate::Position;
use crate::error::{BinaryError, Result};

const DAMAGED: &str = "a table of option `precise` is malformed";

/// A table that has not been decoded.
pub(crate) struct RawTable<'a> {
    pub name: RecordName,
    pub layout: u64,
    body: &'a [u8],
}

/// One function as a graph of pieces: code that runs from its start to its end or to a call.
#[derive(Debug)]
pub(crate) struct Table {
    pub file_name: Box<[u8]>,
    /// How many counters the function has of its own.
    pub counters: usize,
    /// How many of the pieces have one.
    pub counted: usize,
    /// Never empty.
    pub pieces: Box<[Piece]>,
    /// The successors and increments of all pieces.
    indexes: Box<[u32]>,
    locations: Box<[Position]>,
}

#[derive(Debug)]
pub(crate) struct Piece {
    /// If not, every piece that leads to it comes earlier and leads nowhere else.
    pub is_counted: bool,
    pub returns: bool,
    successors: Range<u32>,
    increments: Range<u32>,
    locations: Range<u32>,
}

impl Table {
    pub fn successors(&self, piece: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.indexes_in(&self.pieces[piece].successors)
    }

    /// The function's own counters that a piece increments.
    pub fn increments(&self, piece: usize) -> impl Iterator<Item = usize> {
        self.indexes_in(&self.pieces[piece].increments)
    }

    /// The last is that of the instruction which ends the piece.
    pub fn locations(&self, piece: usize) -> &[Position] {
        let Range { start, end } = self.pieces[piece].locations;
        &self.locations[start as usize..end as usize]
    }

    fn indexes_in(&self, range: &Range<u32>) -> impl ExactSizeIterator<Item = usize> + Clone {
        let indexes = &self.indexes[range.start as usize..range.end as usize];
        indexes.iter().map(|&index| index as usize)
    }
}

pub(crate) fn tables(section: &[u8]) -> Result<Vec<RawTable<'_>>> {
    let (mut cursor, mut tables) = (Cursor::new(section, DAMAGED), Vec::new());
    while let Some(&version) = cursor.rest.split_off_first() {
        match version {
            0 => continue,
            VERSION => {}
            _ => {
                return Err(BinaryError::damaged(
                    "a table of option `precise` has an unknown version",
                ));
            }
        }
        let mut word = || cursor.u64(ByteOrder(Endianness::Little));
        let (name_hash, hash, layout) = (word()?, word()?, word()?);
        let size = cursor.number()?;
        tables.push(RawTable {
            name: RecordName { name_hash, hash },
            layout,
            body: cursor.take(size)?,
        });
    }
    Ok(tables)
}

impl RawTable<'_> {
    pub fn decode(&self) -> Result<Table> {
        let mut cursor = Cursor::new(self.body, DAMAGED);
        let (mut file_name, mut indexes, mut locations) = (Vec::new(), Vec::new(), Vec::new());
        read_list(&mut cursor, &mut file_name, |it| Ok(it.number()? as u8))?;
        let counters = cursor.number()? as usize;
        let mut pieces = Vec::new();
        read_list(&mut cursor, &mut pieces, |cursor| {
            let flags = u64::from(cursor.number()?);
            Ok(Piece {
                is_counted: flags & IS_COUNTED != 0,
                returns: flags & RETURNS != 0,
                successors: read_list(cursor, &mut indexes, Cursor::number)?,
                increments: read_list(cursor, &mut indexes, Cursor::number)?,
                locations: read_list(cursor, &mut locations, |it| {
                    let (line, column) = (it.number()?, it.number()?);
                    Ok(Position { line, column })
                })?,
            })
        })?;
        let table = Table {
            file_name: file_name.into(),
            counters,
            counted: pieces.iter().filter(|piece| piece.is_counted).count(),
            pieces: pieces.into(),
            indexes: indexes.into(),
            locations: locations.into(),
        };
        let is_sound = |piece: usize| {
            let is_only = table.successors(piece).len() == 1;
            let may_follow = |next: usize| {
                (table.pieces.get(next)).is_some_and(|it| it.is_counted || is_only && next > piece)
            };
            table.successors(piece).all(may_follow)
                && table.increments(piece).all(|it| it < counters)
        };
        match !table.pieces.is_empty() && (0..table.pieces.len()).all(is_sound) {
            true => Ok(table),
            false => Err(BinaryError::damaged(DAMAGED)),
        }
    }
}

/// Appends a list's items, and says where they are.
fn read_list<'a, T>(
    cursor: &mut Cursor<'a>,
    items: &mut Vec<T>,
    mut read: impl FnMut(&mut Cursor<'a>) -> Result<T>,
) -> Result<Range<u32>> {
    let start = items.len() as u32;
    for _ in 0..cursor.count()? {
        items.push(read(cursor)?);
    }
    Ok(start..items.len() as u32)
}
