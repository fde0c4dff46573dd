//! True lines for the functions that were left abruptly, from what the plugin's option `precise` counts.
//!
//! LLVM's mapping gives all of a region one count, and derives some counts from others. Both are right as
//! long as every call returns once. The counts of a function's pieces show where that did not hold, and
//! only then are its lines taken from them.
//!
//! | Step | Module |
//! |---|---|
//! | a function's counters and those of its pieces, as one array | `tables` |
//! | each piece's count, and where control was lost or gained | `flow` |
//! | which pieces run equally often when every call returns | `classes` |
//! | the piece that gives a region its count on a line | `locate` |
//! | the lines that a call's arguments take | `text` |

mod classes;
mod flow;
mod locate;
mod tables;
mod text;

use std::os::unix::ffi::OsStrExt;

pub(crate) use tables::Tables;
pub(crate) use text::Texts;

use crate::decode::{Body, RegionKind};
use crate::evaluate::Evaluated;
use crate::mapping::{Mapping, Record};
use flow::Flow;
use locate::Locator;

/// What is known of one instantiation that was left abruptly.
pub(crate) struct Correction<'a> {
    body: &'a Body,
    /// One for each of the ways in which it was compiled, if it was left abruptly in that.
    locators: Vec<Locator<'a>>,
    /// What its other copies counted, if they ran: inline functions can have some without pieces.
    rest: Option<Evaluated<'a>>,
    /// For each virtual file, the region that it is expanded at, in the function's own file.
    uses: Vec<Option<usize>>,
}

impl<'a> Correction<'a> {
    /// `None` if every call came back once, or if nothing tells. `counters` are [joined](Tables).
    pub fn new(mapping: &'a Mapping, record: &Record, counters: &[u64]) -> Option<Self> {
        let body = mapping.body(record);
        let flows =
            (mapping.tables.split(record, body, counters)).map(|(table, it)| Flow::new(table, it));
        let flows = Vec::from_iter(flows.filter(|flow| !flow.breaks.is_empty()));
        if flows.is_empty() {
            return None;
        }
        let mut rest = counters[..body.counters as usize].to_vec();
        for flow in &flows {
            for (sum, own) in rest.iter_mut().zip(flow.function_counters(body)) {
                *sum = sum.wrapping_sub(own);
            }
        }
        // A kill between two updates can leave a difference too, but none of entries.
        let rest = Some(Evaluated::new(body, Some(&rest)))
            .filter(|it| it.value(body.regions[0].count) > 0);

        let path = mapping.source(mapping.files(record)[0]);
        let text = mapping.texts.get(path);
        let locator = |flow: Flow<'a>| {
            // Under a `#line` directive, debug information tells of another file than the mapping does.
            let has_lines = path
                .file_name()
                .is_some_and(|it| *it.as_bytes() == *flow.table.file_name);
            Locator::new(flow, body, has_lines, text.as_deref())
        };
        Some(Self {
            body,
            locators: flows.into_iter().map(locator).collect(),
            rest,
            uses: outermost_uses(body),
        })
    }

    pub fn calls(&self) -> u64 {
        self.add_up(0, |locator| locator.flow.counts[0])
    }

    /// Whether the lines of one region can be told apart.
    pub fn knows_lines(&self) -> bool {
        self.locators.iter().all(|it| it.has_anchors)
    }

    /// How often control came to a line of a region in a virtual file.
    pub fn count(&self, file: u32, region: usize, line: u32) -> u64 {
        if file == 0 {
            return self.add_up(region, |locator| locator.count(region, line));
        }
        // All of a macro's code has the location of its use.
        let (used_at, term) = (self.uses[file as usize], self.body.regions[region].count);
        self.add_up(region, |locator| {
            let mapped = locator.mapped.value(term).max(0);
            let Some(used_at) = used_at else {
                return mapped;
            };
            let expansion = &self.body.regions[used_at];
            match locator.count(used_at, expansion.start.line) {
                uses if uses == 0 || term == expansion.count => uses,
                _ => mapped,
            }
        })
    }

    fn add_up(&self, region: usize, count: impl Fn(&Locator) -> i64) -> u64 {
        let rest = (self.rest.as_ref()).map_or(0, |it| it.count(self.body.regions[region].count));
        let counts = self.locators.iter().map(|it| count(it).max(0) as u64);
        counts.fold(rest, u64::saturating_add)
    }
}

fn outermost_uses(body: &Body) -> Vec<Option<usize>> {
    let expansions = |file: usize| {
        (body.files[file].regions()).filter(|&it| body.regions[it].kind == RegionKind::Expansion)
    };
    let mut uses = vec![None; body.files.len()];
    let mut pending = Vec::from_iter(expansions(0).map(|region| (region, region)));
    while let Some((region, outermost)) = pending.pop() {
        let file = body.regions[region].expands as usize;
        uses[file] = Some(outermost);
        pending.extend(expansions(file).map(|inner| (inner, outermost)));
    }
    uses
}
