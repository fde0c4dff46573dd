//! The program in a table, and the stack machine that runs it.

use crate::{Malformed, uleb128};

/// The plugin orders the work so that the stack grows with the logarithm of the function's size.
const STACK_DEPTH: usize = 40;

/// A position among one function's group counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupIndex(pub usize);

/// A position in a table's list of counter arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayIndex(pub usize);

/// One step of a stack machine, whose stack starts with one 0.
///
/// It is stored as one or more ULEB128 numbers, of which the first has the operation's code in its
/// low three bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Pushes 0.
    Push,
    /// Pops the top, and adds it to the value below.
    Merge,
    /// Negates the top.
    Negate,
    /// Adds a group counter to the top.
    Add(GroupIndex),
    /// Subtracts a group counter from the top.
    Subtract(GroupIndex),
    /// Takes the top as how often some code ran, and credits a source counter for that.
    Credit(Credit),
    /// Ends the program if this many group counters, from the first, are all 0. Most functions of a
    /// large program never run.
    StopIfZero(usize),
}

/// A source counter, and what each run of some code adds to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Credit {
    /// The array that holds the counter.
    pub array: ArrayIndex,
    /// The counter's position in that array.
    pub index: usize,
    /// What one run adds.
    pub times: usize,
}

const CODE_BITS: u32 = 3;
const PUSH: usize = 0;
const MERGE: usize = 1;
const NEGATE: usize = 2;
const ADD: usize = 3;
const SUBTRACT: usize = 4;
const CREDIT_ONCE: usize = 5;
const CREDIT: usize = 6;
const STOP_IF_ZERO: usize = 7;

impl Operation {
    /// Appends the operation to a program.
    pub fn encode(self, out: &mut impl Extend<u8>) {
        let mut write = |code: usize, operand: usize, others: &[usize]| {
            uleb128::write((operand << CODE_BITS | code) as u64, out);
            others
                .iter()
                .for_each(|&other| uleb128::write(other as u64, out));
        };
        match self {
            Self::Push => write(PUSH, 0, &[]),
            Self::Merge => write(MERGE, 0, &[]),
            Self::Negate => write(NEGATE, 0, &[]),
            Self::Add(group) => write(ADD, group.0, &[]),
            Self::Subtract(group) => write(SUBTRACT, group.0, &[]),
            Self::Credit(to) if to.times == 1 => write(CREDIT_ONCE, to.array.0, &[to.index]),
            Self::Credit(to) => write(CREDIT, to.array.0, &[to.index, to.times]),
            Self::StopIfZero(groups) => write(STOP_IF_ZERO, groups, &[]),
        }
    }

    #[inline(always)]
    fn take(program: &mut &[u8]) -> Result<Self, Malformed> {
        let first = uleb128::take_usize(program)?;
        let operand = first >> CODE_BITS;
        Ok(match first % (1 << CODE_BITS) {
            PUSH => Self::Push,
            MERGE => Self::Merge,
            NEGATE => Self::Negate,
            ADD => Self::Add(GroupIndex(operand)),
            SUBTRACT => Self::Subtract(GroupIndex(operand)),
            code @ (CREDIT_ONCE | CREDIT) => Self::Credit(Credit {
                array: ArrayIndex(operand),
                index: uleb128::take_usize(program)?,
                times: match code {
                    CREDIT => uleb128::take_usize(program)?,
                    _ => 1,
                },
            }),
            STOP_IF_ZERO => Self::StopIfZero(operand),
            // Every code is taken, so another operation needs a longer one.
            _ => return Err(Malformed),
        })
    }
}

/// Runs a program. `group` reads a group counter, and `credit` adds an amount to a source counter.
///
/// A thread that is read while it runs may seem to have left code that it has not entered. Such a
/// negative count is taken as 0.
pub fn run(
    mut program: &[u8],
    group: impl Fn(GroupIndex) -> Result<u64, Malformed>,
    mut credit: impl FnMut(Credit, u64) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    let mut top = 0_i64;
    let (mut below, mut depth) = ([0; STACK_DEPTH], 0_usize);
    while !program.is_empty() {
        match Operation::take(&mut program)? {
            Operation::Push => {
                *below.get_mut(depth).ok_or(Malformed)? = top;
                (top, depth) = (0, depth + 1);
            }
            Operation::Merge => {
                depth = depth.checked_sub(1).ok_or(Malformed)?;
                top = top.wrapping_add(below[depth]);
            }
            Operation::Negate => top = top.wrapping_neg(),
            Operation::Add(index) => top = top.wrapping_add_unsigned(group(index)?),
            Operation::Subtract(index) => top = top.wrapping_sub_unsigned(group(index)?),
            Operation::Credit(target) => {
                let runs = u64::try_from(top).unwrap_or(0);
                credit(target, runs.wrapping_mul(target.times as u64))?;
            }
            Operation::StopIfZero(groups) => {
                if (0..groups).all(|index| group(GroupIndex(index)) == Ok(0)) {
                    break;
                }
            }
        }
    }
    Ok(())
}
