//! Keeps a loop's conditional sums as narrow as its data, so that they do not halve its vectors.
//!
//! A narrow sum would overflow, so a long loop is cut into strips, after each of which the narrow
//! sums are added to the wide ones:
//!
//! ```c
//! do {
//!   uint32_t narrow = 0, k = 0;
//!   do narrow += bytes[i] == '\n'; while ((more = ++i != n) && ++k != STRIP);
//!   wide += narrow;
//! } while (more);
//! ```

use std::collections::HashMap;

use inkwell::IntPredicate;
use inkwell::values::{InstructionOpcode as Opcode, PhiValue};

use super::loops::Loop;
use crate::ir::marker::Marker;
use crate::llvm::{
    Analyses, Block, BlockExt, Cursor, Instruction, InstructionExt, Int, IntType, Module, Pointer,
    ValueExt,
};

/// Strips are a multiple of this long, so that unrolled vector code leaves no remainder.
const STRIP_UNIT: u64 = 64;

pub struct Narrowing {
    kind: IntType,
    /// The markers whose sums are to be narrow.
    conditional: Vec<Instruction>,
    /// The markers that add the same in every iteration.
    regular: Vec<Instruction>,
    header: Block,
    latch: Block,
    preheader: Block,
    /// `None` if the loop is known to be short enough.
    strip_length: Option<u64>,
}

impl Narrowing {
    /// `None` unless the loop has conditional sums and narrow data, and looks fit to be vectorised.
    pub fn plan(module: &Module, header: Block, body: &Loop, analyses: &Analyses) -> Option<Self> {
        let (&latch, others) = body.blocks.split_last()?;
        let stays_inside = |block: &Block| {
            (block.successors().iter()).all(|next| *next != header && body.blocks.contains(next))
        };
        let (_, targets) = latch.branch()?;
        let is_simple =
            body.inner.is_empty() && targets.contains(&header) && others.iter().all(stays_inside);
        if !is_simple {
            return None;
        }
        let context = module.context();
        let kind = match widest_data(header, body, analyses)? {
            ..=8 => context.i8_type(),
            9..=16 => context.i16_type(),
            17..=32 => context.i32_type(),
            _ => return None,
        };

        let is_regular = |marker: &&Marker| {
            [header, latch].contains(&marker.call.block()) && marker.step().is_const()
        };
        let (regular, conditional): (Vec<&Marker>, Vec<_>) =
            body.markers.iter().partition(is_regular);
        let mut growths: HashMap<Pointer, u64> = HashMap::new();
        for marker in &conditional {
            let growth = growths.entry(marker.counter()).or_default();
            *growth = growth.saturating_add(module.upper_bound(marker.step()));
        }
        let most_per_iteration = growths.into_values().max()?.max(1);
        let safe_length = ((1 << kind.get_bit_width()) - 1) / most_per_iteration;
        let is_short = analyses
            .max_trip_count(header)
            .is_some_and(|most| u64::from(most) <= safe_length);
        let strip_length = match safe_length / STRIP_UNIT {
            _ if is_short => None,
            0 => return None,
            units => Some(units * STRIP_UNIT),
        };
        let calls = |markers: Vec<&Marker>| markers.iter().map(|marker| marker.call).collect();
        Some(Self {
            kind,
            conditional: calls(conditional),
            regular: calls(regular),
            header,
            latch,
            preheader: analyses.preheader(header)?,
            strip_length,
        })
    }

    /// Strip-mines the loop. This replaces every use of the header's phis, so a value that was read
    /// from an operand beforehand may no longer be the one that is used there.
    pub fn cut(&self, module: &Module) -> Strip<'_> {
        let old_branch = self.latch.terminator();
        let (condition, targets) = self.latch.branch().expect("a two-way branch");
        let Some(strip_length) = self.strip_length else {
            let exit = targets[usize::from(targets[0] == self.header)];
            return Strip {
                narrowing: self,
                start: self.preheader.terminator(),
                end: exit.start().expect("no catchswitch"),
                iterations: None,
            };
        };
        // What is left of the header and of the latch's end become the loop over strips.
        let strip_end = old_branch.split_block();
        let link = self.latch.terminator();
        let inner_header = self.header.start().expect("no catchswitch").split_block();
        let inner_latch = link.block();

        let top = Cursor::before(module, inner_header.start().expect("an instruction"));
        let outer_phis = self
            .header
            .get_instructions()
            .map_while(|phi| PhiValue::try_from(phi).ok());
        let twins: Vec<_> = outer_phis
            .map(|outer| (outer, top.phi(outer.as_basic_value().get_type(), "")))
            .collect();
        for (outer, inner) in &twins {
            outer.replace_with(*inner);
        }
        for (outer, inner) in twins {
            let (next, _) = outer
                .get_incomings()
                .find(|&(_, from)| from == strip_end)
                .expect("a back edge");
            inner.add_incoming(&[(&outer.as_basic_value(), self.header), (&next, inner_latch)]);
        }

        let bottom = Cursor::before(module, link);
        let done = top.phi(module.context().i64_type().into(), "pgocount.strip");
        let next = bottom.add(done.as_basic_value().into_int_value(), module.i64(1));
        done.add_incoming(&[(&module.i64(0), self.header), (&next, inner_latch)]);
        // LLVM finds no trip count through a negation, so the condition keeps its sense.
        let length_is = |predicate| bottom.compare(predicate, next, module.i64(strip_length));
        let branch = if targets[0] == self.header {
            let goes_on = bottom.and(condition, length_is(IntPredicate::NE));
            bottom.branch(goes_on, [inner_header, strip_end])
        } else {
            let ends = bottom.or(condition, length_is(IntPredicate::EQ));
            bottom.branch(ends, [strip_end, inner_header])
        };
        link.erase_from_basic_block();
        old_branch.move_metadata_to(branch, "llvm.loop");
        Strip {
            narrowing: self,
            start: self.header.terminator(),
            end: old_branch,
            iterations: Some(next),
        }
    }
}

/// The part of a loop within which narrow sums cannot overflow.
pub struct Strip<'a> {
    narrowing: &'a Narrowing,
    /// Before this, a strip is about to start.
    pub start: Instruction,
    /// Before this, a strip has just ended.
    pub end: Instruction,
    iterations: Option<Int>,
}

impl Strip<'_> {
    /// The marker's step as a narrow value, if its sum is to be narrow.
    pub fn narrow_step(&self, module: &Module, marker: &Marker) -> Option<Int> {
        self.narrowing.conditional.contains(&marker.call).then(|| {
            let step = marker.step();
            let extension = step
                .as_instruction()
                .filter(|step| step.get_opcode() == Opcode::ZExt);
            let unextended = extension.and_then(|extension| extension.int_operand(0));
            Cursor::before(module, marker.call)
                .resize(unextended.unwrap_or(step), self.narrowing.kind)
        })
    }

    /// What the marker adds over a whole strip, if it adds the same in every iteration.
    pub fn whole_step(&self, module: &Module, marker: &Marker) -> Option<Int> {
        let iterations = self
            .iterations
            .filter(|_| self.narrowing.regular.contains(&marker.call))?;
        Some(Cursor::before(module, self.end).multiply(iterations, marker.step()))
    }
}

/// The width that decides how many lanes the loop's vectors get. `None` if an access is
/// volatile, or its address is neither invariant nor a recurrence.
fn widest_data(header: Block, body: &Loop, analyses: &Analyses) -> Option<u32> {
    let mut widest = None;
    for instruction in body
        .blocks
        .iter()
        .flat_map(|block| block.get_instructions())
    {
        let address = match instruction.get_opcode() {
            Opcode::Load => instruction.pointer_operand(0)?,
            Opcode::Store => instruction.pointer_operand(1)?,
            Opcode::Phi
                if instruction.block() == header
                    && !analyses.is_invariant_or_recurrence(header, instruction) =>
            {
                widest = widest.max(Some(instruction.scalar_bits()?));
                continue;
            }
            _ => continue,
        };
        if !analyses.is_invariant_or_recurrence(header, address)
            || instruction.get_volatile() != Ok(false)
        {
            return None;
        }
        widest = widest.max(Some(instruction.scalar_bits()?));
    }
    widest
}
