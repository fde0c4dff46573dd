//! Counts a loop's iterations in registers, and adds them to the counters when it ends.
//!
//! ```llvm
//! loop:                                      |  loop:
//!   call void @instrlower.add(ptr @n, i64 1) |    %sum = phi i64 [ 0, %before ], [ %next, %loop ]
//!   br i1 %more, label %loop, label %after   |    %next = add i64 %sum, 1
//! after:                                     |    br i1 %more, label %loop, label %after
//!                                            |  after:
//!                                            |    call void @instrlower.add(ptr @n, i64 %next)
//! ```
//!
//! LLVM then finds closed forms for most sums, and can vectorise or delete the loop.
//!
//! A death inside the loop loses its counts. So the loop must be sure to end, and all its counters
//! are promoted or none: the profile then shows the moment before the loop, and counts that
//! `llvm-cov` derives by subtraction do not wrap. The sums are then stored one at a time, those that
//! raise such a count before those that lower it. A loop that has no such [`Order`] is not promoted.

use std::collections::{HashMap, HashSet};

use index_vec::IndexVec;
use indexmap::IndexMap;
use log::debug;
use petgraph::algo::toposort;
use petgraph::graph::DiGraph;

use super::lead;
use super::loops::{self, Loop, Obstacle};
use super::narrowing::{Narrowing, Strip};
use crate::config::settings::PromotionSettings;
use crate::config::strategy::Strategy;
use crate::ir::marker::{self, Marker, Markers};
use crate::ir::order::Order;
use crate::ir::update::Addition;
use crate::llvm::{
    Analyses, Block, BlockExt, Cursor, Function, Instruction, InstructionExt, Int, IntType, Module,
    PassBuilder, Pipeline, Pointer,
};

/// Beyond this, sums spill to the stack, and a short run of the loop pays to flush them all.
const MOST_SUMS: usize = 8;

pub struct Promoter {
    prepare: Pipeline,
    clean_up: Pipeline,
}

impl Promoter {
    pub fn new(builder: &PassBuilder) -> Self {
        Self {
            prepare: Pipeline::parse(builder, "loop-simplify"),
            clean_up: Pipeline::parse(builder, "mem2reg,loop(indvars,loop-deletion),instsimplify"),
        }
    }

    pub fn run(
        &self,
        module: &Module,
        function: Function,
        strategy: Strategy,
        order: &Order,
        analyses: &Analyses,
    ) -> bool {
        let has_loops = function.blocks().nth(1).is_some() && !function.has_attribute("optnone");
        let Some(markers) = Markers::of(module).filter(|_| has_loops) else {
            return false;
        };
        let mut loops = loops::find(function, &markers, analyses);
        let is_candidate = |body: &Loop| body.obstacle.is_none() && !body.markers.is_empty();
        let has_candidates = loops.values().any(is_candidate);
        if has_candidates {
            self.prepare.run(function, analyses);
            loops = loops::find(function, &markers, analyses);
        }

        let host = PromotionSettings::read();
        let mut promotions = Vec::new();
        let mut covered: HashSet<Block> = HashSet::new();
        for (number, (&header, body)) in (1..).zip(&loops) {
            if body.markers.is_empty() || covered.contains(&header) {
                continue;
            }
            let name = || format!("loop {number} of {}", function.display_name());
            match Promotion::new(module, &markers, header, body, host, order, analyses) {
                Ok(mut promotion) => {
                    let nest = body.inner.iter().chain([&header]);
                    let narrow =
                        |&header| Narrowing::plan(module, header, &loops[&header], analyses);
                    promotion.narrowings = nest.filter_map(narrow).collect();
                    debug!("promoted {}", name());
                    covered.extend(&body.inner);
                    promotions.push(promotion);
                }
                Err(obstacle) => debug!("did not promote {}: {obstacle}", name()),
            }
        }
        if !promotions.is_empty() {
            for promotion in promotions {
                promotion.apply(module, function, strategy.atomicity.promoted_sums);
            }
            analyses.invalidate(function);
            self.clean_up.run(function, analyses);
        }
        has_candidates
    }
}

/// Counters that get the same steps in the same blocks, and so share one register.
struct Sum {
    /// The markers of one of those counters.
    updates: Vec<Marker>,
}

impl Sum {
    fn keep_in(&self, total: Tally, module: &Module, function: Function, strips: &[Strip]) {
        let mut left = self.updates.clone();
        for strip in strips {
            let at_end = Cursor::before(module, strip.end);
            let mut narrow = None;
            left.retain(|update| {
                if let Some(step) = strip.narrow_step(module, update) {
                    let start = || Tally::start(module, function, step.get_type(), strip.start);
                    let narrow = *narrow.get_or_insert_with(start);
                    narrow.add(&Cursor::before(module, update.call), step);
                } else if let Some(step) = strip.whole_step(module, update) {
                    total.add(&at_end, step);
                } else {
                    return true;
                }
                false
            });
            if let Some(narrow) = narrow {
                total.add(&at_end, at_end.resize(narrow.read(&at_end), total.kind));
            }
        }
        for update in left {
            total.add(&Cursor::before(module, update.call), update.step());
        }
    }
}

index_vec::define_index_type! {
    struct SumIndex = u32;
}

/// How one loop nest is to be promoted.
///
/// It holds no step, since narrowing this nest or an earlier one may replace that value. A step is
/// read from its marker when it is needed.
struct Promotion {
    preheader: Block,
    /// The first instruction after each way out.
    exits: Vec<Instruction>,
    sums: IndexVec<SumIndex, Sum>,
    /// One marker of each counter, with its sum, in the order of their stores.
    flushes: Vec<(Marker, SumIndex)>,
    markers: Vec<Marker>,
    narrowings: Vec<Narrowing>,
    /// See [`lead`].
    lead: Vec<Marker>,
}

impl Promotion {
    fn new(
        module: &Module,
        markers: &Markers,
        header: Block,
        body: &Loop,
        host: PromotionSettings,
        order: &Order,
        analyses: &Analyses,
    ) -> Result<Self, Obstacle> {
        let is_allowed = host.enabled && (host.whole_nests || body.inner.is_empty());
        if !is_allowed {
            return Err(Obstacle::Forbidden);
        }
        if let Some(obstacle) = body.obstacle {
            return Err(obstacle);
        }
        let preheader = analyses.preheader(header).ok_or(Obstacle::ComputedJump)?;
        if !analyses.has_dedicated_exits(header) {
            return Err(Obstacle::ComputedJump);
        }
        let ends = |&header: &Block| analyses.has_known_trip_count(header);
        if !ends(&header) {
            return Err(Obstacle::UnknownTripCount);
        }
        if !body.inner.iter().all(ends) {
            return Err(Obstacle::UnknownInnerTripCount);
        }

        let mut by_counter: IndexMap<Pointer, Vec<Marker>> = IndexMap::new();
        for &marker in &body.markers {
            by_counter.entry(marker.counter()).or_default().push(marker);
        }
        let is_within_limit = host
            .most_counters
            .is_none_or(|most| by_counter.len() <= most);
        if !is_within_limit {
            return Err(Obstacle::Forbidden);
        }

        let mut sums: IndexMap<Vec<(Block, Int)>, Sum> = IndexMap::new();
        let mut flushes = Vec::new();
        for updates in by_counter.into_values() {
            let place = |marker: &Marker| (marker.call.block(), marker.step());
            let entry = sums.entry(updates.iter().map(place).collect());
            flushes.push((updates[0], SumIndex::new(entry.index())));
            entry.or_insert(Sum { updates });
        }
        if sums.len() > MOST_SUMS {
            return Err(Obstacle::TooManyCounters);
        }
        Ok(Self {
            preheader,
            exits: body
                .exits()
                .into_iter()
                .map(|exit| exit.start().expect("no catchswitch"))
                .collect(),
            sums: sums.into_values().collect(),
            flushes: sort_flushes(module, order, flushes).ok_or(Obstacle::NoSafeOrder)?,
            markers: body.markers.clone(),
            narrowings: Vec::new(),
            lead: lead::of(module, markers, order, body).ok_or(Obstacle::NegativeCount)?,
        })
    }

    fn apply(self, module: &Module, function: Function, always_atomic: bool) {
        let word = module.context().i64_type();
        let strips: Vec<_> = self
            .narrowings
            .iter()
            .map(|narrowing| narrowing.cut(module))
            .collect();
        let keep = |sum: &Sum| {
            let total = Tally::start(module, function, word, self.preheader.terminator());
            sum.keep_in(total, module, function, &strips);
            total
        };
        let tallies: IndexVec<SumIndex, _> = self.sums.iter().map(keep).collect();
        let before = Cursor::before(module, self.preheader.terminator());
        let mut in_advance: HashMap<Pointer, Int> = HashMap::new();
        for marker in &self.lead {
            marker::emit(&before, marker.addition());
            let amount = in_advance.entry(marker.counter()).or_insert(module.i64(0));
            *amount = amount.const_add(marker.step());
        }
        for position in self.exits {
            let cursor = Cursor::before(module, position);
            let totals: IndexVec<SumIndex, _> =
                tallies.iter().map(|tally| tally.read(&cursor)).collect();
            for &(marker, sum) in &self.flushes {
                let step = match in_advance.get(&marker.counter()) {
                    Some(amount) => cursor.add(totals[sum], amount.const_neg()),
                    None => totals[sum],
                };
                let flush = Addition {
                    counter: marker.counter(),
                    step,
                    atomic: marker.atomic || always_atomic,
                };
                marker::emit(&cursor, flush);
            }
        }
        self.markers.into_iter().for_each(Marker::erase);
    }
}

/// Each derived count first rises and then falls, so it is never below both its value before the
/// loop and its value after it. `None` if two counts ask for opposite orders.
fn sort_flushes(
    module: &Module,
    order: &Order,
    flushes: Vec<(Marker, SumIndex)>,
) -> Option<Vec<(Marker, SumIndex)>> {
    let mut graph = DiGraph::<_, ()>::new();
    let mut by_array: HashMap<_, Vec<_>> = HashMap::new();
    for flush in flushes {
        let node = graph.add_node(flush);
        let Some(term) = order.term(module, flush.0.counter()) else {
            continue;
        };
        let others = by_array.entry(term.array).or_default();
        for &(other_node, other) in others.iter() {
            match (
                order.must_precede(other, term),
                order.must_precede(term, other),
            ) {
                (true, true) => return None,
                (true, false) => _ = graph.add_edge(other_node, node, ()),
                (false, true) => _ = graph.add_edge(node, other_node, ()),
                (false, false) => {}
            }
        }
        others.push((node, term));
    }
    let sorted = toposort(&graph, None).ok()?;
    Some(sorted.into_iter().map(|node| graph[node]).collect())
}

/// A running total. It is kept in a stack slot, which `mem2reg` then turns into registers.
#[derive(Clone, Copy)]
struct Tally {
    slot: Pointer,
    kind: IntType,
}

impl Tally {
    /// It is set to 0 just before `position`.
    fn start(module: &Module, function: Function, kind: IntType, position: Instruction) -> Self {
        let top = function.entry_block().start();
        let slot = Cursor::before(module, top.expect("a body")).alloca(kind, "pgocount.sum");
        Cursor::before(module, position).store(slot, kind.const_zero());
        Self { slot, kind }
    }

    fn read(self, cursor: &Cursor) -> Int {
        cursor.load(self.kind, self.slot, "")
    }

    fn add(self, cursor: &Cursor, step: Int) {
        cursor.store(self.slot, cursor.add(self.read(cursor), step));
    }
}
