//! The updates of a promoted loop's first iteration that are made before the loop starts.
//!
//! rustc counts a loop's header, and derives `body = header - entry`. That is -1 until the header has
//! been counted once, which without promotion takes a few instructions. With promotion it would take
//! the whole loop. So the header is counted once in advance, and its sum is stored less that.

use std::collections::HashMap;

use super::loops::Loop;
use crate::ir::marker::{Marker, Markers};
use crate::ir::order::{Order, Term};
use crate::llvm::{BlockExt, Module};

/// A deep nest needs one for each level.
const MOST_MARKERS: usize = 16;

/// The markers to make once in advance, in order. `None` if a count may stay negative all the same.
pub fn of(module: &Module, markers: &Markers, order: &Order, body: &Loop) -> Option<Vec<Marker>> {
    let terms = body
        .markers
        .iter()
        .map(|marker| order.term(module, marker.counter()));
    let pending = terms.flatten().collect();
    let (mut lead, mut made) = (Vec::new(), Vec::new());
    let mut candidates = candidates(module, markers, order, body)
        .into_iter()
        .take(MOST_MARKERS);
    while order.may_be_in_debt(&made, &pending) {
        let (marker, term) = candidates.next()?;
        made.push((term, marker.step().get_sign_extended_constant()?));
        lead.push(marker);
    }
    Some(lead)
}

/// The markers that have a constant step, are sure to run, and may move up to the loop's start.
fn candidates(
    module: &Module,
    markers: &Markers,
    order: &Order,
    body: &Loop,
) -> Vec<(Marker, Term)> {
    let position: HashMap<_, _> = body.blocks.iter().copied().zip(0..).collect();
    let (mut lead, mut passed) = (Vec::new(), Vec::new());
    let (mut farthest_jump, mut repeating) = (0, 0);
    for (here, &block) in body.blocks.iter().enumerate() {
        let is_sure_to_run = farthest_jump <= here;
        for marker in markers.in_block(block) {
            let Some(term) = order.term(module, marker.counter()) else {
                continue;
            };
            if is_sure_to_run && marker.step().is_const() && order.may_hoist(Some(term), &passed) {
                lead.push((marker, term));
            } else {
                passed.push(term);
            }
        }
        for next in block.successors() {
            let target = position.get(&next).copied().unwrap_or(usize::MAX);
            farthest_jump = farthest_jump.max(target);
            if target <= here {
                // Later blocks may come after more runs of these.
                passed.extend(lead[repeating..].iter().map(|&(_, term)| term));
                repeating = lead.len();
            }
        }
    }
    lead
}
