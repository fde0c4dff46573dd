//! A function as a network in which flow is conserved: what enters a node also leaves it.
//!
//! The edges are the branches, and the *stretches* of code between calls that may not come back.
//! Such a call ends a stretch at the node [`OUTSIDE`] and starts the next one there, so nothing is
//! assumed across it. A profile written during that call is therefore exact.
//!
//! A signal handler may write one anywhere else. For that, a stretch is updated as one only as far as
//! the [`Order`] allows, and each edge says in which [`Directions`] it may be derived.

use std::collections::{HashMap, HashSet};
use std::mem;

use index_vec::IndexVec;
use indexmap::IndexMap;
use inkwell::values::InstructionOpcode as Opcode;

use super::returns::Returns;
use super::tree::{Directions, Edge, EdgeIndex, Node, OUTSIDE};
use crate::ir::calls::is_real_call;
use crate::ir::marker::{Marker, Markers};
use crate::ir::order::{Differences, Order, Term};
use crate::llvm::{
    Analyses, Block, BlockExt, Function, Instruction, InstructionExt, Int, Module, Variable,
};

/// A computed `goto` with more targets than this is *wide*.
const MOST_TARGETS: u32 = 128;

/// The code generator does not try to copy a longer block into its predecessors.
const LONGEST_COPIED_BLOCK: usize = 6;

/// One of the counters that the profile holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SourceCounter {
    pub array: Variable,
    pub index: usize,
}

/// Source counters, with how much each gains from one run.
pub type Targets = IndexMap<SourceCounter, usize>;

/// Where a counter can go.
#[derive(Clone, Copy)]
pub enum Place {
    Before(Instruction),
    /// A branch that needs a block of its own first.
    CriticalEdge(Block, u32),
}

impl Place {
    pub fn position(self) -> Instruction {
        match self {
            Self::Before(instruction) => instruction,
            Self::CriticalEdge(from, successor) => {
                let block = from.split_critical_edge(successor);
                block.expect("an edge that can be split").terminator()
            }
        }
    }
}

/// Markers in one stretch that have the same computed step.
pub struct Batch {
    pub first: Instruction,
    pub step: Int,
    pub targets: Targets,
}

#[derive(Default)]
pub struct Flow {
    /// How many there are.
    pub nodes: usize,
    pub edges: IndexVec<EdgeIndex, Edge>,
    pub targets: IndexVec<EdgeIndex, Targets>,
    places: IndexVec<EdgeIndex, Option<Place>>,
    /// What a counter costs in code size, even if it never runs.
    fixed_cost: u64,
    pub batches: Vec<Batch>,
    /// The markers that `targets` and `batches` stand for.
    pub markers: Vec<Marker>,
    /// Whether `llvm-cov` subtracts any of the function's counters, or from one.
    pub has_terms: bool,
}

/// The part of a stretch that has been read so far.
struct Stretch {
    from: Node,
    place: Option<Place>,
    targets: Targets,
    /// The terms among `targets`.
    terms: Vec<Term>,
    /// The terms of the other updates that come after the first of `targets`.
    passed: Vec<Term>,
    batches: Vec<Batch>,
    /// For each step, the last of `batches` that has it, and where the later updates start in `all`.
    latest: HashMap<Int, (usize, usize)>,
    /// The terms of all updates.
    all: Vec<Term>,
}

impl Flow {
    pub fn of(
        module: &Module,
        function: Function,
        markers: &Markers,
        order: &Order,
        returns: &Returns,
        analyses: &Analyses,
    ) -> Self {
        let blocks = function.reverse_post_order();
        // The entry block starts at OUTSIDE, which is node 0.
        let starts: HashMap<Block, Node> =
            blocks.iter().copied().zip((0..).map(Node::new)).collect();
        let mut flow = Self {
            nodes: blocks.len(),
            fixed_cost: analyses.block_frequency(blocks[0]) / 64,
            ..Self::default()
        };
        let mut computed = HashSet::new();
        for marker in markers.in_function(function) {
            let term = order.term(module, marker.counter());
            flow.has_terms |= term.is_some();
            computed.extend(term.filter(|_| times(marker).is_none()));
        }
        let computed = Differences::of(order, computed);
        // Where a coroutine suspends, its frame may already be gone.
        let may_add_places = !function.is_unsplit_coroutine();
        let best_counted = short_targets_of_wide_jumps(&blocks, markers);
        for block in blocks {
            let frequency = match best_counted.contains(&block) {
                true => 0,
                false => analyses.block_frequency(block),
            };
            let terminator = block.terminator();
            // A counter before a bare return would come after its predecessors' tail calls.
            let place = (block.start())
                .filter(|_| may_add_places && terminator.get_opcode() != Opcode::Return)
                .map(Place::Before);
            let mut stretch = Stretch::new(starts[&block], place);
            for instruction in block.get_instructions() {
                if let Some(marker) = markers.read(instruction) {
                    let term = order.term(module, marker.counter());
                    if times(marker).is_some() && !order.may_hoist(term, &stretch.passed) {
                        let node = flow.add_node();
                        flow.close(stretch, node, frequency, &computed);
                        stretch = Stretch::new(node, None);
                    }
                    if stretch.take(module, order, marker, term) {
                        flow.markers.push(marker);
                    }
                } else if returns.may_leave(instruction) {
                    flow.close(stretch, OUTSIDE, frequency, &computed);
                    let is_before_branch = may_add_places && block.branch().is_some();
                    let place = is_before_branch.then_some(Place::Before(terminator));
                    stretch = Stretch::new(OUTSIDE, place);
                }
            }
            // A block that ends in `unreachable` gets a node with no way out, which says that its
            // last stretch never runs.
            let is_exit =
                block.successors().is_empty() && terminator.get_opcode() != Opcode::Unreachable;
            let end = if is_exit { OUTSIDE } else { flow.add_node() };
            flow.close(stretch, end, frequency, &computed);
            flow.add_branches(block, end, &starts, analyses, may_add_places);
        }
        flow
    }

    /// For option `precise`, under which control may stop anywhere. Each stretch of straight code between
    /// calls leads from [`OUTSIDE`] back there, so none follows from any other.
    pub fn unconserved(
        module: &Module,
        function: Function,
        markers: &Markers,
        order: &Order,
    ) -> Self {
        let mut flow = Self {
            nodes: 1,
            ..Self::default()
        };
        let nothing_computed = Differences::of(order, HashSet::new());
        let mut stretch = Stretch::new(OUTSIDE, None);
        for instruction in function.instructions() {
            if let Some(marker) = markers.read(instruction) {
                if stretch.take(module, order, marker, order.term(module, marker.counter())) {
                    flow.markers.push(marker);
                }
            } else if instruction.is_terminator() || is_real_call(instruction) {
                let ended = mem::replace(&mut stretch, Stretch::new(OUTSIDE, None));
                flow.close(ended, OUTSIDE, 0, &nothing_computed);
            }
        }
        flow
    }

    pub fn place(&self, edge: EdgeIndex) -> Place {
        self.places[edge].expect("a counted edge has a place")
    }

    fn add_node(&mut self) -> Node {
        self.nodes += 1;
        Node::new(self.nodes - 1)
    }

    fn add_edge(
        &mut self,
        ends: [Node; 2],
        place: Option<Place>,
        cost: u64,
        targets: Targets,
        directions: Directions,
    ) {
        self.edges.push(Edge {
            ends,
            cost: place.map(|_| cost.saturating_add(self.fixed_cost)),
            is_wanted: !targets.is_empty(),
            directions,
        });
        self.places.push(place);
        self.targets.push(targets);
    }

    /// `computed` are the counts that have a term with a computed step.
    fn close(&mut self, stretch: Stretch, to: Node, frequency: u64, computed: &Differences) {
        // A computed step counts what really ran, and may contradict any other path. So the
        // derivation's error may only raise the counts that depend on one.
        let terms = || stretch.terms.iter().copied();
        let directions = Directions {
            forward: !terms().any(|term| computed.is_any_lowered_by(term)),
            backward: !terms().any(|term| computed.is_any_raised_by(term)),
        };
        self.add_edge(
            [stretch.from, to],
            stretch.place,
            frequency,
            stretch.targets,
            directions,
        );
        self.batches.extend(stretch.batches);
    }

    /// Only a critical edge needs a place: any other runs as often as a stretch at one of its ends.
    fn add_branches(
        &mut self,
        block: Block,
        end: Node,
        starts: &HashMap<Block, Node>,
        analyses: &Analyses,
        may_add_places: bool,
    ) {
        let successors = block.successors();
        let can_split = may_add_places
            && successors.len() > 1
            && matches!(block.terminator().get_opcode(), Opcode::Br | Opcode::Switch);
        let mut seen = HashSet::new();
        let repeated: HashSet<_> = successors.iter().filter(|&&to| !seen.insert(to)).collect();
        for (index, to) in (0..).zip(&successors) {
            let is_critical =
                can_split && to.only_predecessor().is_none() && !repeated.contains(to);
            let place = is_critical.then_some(Place::CriticalEdge(block, index));
            // The new block also costs a jump.
            let cost = analyses.edge_frequency(block, index).saturating_mul(2);
            self.add_edge(
                [end, starts[to]],
                place,
                cost,
                Targets::new(),
                Directions::BOTH,
            );
        }
    }
}

impl Stretch {
    fn new(from: Node, place: Option<Place>) -> Self {
        Self {
            from,
            place,
            targets: Targets::new(),
            terms: Vec::new(),
            passed: Vec::new(),
            batches: Vec::new(),
            latest: HashMap::new(),
            all: Vec::new(),
        }
    }

    /// Tells whether the marker can be shared, and is now accounted for.
    fn take(&mut self, module: &Module, order: &Order, marker: Marker, term: Option<Term>) -> bool {
        let counter = source_counter(module, marker);
        match (counter, times(marker)) {
            (Some(counter), Some(times)) => {
                if self.targets.is_empty() {
                    self.place = Some(Place::Before(marker.call));
                }
                *self.targets.entry(counter).or_default() += times;
                self.terms.extend(term);
                self.all.extend(term);
                return true;
            }
            (Some(counter), None) => {
                *self
                    .batch_for(order, marker, term)
                    .targets
                    .entry(counter)
                    .or_default() += 1;
            }
            (None, _) => self.all.extend(term),
        }
        if !self.targets.is_empty() {
            self.passed.extend(term);
        }
        counter.is_some()
    }

    /// The last batch with the marker's step if the marker may move up to it, or else a new one.
    fn batch_for(&mut self, order: &Order, marker: Marker, term: Option<Term>) -> &mut Batch {
        let step = marker.step();
        let joined = (self.latest.get(&step).copied())
            .filter(|&(_, later)| order.may_hoist(term, &self.all[later..]));
        self.all.extend(term);
        if let Some((index, _)) = joined {
            return &mut self.batches[index];
        }
        self.latest
            .insert(step, (self.batches.len(), self.all.len()));
        self.batches.push(Batch {
            first: marker.call,
            step,
            targets: Targets::new(),
        });
        self.batches.last_mut().expect("the new batch")
    }
}

/// Blocks that are to keep a counter, however hot. Without one they are short enough for LLVM's block
/// placement to try to copy them, at a cost for each that is cubic in the jump's number of targets.
fn short_targets_of_wide_jumps(blocks: &[Block], markers: &Markers) -> HashSet<Block> {
    let is_wide = |block: &&Block| {
        block.terminator().get_opcode() == Opcode::IndirectBr
            && block.successor_count() > MOST_TARGETS
    };
    let is_code = |&instruction: &Instruction| {
        markers.read(instruction).is_none()
            && !instruction.is_annotation()
            && instruction.get_opcode() != Opcode::Phi
    };
    let may_be_copied = |block: &Block| {
        let mut code = block.get_instructions().filter(is_code);
        block.successor_count() > 1 && code.nth(LONGEST_COPIED_BLOCK).is_none()
    };
    let jumps = blocks.iter().filter(is_wide);
    let targets = jumps.flat_map(|jump| jump.successors());
    targets.filter(may_be_copied).collect()
}

/// The marker's step, if it is a constant that a table can hold.
fn times(marker: Marker) -> Option<usize> {
    let step = u32::try_from(marker.step().get_zero_extended_constant()?).ok()?;
    Some(step as usize)
}

/// The marker's counter, if a table may refer to it. A table outlives its function, so it may not
/// name a local symbol in a comdat that the linker could discard.
fn source_counter(module: &Module, marker: Marker) -> Option<SourceCounter> {
    let (array, offset) = module.variable_at(marker.counter())?;
    if array.is_local() && array.is_deduplicated() {
        return None;
    }
    let index = usize::try_from(offset).ok()? / size_of::<u64>();
    Some(SourceCounter { array, index })
}
