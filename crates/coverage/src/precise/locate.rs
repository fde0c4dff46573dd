//! Finds the piece whose count is that of a region on one line.
//!
//! An *anchor* is the place of one instruction, with its piece. Control has reached a place when it has
//! reached the first to run of the region's anchors from there on. Many lines have none after them, such
//! as closing braces, and some of rustc's regions have none at all. Those go by the [classes](super::classes).

use std::cmp::Reverse;

use foldhash::HashMap;

use super::classes::{Classes, arbitrary_count};
use super::flow::{Flow, counters_of};
use super::text::Text;
use crate::Position;
use crate::decode::{Body, RegionKind, Term};
use crate::evaluate::Evaluated;
use crate::view::span;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Anchor {
    place: Position,
    /// Of the pieces of one class, the one with the lower number runs first.
    piece: usize,
}

/// The anchors of a region, and of those in it that have the same count in the mapping.
#[derive(Default)]
struct Group {
    /// In order.
    anchors: Vec<Anchor>,
    /// For each, the first piece to run among it and those after it.
    first_from: Vec<usize>,
    /// For each, the last piece to run among it and those before it.
    last_until: Vec<usize>,
}

/// What has one class.
#[derive(Default)]
struct Class {
    anchors: Vec<Anchor>,
    /// In the order in which they run.
    pieces: Vec<usize>,
    branch: Option<(usize, usize)>,
}

pub(super) struct Locator<'a> {
    pub flow: Flow<'a>,
    /// Whether any of its instructions have places among its lines. If not, a region has one count.
    pub has_anchors: bool,
    /// What the mapping makes of these pieces' counts.
    pub mapped: Evaluated<'a>,
    region_classes: Evaluated<'a>,
    /// With any counts at all for the pieces, only regions for which no code was made have 0.
    possible: Evaluated<'a>,
    classes: HashMap<i64, Class>,
    /// By the index of the outermost region.
    groups: HashMap<usize, Group>,
    group_of: HashMap<usize, usize>,
    /// The first region that has each count in the mapping.
    first_users: HashMap<Term, usize>,
    /// The region around each that lies in another.
    parents: HashMap<usize, usize>,
    /// For each piece, the one of its class that runs just before it, and the place of its last anchor.
    order: Vec<(Option<usize>, Option<Position>)>,
    /// The outermost region of code that starts at each place.
    starting_at: HashMap<Position, usize>,
    /// Each break that has a place, in order, with what was lost there.
    losses: Vec<(Anchor, i64)>,
    /// The break at a piece's end.
    breaks: HashMap<usize, (Option<Position>, i64)>,
}

impl<'a> Locator<'a> {
    pub fn new(flow: Flow<'a>, body: &'a Body, has_lines: bool, text: Option<&Text>) -> Self {
        let (table, (start, end)) = (flow.table, span(body));
        // A default argument or a member's initialiser lies elsewhere.
        let is_inside =
            |place: &Position| has_lines && (start.line..=end.line).contains(&place.line);
        let places = |piece: usize| table.locations(piece).iter().copied().filter(is_inside);
        let anchors_of = |piece| places(piece).map(move |place| Anchor { place, piece });
        let mut anchors = Vec::from_iter((0..table.pieces.len()).flat_map(anchors_of));

        // All of a macro's pieces have one place.
        let first_at = HashMap::from_iter(anchors.iter().rev().map(|it| (it.place, it.piece)));
        let (mut losses, mut breaks) = (Vec::new(), HashMap::default());
        for it in &flow.breaks {
            let mut place = if it.is_at_start {
                places(it.piece).min()
            } else {
                places(it.piece).next_back()
            };
            if !it.is_at_start {
                // A call's arguments come before it, though constant ones have no instructions.
                let closing =
                    (text.zip(place)).and_then(|(text, call)| text.end_of_call(call, end.line));
                if let Some(closing) = closing.filter(|_| table.successors(it.piece).len() < 2) {
                    let pieces = place
                        .map(|call| first_at[&call])
                        .into_iter()
                        .chain([it.piece]);
                    anchors.extend(pieces.map(|piece| Anchor {
                        place: closing,
                        piece,
                    }));
                    place = Some(closing);
                }
                breaks.insert(it.piece, (place, it.lost));
            }
            losses.extend(place.map(|place| {
                (
                    Anchor {
                        place,
                        piece: it.piece,
                    },
                    it.lost,
                )
            }));
        }
        anchors.sort_unstable();
        losses.sort_unstable();

        let Classes { of_piece, branches } = Classes::of(table);
        let mut classes = HashMap::<i64, Class>::default();
        let mut order = vec![(None, None); of_piece.len()];
        for (piece, &class) in of_piece.iter().enumerate() {
            let pieces = &mut classes.entry(class).or_default().pieces;
            // Those of class 0 lie on many paths.
            let leads_here =
                |&before: &usize| class != 0 || table.successors(before).any(|it| it == piece);
            order[piece].0 = pieces.last().copied().filter(leads_here);
            pieces.push(piece);
        }
        for &anchor in &anchors {
            order[anchor.piece].1 = Some(anchor.place);
            (classes.entry(of_piece[anchor.piece]).or_default().anchors).push(anchor);
        }
        for (from, to, class) in branches {
            classes.entry(class).or_default().branch = Some((from, to));
        }
        let arbitrary = Vec::from_iter((0..of_piece.len()).map(arbitrary_count));
        let regions = body.files[0].regions().rev();
        let regions = regions.filter(|&it| body.regions[it].kind == RegionKind::Code);
        let first_users = regions.map(|it| (body.regions[it].count, it)).collect();
        let mut locator = Self {
            mapped: Evaluated::new(body, Some(&flow.function_counters(body))),
            region_classes: Evaluated::new(body, Some(&counters_of(table, body, &of_piece))),
            possible: Evaluated::new(body, Some(&counters_of(table, body, &arbitrary))),
            flow,
            has_anchors: !anchors.is_empty(),
            first_users,
            classes,
            groups: HashMap::default(),
            group_of: HashMap::default(),
            parents: HashMap::default(),
            order,
            starting_at: HashMap::default(),
            losses,
            breaks,
        };
        locator.deal_out(&anchors);
        locator.tidy_groups(&of_piece);
        locator
    }

    /// Gives each anchor to the group of the innermost region around it.
    fn deal_out(&mut self, anchors: &[Anchor]) {
        let body = self.mapped.body;
        let regions = &body.regions;
        let is_code =
            |&it: &usize| matches!(regions[it].kind, RegionKind::Code | RegionKind::Expansion);
        let mut unopened = Vec::from_iter(body.files[0].regions().filter(is_code));
        unopened.sort_by_key(|&it| (regions[it].start, Reverse(regions[it].end)));
        let mut unopened = unopened.into_iter().peekable();
        let mut open: Vec<usize> = Vec::new();
        // A last round opens the regions that come after all anchors.
        for anchor in anchors.iter().map(Some).chain([None]) {
            let is_due =
                |&it: &usize| anchor.is_none_or(|anchor| regions[it].start <= anchor.place);
            while let Some(region) = unopened.next_if(is_due) {
                let start = regions[region].start;
                while open.pop_if(|it| regions[*it].end <= start).is_some() {}
                let parent = open
                    .last()
                    .filter(|&&it| regions[it].count == regions[region].count);
                self.group_of
                    .insert(region, parent.map_or(region, |it| self.group_of[it]));
                self.starting_at.entry(start).or_insert(region);
                self.parents.extend(open.last().map(|&it| (region, it)));
                open.push(region);
            }
            let Some(&anchor) = anchor else { break };
            // rustc puts a return just after the closing brace.
            while open.pop_if(|it| regions[*it].end < anchor.place).is_some() {}
            let around = open
                .iter()
                .rev()
                .find(|&&it| regions[it].end > anchor.place);
            if let Some(owner) = around.or(open.last()) {
                (self.groups.entry(self.group_of[owner]).or_default().anchors).push(anchor);
            }
        }
    }

    /// A loop's jump back and a clean-up have places in regions that they are no part of.
    fn tidy_groups(&mut self, of_piece: &[i64]) {
        for (&region, group) in &mut self.groups {
            let region = &self.mapped.body.regions[region];
            let class = self.region_classes.value(region.count);
            let mut classes = group.anchors.iter().map(|anchor| of_piece[anchor.piece]);
            let has_pieces = class != 0 && self.classes.contains_key(&class);
            if has_pieces || classes.any(|it| it == class) {
                group.anchors.retain(|it| of_piece[it.piece] == class);
            } else if let Some(first) = group.anchors.iter().map(|it| it.piece).min() {
                // Ways that share a coroutine's clean-up seem to cross there, so that no class after it is the mapping's.
                (group.anchors).retain(|it| of_piece[it.piece] == of_piece[first]);
            }
            let pieces = || group.anchors.iter().map(|anchor| anchor.piece);
            group.last_until = running(pieces(), usize::max);
            group.first_from = running(pieces().rev(), usize::min);
            group.first_from.reverse();
        }
    }

    /// How often control came to a line of a region in the function's own file.
    pub fn count(&self, index: usize, line: u32) -> i64 {
        let regions = &self.mapped.body.regions;
        let region = &regions[index];
        if self.possible.value(region.count) == 0 {
            return 0;
        }
        if (index, line) == (0, region.start.line) {
            return self.flow.counts[0];
        }
        // The space before a statement goes with it.
        if region.kind == RegionKind::Gap
            && let Some(&next) = self.starting_at.get(&region.end)
        {
            return self.count(next, region.end.line);
        }
        let place = region.start.max(Position { line, column: 1 });
        let outermost = self.group_of.get(&index);
        // rustc's regions do not nest, and it gives a call and each of its arguments their own.
        let is_alone = outermost.is_none_or(|it| !self.parents.contains_key(it));
        let count_at = |piece| match is_alone {
            true => self.flow.counts[self.first_to_pass(piece, place)],
            false => self.flow.counts[piece],
        };
        let Some(group) =
            (outermost.and_then(|it| self.groups.get(it))).filter(|it| !it.anchors.is_empty())
        else {
            // Code in a macro's arguments has no places of its own, but a counter is as good as one.
            let starts_counter = matches!(region.count, Term::Counter(_))
                && self.first_users.get(&region.count) == Some(&index);
            let class = self.classes.get(&self.region_classes.value(region.count));
            let last = class.and_then(|it| it.anchors.last());
            let is_past_anchors = last.is_none_or(|it| it.place < place);
            if !is_alone && starts_counter && line == region.start.line && is_past_anchors {
                return self.mapped.value(region.count);
            }
            let by_class = self.count_by_class(region.count, place, count_at);
            return by_class.unwrap_or_else(|| match self.parents.get(&index) {
                Some(&parent) if self.count(parent, region.start.line) <= 0 => 0,
                _ => self.mapped.value(region.count),
            });
        };
        let next = group.anchors.partition_point(|anchor| anchor.place < place);
        // One that has had no anchor yet, such as a constant argument's, goes with the region around it.
        let has_begun = group.anchors[..next]
            .last()
            .is_some_and(|it| it.place >= region.start);
        let end = (outermost.filter(|_| !has_begun)).map_or(region.end, |&it| regions[it].end);
        let is_next_inside = (group.anchors.get(next)).is_some_and(|it| it.place <= end);
        match next.checked_sub(1).filter(|_| !is_next_inside) {
            Some(last) => {
                // Code of its class may follow in other regions, as after a `try`.
                let own = group.anchors[last];
                let class = self.region_classes.value(region.count);
                let others = (self.classes.get(&class).filter(|_| class != 0))
                    .map_or(&[][..], |it| &it.anchors);
                let other = others[..others.partition_point(|it| it.place < place)].last();
                let last_anchor = other.map_or(own, |&other| other.max(own));
                self.count_after(
                    last_anchor.piece.max(group.last_until[last]),
                    last_anchor.place,
                    place,
                )
            }
            None => count_at(group.first_from[next]),
        }
    }

    /// Goes back over the pieces that run before one, but lie after `place`: a call's arguments.
    fn first_to_pass(&self, mut piece: usize, place: Position) -> usize {
        let mut first = piece;
        while let (Some(before), _) = self.order[piece] {
            piece = before;
            match self.order[piece] {
                (_, Some(last)) if last < place => break,
                (_, Some(_)) => first = piece,
                (_, None) => {}
            }
        }
        first
    }

    /// What is left at `place` of the runs of a piece that has come as far as `reached`.
    fn count_after(&self, piece: usize, reached: Position, place: Position) -> i64 {
        // In `f(a && g())`, `g` lies after the piece that `f` returns to, but has run before it.
        let later = &self.losses[self.losses.partition_point(|(at, _)| at.place <= reached)..];
        let in_between = (later.iter().take_while(|(at, _)| at.place < place))
            .filter(|(at, _)| at.piece >= piece)
            .fold(0_i64, |sum, &(_, lost)| sum.wrapping_add(lost));
        let own = (self.breaks.get(&piece)).filter(|(at, _)| at.is_none_or(|at| at <= reached));
        let lost = in_between.wrapping_add(own.map_or(0, |&(_, lost)| lost));
        self.flow.counts[piece].wrapping_sub(lost)
    }

    fn count_by_class(
        &self,
        term: Term,
        place: Position,
        count_at: impl Fn(usize) -> i64,
    ) -> Option<i64> {
        let (counts, number) = (&self.flow.counts, self.region_classes.value(term));
        let Some(class) = self.classes.get(&number) else {
            // rustc keeps the region of a branch that a constant rules out.
            return (number == 0).then_some(0);
        };
        if !self.has_anchors
            && let Some(&first) = class.pieces.first()
        {
            return Some(counts[first]);
        }
        let next = class.anchors.partition_point(|anchor| anchor.place < place);
        if let Some(anchor) = class.anchors.get(next) {
            return Some(count_at(anchor.piece));
        }
        if number == 0 {
            let last = class.anchors.last();
            return Some(last.map_or(0, |it| self.count_after(it.piece, it.place, place)));
        }
        class.pieces.last().map(|&last| counts[last]).or_else(|| {
            // An `if` with no `else` has a region for that, and no piece.
            let (from, to) = class.branch?;
            let others = self.flow.table.successors(from).filter(|&it| it != to);
            let left = others.fold(counts[from], |left, other| left.wrapping_sub(counts[other]));
            Some(left.min(counts[to]))
        })
    }
}

/// The result so far, after each item.
fn running(items: impl Iterator<Item = usize>, combine: fn(usize, usize) -> usize) -> Vec<usize> {
    let step = |so_far: &mut Option<usize>, item| {
        Some(*so_far.insert(so_far.map_or(item, |it| combine(it, item))))
    };
    items.scan(None, step).collect()
}
