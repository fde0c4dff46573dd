//! Reads one function's coverage mapping, as far as the counts that `llvm-cov` derives.
//!
//! Every field is a ULEB128 number. A *count* has a tag in its low two bits and an index above them.
//!
//! | Part | After its length, each entry has |
//! |---|---|
//! | files | an index |
//! | expressions | two counts. Whether they are added or subtracted is in the tag that refers to them |
//! | regions, a list for each file | a count or a kind, the kind's fields, and four source positions |

use std::collections::{BTreeMap, HashMap, HashSet};

const TAG_BITS: u32 = 2;
const ZERO: u64 = 0;
const COUNTER: u64 = 1;
const DIFFERENCE: u64 = 2;

/// In a region without a count, this bit marks an expansion. The kind of any other is above it.
const EXPANSION: u64 = 1 << TAG_BITS;
const CODE: u64 = 0;
const SKIPPED: u64 = 2;
const BRANCH: u64 = 4;
const DECISION: u64 = 5;
const CONDITION: u64 = 6;

/// The terms of all counts together can grow with the square of a function's size.
const MOST_TERMS: usize = 512;

/// The coefficient of each counter in a count. None is 0.
pub type Terms = BTreeMap<usize, i64>;

/// The distinct counts of all regions and branches. `None` if the mapping cannot be read, or a
/// count has too many terms.
pub fn counts(mapping: &[u8]) -> Option<Vec<Terms>> {
    let mut reader = Reader(mapping);
    let files = reader.number()?;
    reader.skip(files)?;
    let expressions = (0..reader.number()?)
        .map(|_| Some([reader.number()?, reader.number()?]))
        .collect::<Option<Vec<_>>>()?;
    let mut shown = Vec::new();
    for _ in 0..files {
        for _ in 0..reader.number()? {
            reader.region(&mut shown)?;
        }
    }
    shown.sort_unstable();
    shown.dedup();
    let mut flat = flatten(&expressions, &shown)?;
    shown.iter().map(|count| flat.remove(count)).collect()
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn number(&mut self) -> Option<u64> {
        leb128::read::unsigned(&mut self.0).ok()
    }

    fn skip(&mut self, numbers: u64) -> Option<()> {
        (0..numbers).try_for_each(|_| self.number().map(drop))
    }

    /// Adds the region's counts to `shown`.
    fn region(&mut self, shown: &mut Vec<u64>) -> Option<()> {
        let first = self.number()?;
        if tag(first) != ZERO {
            shown.push(first);
        } else if first & EXPANSION == 0 {
            let (counts, others) = match first >> (TAG_BITS + 1) {
                CODE | SKIPPED => (0, 0),
                BRANCH => (2, 0),
                DECISION => (0, 2),
                CONDITION => (2, 3),
                _ => return None,
            };
            for _ in 0..counts {
                shown.push(self.number()?);
            }
            self.skip(others)?;
        }
        self.skip(4)
    }
}

fn tag(count: u64) -> u64 {
    count % (1 << TAG_BITS)
}

/// The terms of each of `roots`, and of their operands. Expressions can nest too deeply to recurse.
fn flatten(expressions: &[[u64; 2]], roots: &[u64]) -> Option<HashMap<u64, Terms>> {
    let mut flat: HashMap<u64, Terms> = HashMap::new();
    let mut entered = HashSet::new();
    let mut pending = roots.to_vec();
    while let Some(count) = pending.pop() {
        if flat.contains_key(&count) {
            continue;
        }
        let index = usize::try_from(count >> TAG_BITS).ok()?;
        let terms = match tag(count) {
            ZERO => Terms::new(),
            COUNTER => Terms::from([(index, 1)]),
            operation => {
                let &[left, right] = expressions.get(index)?;
                if entered.insert(count) {
                    pending.extend([count, left, right]);
                    continue;
                }
                // An operand is still missing only if the expressions form a cycle.
                let sign = if operation == DIFFERENCE { -1 } else { 1 };
                add(flat.get(&left)?.clone(), flat.get(&right)?, sign)?
            }
        };
        flat.insert(count, terms);
    }
    Some(flat)
}

fn add(mut sum: Terms, other: &Terms, sign: i64) -> Option<Terms> {
    for (&counter, &coefficient) in other {
        let old = sum.remove(&counter).unwrap_or(0);
        let new = old.checked_add(coefficient.checked_mul(sign)?)?;
        if new != 0 {
            sum.insert(counter, new);
        }
    }
    (sum.len() <= MOST_TERMS).then_some(sum)
}
