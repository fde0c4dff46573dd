//! A function's regions, and the expressions that give their counts.
//!
//! The encoding is all ULEB128: a list of expressions, each a pair of operands, and then a list of
//! regions for each of the function's virtual files.

use std::ops::Range;

use super::cursor::Cursor;
use super::records::CUT_SHORT;
use crate::Position;
use crate::error::{BinaryError, Result};

/// What a mapping says of a function, but for its name and which files it is in. So the
/// instantiations of a template mostly have one body.
#[derive(Debug)]
pub(crate) struct Body {
    /// The first is the one that the function is defined in.
    pub files: Box<[VirtualFile]>,
    pub regions: Box<[Region]>,
    pub branches: Box<[BranchRegion]>,
    /// Each refers only to those before it.
    pub expressions: Box<[Expression]>,
    /// One more than the highest counter that it refers to, or 0 if it refers to none.
    pub counters: u32,
}

/// The function's own file, or one use of a macro or `#include` in it. LLVM calls its index a file ID.
#[derive(Clone, Debug)]
pub(crate) struct VirtualFile {
    regions: Range<u32>,
    branches: Range<u32>,
}

impl VirtualFile {
    pub fn regions(&self) -> Range<usize> {
        self.regions.start as usize..self.regions.end as usize
    }

    pub fn branches(&self) -> Range<usize> {
        self.branches.start as usize..self.branches.end as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    pub start: Position,
    pub end: Position,
    pub count: Term,
    pub kind: RegionKind,
    /// For an expansion, the virtual file that it stands for. These links form a forest.
    pub expands: u32,
}

/// Of regions with one extent, the kind that is first here gives the count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum RegionKind {
    Code,
    /// The use of a macro, or an `#include`.
    Expansion,
    /// Comments, blank lines, and what the preprocessor left out.
    Skipped,
    /// The space between statements.
    Gap,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BranchRegion {
    pub start: Position,
    /// For true and for false. [`Term::Zero`] means that the compiler ruled the outcome out.
    pub counts: [Term; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    Zero,
    Counter(u32),
    Expression(u32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Expression {
    pub operator: Operator,
    pub operands: [Term; 2],
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operator {
    Subtract,
    Add,
}

/// An encoded term is an index above a tag of two bits.
mod tag {
    pub const BITS: u32 = 2;
    pub const MASK: u32 = 3;
    pub const ZERO: u32 = 0;
    pub const COUNTER: u32 = 1;
    pub const SUBTRACT: u32 = 2;
}

/// A region begins with its term. If that has the tag of zero, its other bits give the region's kind.
mod header {
    pub const IS_EXPANSION: u32 = 4;
    pub const SHIFT: u32 = 3;
    pub const CODE: u32 = 0;
    pub const SKIPPED: u32 = 2;
    pub const BRANCH: u32 = 4;
    pub const MCDC_DECISION: u32 = 5;
    pub const MCDC_BRANCH: u32 = 6;
}

/// Set in a region's last column.
const IS_GAP: u32 = 1 << 31;

impl Body {
    pub fn decode(encoded: &[u8], file_count: usize) -> Result<Self> {
        let mut cursor = Cursor::new(encoded, CUT_SHORT);
        let mut decoder = Decoder {
            terms: Terms::read(&mut cursor)?,
            // A region takes five bytes or more.
            regions: Vec::with_capacity(cursor.rest.len() / 5),
            branches: Vec::new(),
            cursor,
        };
        let mut files = Vec::with_capacity(file_count);
        let mut leaders = Vec::with_capacity(file_count);
        for _ in 0..file_count {
            let (regions, branches) = (decoder.regions.len(), decoder.branches.len());
            leaders.push(decoder.read_file()?);
            files.push(VirtualFile {
                regions: regions as u32..decoder.regions.len() as u32,
                branches: branches as u32..decoder.branches.len() as u32,
            });
        }
        count_expansions(&mut decoder.regions, &files, leaders)?;
        Ok(Self {
            files: files.into(),
            regions: decoder.regions.into(),
            branches: decoder.branches.into(),
            expressions: decoder.terms.ordered.into(),
            counters: decoder.terms.counters,
        })
    }
}

/// What gives the count of a virtual file's first region, and so of its expansion.
#[derive(Clone, Copy)]
enum Leader {
    Term(Term),
    File(u32),
}

struct Decoder<'a> {
    cursor: Cursor<'a>,
    terms: Terms,
    regions: Vec<Region>,
    branches: Vec<BranchRegion>,
}

impl Decoder<'_> {
    fn read_file(&mut self) -> Result<Leader> {
        let (mut line, mut leader) = (0, None);
        for _ in 0..self.cursor.count()? {
            let count = self.read_region(&mut line)?;
            leader.get_or_insert(count);
        }
        Ok(leader.unwrap_or(Leader::Term(Term::Zero)))
    }

    /// `line` is where the previous region began.
    #[inline]
    fn read_region(&mut self, line: &mut u32) -> Result<Leader> {
        let first = self.cursor.number()?;
        let (mut count, mut expands) = (Term::Zero, 0);
        let mut kind = RegionKind::Code;
        if first & tag::MASK != tag::ZERO {
            count = self.terms.resolve(first)?;
        } else if first & header::IS_EXPANSION != 0 {
            (kind, expands) = (RegionKind::Expansion, first >> header::SHIFT);
        } else {
            match first >> header::SHIFT {
                header::CODE => {}
                header::SKIPPED => kind = RegionKind::Skipped,
                header::BRANCH => return self.read_branch(line, 0),
                // Its condition's id, and those of the conditions that follow either outcome.
                header::MCDC_BRANCH => return self.read_branch(line, 3),
                // Its place in the bitmap, and its number of conditions.
                header::MCDC_DECISION => {
                    self.skip(2)?;
                    self.read_extent(line)?;
                    return Ok(Leader::Term(Term::Zero));
                }
                _ => return Err(BinaryError::damaged("a region is of an unknown kind")),
            }
        }
        let (start, end, is_gap) = self.read_extent(line)?;
        if is_gap {
            kind = RegionKind::Gap;
        }
        self.regions.push(Region {
            start,
            end,
            count,
            kind,
            expands,
        });
        Ok(match kind {
            RegionKind::Expansion => Leader::File(expands),
            _ => Leader::Term(count),
        })
    }

    fn read_branch(&mut self, line: &mut u32, mcdc_fields: usize) -> Result<Leader> {
        let mut term = || self.terms.resolve(self.cursor.number()?);
        let counts = [term()?, term()?];
        self.skip(mcdc_fields)?;
        let (start, ..) = self.read_extent(line)?;
        self.branches.push(BranchRegion { start, counts });
        Ok(Leader::Term(counts[0]))
    }

    fn skip(&mut self, numbers: usize) -> Result<()> {
        (0..numbers).try_for_each(|_| self.cursor.number().map(drop))
    }

    /// Returns a region's start and end, and whether it is a gap.
    #[inline(always)]
    fn read_extent(&mut self, line: &mut u32) -> Result<(Position, Position, bool)> {
        let (advance, start_column) = (self.cursor.number()?, self.cursor.number()?);
        let (height, end_column) = (self.cursor.number()?, self.cursor.number()?);
        let columns = match (start_column, end_column & !IS_GAP) {
            // Whole lines.
            (0, 0) => (1, u32::MAX),
            columns => columns,
        };
        *line = line.saturating_add(advance);
        let position = |line, column| Position { line, column };
        let start = position(*line, columns.0);
        let end = position(line.saturating_add(height), columns.1);
        if end.line == u32::MAX {
            return Err(BinaryError::damaged("a line number is too large"));
        }
        if end < start {
            return Err(BinaryError::damaged("a region ends before it begins"));
        }
        Ok((start, end, end_column & IS_GAP != 0))
    }
}

/// Gives each expansion the count of the first region that it expands to.
fn count_expansions(
    regions: &mut [Region],
    files: &[VirtualFile],
    mut leaders: Vec<Leader>,
) -> Result<()> {
    let is_expansion = |region: &&mut Region| region.kind == RegionKind::Expansion;
    if !regions.iter_mut().any(|region| is_expansion(&region)) {
        return Ok(());
    }
    let tangled = || BinaryError::damaged("a function's macro expansions do not form a tree");
    let mut is_expanded = vec![false; files.len()];
    for region in regions.iter_mut().filter(is_expansion) {
        match is_expanded.get_mut(region.expands as usize) {
            Some(seen @ false) if region.expands != 0 => *seen = true,
            _ => return Err(tangled()),
        }
    }
    // Each file has at most one parent, so this visits none twice, and misses those on cycles.
    let mut parents_first: Vec<_> = (0..files.len()).filter(|&it| !is_expanded[it]).collect();
    let mut next = 0;
    while let Some(&file) = parents_first.get(next) {
        let expansions = (regions[files[file].regions()].iter_mut()).filter(is_expansion);
        parents_first.extend(expansions.map(|region| region.expands as usize));
        next += 1;
    }
    if parents_first.len() != files.len() {
        return Err(tangled());
    }
    for &file in parents_first.iter().rev() {
        if let Leader::File(child) = leaders[file] {
            leaders[file] = leaders[child as usize];
        }
    }
    for region in regions.iter_mut().filter(is_expansion) {
        if let Leader::Term(count) = leaders[region.expands as usize] {
            region.count = count;
        }
    }
    Ok(())
}

/// Puts the expressions that regions use into an order in which one pass can evaluate them.
struct Terms {
    /// As the record lists them. An expression's operator is in the tag of what refers to it.
    listed: Vec<([u32; 2], Progress)>,
    ordered: Vec<Expression>,
    /// Encoded terms that wait for their operands. Recursion would overflow on a long `switch`.
    waiting: Vec<u32>,
    counters: u32,
}

#[derive(Clone, Copy)]
enum Progress {
    Unseen,
    Waiting,
    Ordered(u32),
}

impl Terms {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let count = cursor.count()?;
        let mut listed = Vec::with_capacity(count);
        for _ in 0..count {
            listed.push(([cursor.number()?, cursor.number()?], Progress::Unseen));
        }
        Ok(Self {
            listed,
            ordered: Vec::with_capacity(count),
            waiting: Vec::new(),
            counters: 0,
        })
    }

    #[inline]
    fn resolve(&mut self, encoded: u32) -> Result<Term> {
        loop {
            if let Some(term) = self.resolved_or_waiting(encoded)? {
                return Ok(term);
            }
            self.order_waiting()?;
        }
    }

    /// Returns `None` for an expression that is new, and puts it on `waiting`.
    #[inline]
    fn resolved_or_waiting(&mut self, encoded: u32) -> Result<Option<Term>> {
        let index = encoded >> tag::BITS;
        match encoded & tag::MASK {
            tag::ZERO => Ok(Some(Term::Zero)),
            tag::COUNTER => {
                self.counters = self.counters.max(index + 1);
                Ok(Some(Term::Counter(index)))
            }
            _ => match self.listed.get_mut(index as usize) {
                Some((_, Progress::Ordered(index))) => Ok(Some(Term::Expression(*index))),
                Some((_, progress @ Progress::Unseen)) => {
                    *progress = Progress::Waiting;
                    self.waiting.push(encoded);
                    Ok(None)
                }
                Some(_) => Err(BinaryError::damaged("an expression depends on itself")),
                None => Err(BinaryError::damaged("an expression is missing")),
            },
        }
    }

    fn order_waiting(&mut self) -> Result<()> {
        while let Some(&encoded) = self.waiting.last() {
            let index = (encoded >> tag::BITS) as usize;
            let [left, right] = self.listed[index].0;
            if let Some(left) = self.resolved_or_waiting(left)?
                && let Some(right) = self.resolved_or_waiting(right)?
            {
                self.waiting.pop();
                self.listed[index].1 = Progress::Ordered(self.ordered.len() as u32);
                self.ordered.push(Expression {
                    operator: match encoded & tag::MASK {
                        tag::SUBTRACT => Operator::Subtract,
                        _ => Operator::Add,
                    },
                    operands: [left, right],
                });
            }
        }
        Ok(())
    }
}
