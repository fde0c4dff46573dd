//! Bounds how much if-conversion may flatten.
//!
//! Small branches that follow one another form a *chain*, which becomes a single block if all of
//! them turn into selects. LLVM's SLP vectoriser, DAG combiner and scheduler take far longer over
//! such a block than over the branches, and their time grows at least with the square of its length.
//!
//! A chain's length is its number of conditional updates, lifted or not. It therefore stays the same
//! from one run of if-conversion to the next.

use std::collections::HashMap;

use index_vec::{IndexVec, define_index_type};

use crate::llvm::Block;

/// A chain of at most this length is always flattened.
const SHORT_CHAIN: usize = 8;

/// A function's other chains are flattened if together they are no longer than this.
pub const MOST_FLATTENED: usize = 256;

define_index_type! { pub struct Chain = u32; }

/// One function's chains, which are to be followed in reverse post-order.
#[derive(Default)]
pub struct Chains {
    lengths: IndexVec<Chain, usize>,
    continued: HashMap<Block, Chain>,
}

impl Chains {
    /// The chain that goes on in `block`, or else a new one.
    pub fn enter(&mut self, block: Block) -> Chain {
        let continued = self.continued.remove(&block);
        continued.unwrap_or_else(|| self.lengths.push(0))
    }

    pub fn lengthen(&mut self, chain: Chain, updates: usize) {
        self.lengths[chain] += updates;
    }

    /// Where chains meet, the longest goes on.
    pub fn continue_in(&mut self, chain: Chain, block: Block) {
        let longest = self.continued.entry(block).or_insert(chain);
        if self.lengths[chain] > self.lengths[*longest] {
            *longest = chain;
        }
    }

    /// Tells of each chain whether it may be flattened.
    pub fn admit(self) -> IndexVec<Chain, bool> {
        let is_short = |length: &usize| *length <= SHORT_CHAIN;
        let long = self.lengths.iter().filter(|length| !is_short(length));
        let all_fit = long.sum::<usize>() <= MOST_FLATTENED;
        let is_admitted = |length| all_fit || is_short(length);
        self.lengths.iter().map(is_admitted).collect()
    }
}
