//! The programs that turn a function's group counters back into source counters.
//!
//! The plugin writes them and the runtime runs them, so both compile this file. A program drives a
//! stack machine, whose stack starts with one 0. Each operation is one or more ULEB128 numbers, the
//! first of which has the operation's code in its low three bits.
//!
//! Objects keep these programs: a change to the format needs a new name for their section.

/// The plugin orders the work so that the stack grows with the logarithm of the function's size.
const STACK_DEPTH: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    /// Pushes 0.
    Push,
    /// Pops the top, and adds it to the value below.
    Merge,
    /// Adds a group counter to the top.
    Add(usize),
    Subtract(usize),
    Negate,
    /// The top is how often some code ran. Each run is worth this much to a source counter.
    Credit(Credit),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Credit {
    /// A position in the function's list of counter arrays.
    pub array: usize,
    pub index: usize,
    pub times: usize,
}

impl Operation {
    pub fn encode(self, mut number: impl FnMut(usize)) {
        match self {
            Self::Push => number(0),
            Self::Merge => number(1),
            Self::Negate => number(2),
            Self::Add(group) => number(group << 3 | 3),
            Self::Subtract(group) => number(group << 3 | 4),
            Self::Credit(credit) if credit.times == 1 => {
                [credit.array << 3 | 5, credit.index]
                    .into_iter()
                    .for_each(number);
            }
            Self::Credit(credit) => {
                let numbers = [credit.array << 3 | 6, credit.index, credit.times];
                numbers.into_iter().for_each(number);
            }
        }
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let first = take_number(bytes)?;
        let operand = first >> 3;
        Some(match first & 7 {
            0 => Self::Push,
            1 => Self::Merge,
            2 => Self::Negate,
            3 => Self::Add(operand),
            4 => Self::Subtract(operand),
            code => Self::Credit(Credit {
                array: operand,
                index: take_number(bytes)?,
                times: if code == 5 { 1 } else { take_number(bytes)? },
            }),
        })
    }
}

/// Removes one ULEB128 number from the front.
pub fn take_number(bytes: &mut &[u8]) -> Option<usize> {
    let length = bytes.iter().position(|byte| byte & 0x80 == 0)? + 1;
    let digits = bytes.split_off(..length)?.iter().rev();
    Some(digits.fold(0, |number, digit| number << 7 | usize::from(digit & 0x7f)))
}

/// Calls `credit` with each source counter and its share of the counts in `group`.
///
/// A thread that is read while it runs may seem to have left code that it has not entered. Such a
/// negative count is taken as 0.
pub fn run(mut program: &[u8], group: impl Fn(usize) -> u64, mut credit: impl FnMut(Credit, u64)) {
    let mut stack = [0_i64; STACK_DEPTH];
    let mut top = 0;
    while let Some(operation) = Operation::decode(&mut program) {
        match operation {
            Operation::Push => {
                top += 1;
                stack[top] = 0;
            }
            Operation::Merge => {
                top -= 1;
                stack[top] = stack[top].wrapping_add(stack[top + 1]);
            }
            Operation::Add(index) => stack[top] = stack[top].wrapping_add_unsigned(group(index)),
            Operation::Subtract(index) => {
                stack[top] = stack[top].wrapping_sub_unsigned(group(index))
            }
            Operation::Negate => stack[top] = stack[top].wrapping_neg(),
            Operation::Credit(target) => {
                let runs = u64::try_from(stack[top]).unwrap_or(0);
                credit(target, runs.wrapping_mul(target.times as u64));
            }
        }
    }
}
