//! Keeps LLVM from unrolling the loops of a function that has very many, around eager updates.
//!
//! Each loop that is unrolled for a trip count known only at run time gets tests of that count.
//! Where the loops share one, InstCombine then takes cubic time to ask which tests dominate each use.

use crate::llvm::{Analyses, Module};

const MOST_LOOPS: usize = 128;

pub fn limit_unrolling(module: &Module, analyses: &Analyses) {
    for function in module.functions() {
        if function.blocks().nth(MOST_LOOPS).is_none() {
            continue;
        }
        analyses.invalidate(function);
        let is_header = |&block: &_| analyses.innermost_loop(block) == Some(block);
        let headers: Vec<_> = function.blocks().filter(is_header).collect();
        if headers.len() > MOST_LOOPS {
            for header in headers {
                analyses.disable_runtime_unrolling(header);
            }
        }
    }
}
