//! The updates of a promoted loop's first iteration that are made before the loop starts.
//!
//! rustc counts a loop's header, and derives `body = header - entry`. That is -1 until the header has
//! been counted once, which without promotion takes a few instructions. With promotion it would take
//! the whole loop. So the header is counted once in advance, and its sum is stored less that.

use std::collections::HashMap;

use super::loops::Loop;
use crate::ir::marker::{Marker, Markers};
use crate::ir::order::Order;
use crate::llvm::{BlockExt, Module};

/// The markers to make once in advance, in order. Each has a constant step, and is sure to run.
pub fn of(module: &Module, markers: &Markers, order: &Order, body: &Loop) -> Vec<Marker> {
    let term = |marker: &Marker| order.term(module, marker.counter());
    let position: HashMap<_, _> = body.blocks.iter().copied().zip(0..).collect();
    let (mut lead, mut passed) = (Vec::new(), Vec::new());
    let (mut farthest_jump, mut repeating) = (0, 0);
    for (here, &block) in body.blocks.iter().enumerate() {
        let is_sure_to_run = farthest_jump <= here;
        for marker in markers.in_block(block) {
            let Some(term) = term(&marker) else {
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

    let inside = body.markers.iter().filter_map(term).collect();
    let needed =
        (lead.iter()).rposition(|&(_, term)| order.raises_what_others_lower(term, &inside));
    lead.truncate(needed.map_or(0, |last| last + 1));
    lead.into_iter().map(|(marker, _)| marker).collect()
}
