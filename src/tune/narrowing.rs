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

use inkwell::IntPredicate;
use inkwell::values::{InstructionOpcode as Opcode, PhiValue};

use super::loops::Loop;
use crate::llvm::{Analyses, Block, BlockExt, Cursor, Instruction, InstructionExt, Int, IntType, Module, ValueExt};
use crate::marker::Marker;

/// Strips are a multiple of this long, so that unrolled vector code leaves no remainder.
const STRIP_UNIT: u64 = 64;

pub struct Narrowing {
    pub kind: IntType,
    /// The markers whose sums are to be narrow, each with the condition that it counts, if any.
    conditional: Vec<(Instruction, Option<Int>)>,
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
        let is_simple = body.inner.is_empty() && targets.contains(&header) && others.iter().all(stays_inside);
        let bits = is_simple.then(|| widest_data(header, body, analyses))?.filter(|&bits| bits <= 32)?;
        if crate::knob("NARROW", 1) == 0 { return None; }
        let context = module.context();
        let kind = match bits.max(crate::knob("MINBITS", 8) as u32) {
            ..=8 => context.i8_type(),
            9..=16 => context.i16_type(),
            _ => context.i32_type(),
        };

        let mut conditional = Vec::new();
        for Marker { call, addition } in &body.markers {
            let runs_always = [header, latch].contains(&call.block());
            match counted_condition(addition.step) {
                // These become closed forms, or need no vector.
                None if runs_always && addition.step.is_const() => {}
                None if addition.step == module.i64(1) => conditional.push((*call, None)),
                None => return None,
                condition => conditional.push((*call, condition)),
            }
        }
        let updates_of_its_counter = |marker: &Marker| {
            let twins = body.markers.iter().filter(|other| other.addition.counter == marker.addition.counter);
            twins.count() as u64
        };
        let most_per_iteration = body.markers.iter().map(updates_of_its_counter).max()?;
        let safe_length = ((1 << kind.get_bit_width()) - 1) / most_per_iteration;
        let is_short = analyses.max_trip_count(header).is_some_and(|most| u64::from(most) <= safe_length);
        let strip_length = (!is_short).then_some(safe_length / STRIP_UNIT * STRIP_UNIT);
        (!conditional.is_empty() && strip_length != Some(0)).then_some(Self {
            kind,
            conditional,
            header,
            latch,
            preheader: analyses.preheader(header)?,
            strip_length,
        })
    }

    /// The marker's step as a narrow value, if this narrowing takes the marker.
    pub fn step(&self, module: &Module, marker: &Marker) -> Option<Int> {
        let &(call, condition) = self.conditional.iter().find(|(call, _)| *call == marker.call)?;
        Some(match condition {
            Some(condition) => Cursor::before(module, call).resize(condition, self.kind),
            None => self.kind.const_int(1, false),
        })
    }

    /// Reshapes the loop. Returns where a strip is about to start, and where it has just ended.
    pub fn cut(&self, module: &Module) -> [Instruction; 2] {
        let old_branch = self.latch.terminator();
        let (condition, targets) = self.latch.branch().expect("a two-way branch");
        let Some(strip_length) = self.strip_length else {
            let exit = targets[usize::from(targets[0] == self.header)];
            return [self.preheader.terminator(), exit.start().expect("no catchswitch")];
        };
        // What is left of the header and of the latch's end become the loop over strips.
        let strip_end = old_branch.split_block();
        let link = self.latch.terminator();
        let inner_header = self.header.start().expect("no catchswitch").split_block();
        let inner_latch = link.block();

        let top = Cursor::before(module, inner_header.start().expect("an instruction"));
        let outer_phis = self.header.get_instructions().map_while(|phi| PhiValue::try_from(phi).ok());
        let twins: Vec<_> = outer_phis
            .map(|outer| (outer, top.phi(outer.as_basic_value().get_type(), "")))
            .collect();
        for (outer, inner) in &twins {
            outer.replace_with(*inner);
        }
        for (outer, inner) in twins {
            let (next, _) = outer.get_incomings().find(|&(_, from)| from == strip_end).expect("a back edge");
            inner.add_incoming(&[(&outer.as_basic_value(), self.header), (&next, inner_latch)]);
        }

        let bottom = Cursor::before(module, link);
        let done = top.phi(module.context().i64_type().into(), "pgocount.strip");
        let next = bottom.add(done.as_basic_value().into_int_value(), module.i64(1));
        done.add_incoming(&[(&module.i64(0), self.header), (&next, inner_latch)]);
        let has_room = bottom.compare(IntPredicate::NE, next, module.i64(strip_length));
        let goes_on = if targets[0] == self.header { condition } else { bottom.not(condition) };
        let branch = bottom.branch(bottom.and(goes_on, has_room), [inner_header, strip_end]);
        link.erase_from_basic_block();
        old_branch.move_metadata_to(branch, "llvm.loop");
        [self.header.terminator(), old_branch]
    }
}

/// The `i1` that an if-converted step extends.
fn counted_condition(step: Int) -> Option<Int> {
    let extension = step.as_instruction().filter(|step| step.get_opcode() == Opcode::ZExt)?;
    extension.int_operand(0).filter(|condition| condition.get_type().get_bit_width() == 1)
}

/// The width that decides how many lanes the loop's vectors get. `None` if it jumps about in memory.
fn widest_data(header: Block, body: &Loop, analyses: &Analyses) -> Option<u32> {
    let mut widest = None;
    for instruction in body.blocks.iter().flat_map(|block| block.get_instructions()) {
        let address = match instruction.get_opcode() {
            Opcode::Load => instruction.pointer_operand(0)?,
            Opcode::Store => instruction.pointer_operand(1)?,
            Opcode::Phi if instruction.block() == header && !analyses.advances_steadily(header, instruction) => {
                widest = widest.max(Some(instruction.scalar_bits()?));
                continue;
            }
            _ => continue,
        };
        (analyses.advances_steadily(header, address) && instruction.get_volatile() == Ok(false)).then_some(())?;
        widest = widest.max(Some(instruction.scalar_bits()?));
    }
    widest
}
