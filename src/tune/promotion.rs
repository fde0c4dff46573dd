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
//! `llvm-cov` derives by subtraction do not wrap.

use std::collections::HashSet;

use indexmap::IndexMap;
use log::debug;

use super::loops::{self, Loop, Obstacle};
use crate::llvm::{
    Analyses, Block, BlockExt, Cursor, Function, FunctionExt, InstructionExt, Int, Module,
    PassBuilder, Pipeline, Pointer,
};
use crate::marker::{self, Marker, Markers};
use crate::settings::{PromotionSettings, Settings};
use crate::update::Addition;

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
        _settings: &Settings,
        analyses: &Analyses,
    ) -> bool {
        let has_loops = function.count_basic_blocks() > 1 && !function.has_attribute("optnone");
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

        let host = PromotionSettings::new();
        let mut plans = Vec::new();
        let mut covered: HashSet<Block> = HashSet::new();
        for (number, (&header, body)) in (1..).zip(&loops) {
            if body.markers.is_empty() || covered.contains(&header) {
                continue;
            }
            let name = || format!("loop {number} of {}", function.display_name());
            match Plan::new(header, body, host, analyses) {
                Ok(plan) => {
                    debug!("promoted {}", name());
                    covered.extend(&body.inner);
                    plans.push(plan);
                }
                Err(obstacle) => debug!("did not promote {}: {obstacle}", name()),
            }
        }
        if !plans.is_empty() {
            for plan in plans {
                plan.apply(
                    module,
                    function,
                    host.atomic && _settings.bias != crate::bias::Bias::PerThread,
                );
            }
            analyses.invalidate(function);
            self.clean_up.run(function, analyses);
        }
        has_candidates
    }
}

/// Counters that get the same steps in the same blocks, and so share one register.
#[derive(Default)]
struct Sum {
    /// One marker's worth of each update.
    updates: Vec<Marker>,
}

struct Plan {
    preheader: Block,
    exits: Vec<Block>,
    sums: Vec<Sum>,
    /// Each counter with its sum, dominating ones first: a death amid the flush then finds no part
    /// counted before its whole.
    flushes: Vec<(Addition, usize)>,
    markers: Vec<Marker>,
}

impl Plan {
    fn new(
        header: Block,
        body: &Loop,
        host: PromotionSettings,
        analyses: &Analyses,
    ) -> Result<Self, Obstacle> {
        let require = |holds: bool, obstacle| holds.then_some(()).ok_or(obstacle);
        let is_allowed = host.enabled && (host.whole_nests || body.inner.is_empty());
        require(
            is_allowed && crate::knob("PROMOTE", 1) == 1,
            Obstacle::Forbidden,
        )?;
        body.obstacle.map_or(Ok(()), Err)?;
        let preheader = analyses.preheader(header).ok_or(Obstacle::ComputedJump)?;
        require(analyses.has_dedicated_exits(header), Obstacle::ComputedJump)?;
        let ends = |&header: &Block| {
            analyses.has_known_trip_count(header) || crate::knob("ANYLOOP", 0) == 1
        };
        require(ends(&header), Obstacle::UnknownTripCount)?;
        require(body.inner.iter().all(ends), Obstacle::UnknownInnerTripCount)?;

        let mut by_counter: IndexMap<Pointer, Vec<Marker>> = IndexMap::new();
        for &marker in &body.markers {
            by_counter
                .entry(marker.addition.counter)
                .or_default()
                .push(marker);
        }
        let is_within_limit = host
            .most_counters
            .is_none_or(|most| by_counter.len() <= most);
        require(is_within_limit, Obstacle::Forbidden)?;

        let mut sums: IndexMap<Vec<(Block, Int)>, Sum> = IndexMap::new();
        let mut flushes = Vec::new();
        for updates in by_counter.into_values() {
            let place = |marker: &Marker| (marker.call.block(), marker.addition.step);
            let entry = sums.entry(updates.iter().map(place).collect());
            flushes.push((updates[0].addition, entry.index()));
            entry.or_insert(Sum { updates });
        }
        require(
            sums.len() <= crate::knob("SUMS", MOST_SUMS as u64) as usize,
            Obstacle::TooManyCounters,
        )?;
        Ok(Self {
            preheader,
            exits: body.exits().into_iter().collect(),
            sums: sums.into_values().collect(),
            flushes,
            markers: body.markers.clone(),
        })
    }

    /// Keeps each sum in a stack slot, which `mem2reg` then turns into registers.
    fn apply(self, module: &Module, function: Function, always_atomic: bool) {
        let word = module.context().i64_type();
        let at_start =
            |block: Block| Cursor::before(module, block.start().expect("no catchswitch"));
        let entry = function.get_first_basic_block().expect("a body");
        let mut slots = Vec::new();
        for sum in &self.sums {
            let slot = at_start(entry).alloca(word, "pgocount.sum");
            Cursor::before(module, self.preheader.terminator()).store(slot, module.i64(0));
            for update in &sum.updates {
                let cursor = Cursor::before(module, update.call);
                let so_far = cursor.load(word, slot, "");
                cursor.store(slot, cursor.add(so_far, update.addition.step));
            }
            slots.push(slot);
        }
        for &exit in &self.exits {
            let cursor = at_start(exit);
            let totals: Vec<_> = slots
                .iter()
                .map(|&slot| cursor.load(word, slot, ""))
                .collect();
            for &(addition, sum) in &self.flushes {
                let flush = Addition {
                    counter: addition.counter,
                    step: totals[sum],
                    atomic: addition.atomic || always_atomic,
                };
                marker::emit(&cursor, flush);
            }
        }
        self.markers.into_iter().for_each(Marker::erase);
    }
}
