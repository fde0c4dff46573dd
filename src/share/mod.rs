//! Option `share`: fewer counters in the code, from which the runtime works out the source's.
//!
//! ```llvm
//! call void @instrlower.add(ptr @__profc_size, i64 1)  |
//! call void @instrlower.add(ptr @__profc_begin, i64 1) |  call void @instrlower.add(ptr @groups, i64 1)
//! call void @instrlower.add(ptr @__profc_begin, i64 1) |  ; and in a table: size += g, begin += 2 g
//! ```
//!
//! This is Knuth's spanning-tree method, applied to the optimised code.
//!
//! | Step | Module |
//! |---|---|
//! | which calls always come back | [`returns`] |
//! | the function as a network in which flow is conserved | [`flow`] |
//! | which of its edges to count, and how the others follow | [`tree`] |
//! | the counters, and the table for the runtime | [`table`] |

mod flow;
mod returns;
mod table;
mod tree;

use indexmap::IndexSet;
use instrlower_format::share::{GroupIndex, Operation};
use log::debug;

use self::flow::{Flow, Place};
use self::returns::Returns;
use self::table::TableBuilder;
use self::tree::Step;
use crate::config::strategy::Strategy;
use crate::ir::marker::{self, Markers};
use crate::ir::order::Order;
use crate::ir::update::Addition;
use crate::llvm::{Analyses, Cursor, Function, Int, Module, UsedList, Variable};

pub fn share(
    module: &Module,
    markers: &Markers,
    order: &mut Order,
    counting: &IndexSet<Function>,
    strategy: Strategy,
    analyses: &Analyses,
) {
    let returns = (!strategy.is_precise).then(|| Returns::of(module));
    let tables: Vec<_> = (counting.iter())
        .filter_map(|&function| {
            analyses.invalidate(function);
            let flow = match &returns {
                Some(returns) => Flow::of(module, function, markers, order, returns, analyses),
                None => Flow::unconserved(module, function, markers, order),
            };
            share_function(module, function, order, flow)
        })
        .collect();
    module.append_to(UsedList::CompilerUsed, tables);
    table::announce(module);
}

/// Returns the function's table, if it has anything to share.
fn share_function(
    module: &Module,
    function: Function,
    order: &mut Order,
    flow: Flow,
) -> Option<Variable> {
    let derivation = tree::derive(flow.nodes, &flow.edges, flow.has_terms);
    let one = module.i64(1);
    let mut groups: Vec<(Place, Int)> = derivation
        .counted
        .iter()
        .map(|&edge| (flow.place(edge), one))
        .collect();

    let mut table = TableBuilder::default();
    table.push(Operation::StopIfZero(groups.len() + flow.batches.len()));
    for step in derivation.steps {
        match step {
            Step::Run(operation) => table.push(operation),
            Step::Credit(edge) => table.credit(&flow.targets[edge]),
        }
    }
    for batch in &flow.batches {
        table.push(Operation::Push);
        table.push(Operation::Add(GroupIndex(groups.len())));
        table.credit(&batch.targets);
        table.push(Operation::Merge);
        groups.push((Place::Before(batch.first), batch.step));
    }

    if groups.is_empty() {
        return None;
    }
    let (name, before) = (function.display_name(), flow.markers.len());
    debug!("shared {name}: {} updates for {before}", groups.len());
    let emitted = table.emit(module, function, groups.len() as u32);
    if flow.has_terms {
        order.fix(emitted.groups);
    }
    for (group, (place, step)) in groups.into_iter().enumerate() {
        let addition = Addition {
            counter: emitted.counter(GroupIndex(group)),
            step,
            atomic: false,
        };
        marker::emit(&Cursor::before(module, place.position()), addition);
    }
    flow.markers.into_iter().for_each(|marker| marker.erase());
    Some(emitted.table)
}
