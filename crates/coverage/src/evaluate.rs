//! Works out the counts of a function's regions from its counters.

use crate::decode::{Body, Operator, Term};

/// A body with the values of its counters and expressions.
pub(crate) struct Evaluated<'a> {
    pub body: &'a Body,
    /// Empty for a function that never ran, as is `expressions`.
    counters: &'a [u64],
    /// Signed, since a sum may pass through negative values on its way.
    expressions: Box<[i64]>,
}

impl<'a> Evaluated<'a> {
    pub fn new(body: &'a Body, counters: Option<&'a [u64]>) -> Self {
        let counters = counters.filter(|counters| counters.iter().any(|&count| count != 0));
        let mut expressions = Vec::new();
        if let Some(counters) = counters {
            expressions.reserve_exact(body.expressions.len());
            for expression in &body.expressions {
                let [left, right] =
                    (expression.operands).map(|it| value(it, counters, &expressions));
                expressions.push(match expression.operator {
                    Operator::Add => left.wrapping_add(right),
                    Operator::Subtract => left.wrapping_sub(right),
                });
            }
        }
        Self {
            body,
            counters: counters.unwrap_or_default(),
            expressions: expressions.into(),
        }
    }

    /// A difference is negative if updates were lost or a call never returned. It counts as 0.
    #[inline]
    pub fn count(&self, term: Term) -> u64 {
        let value = value(term, self.counters, &self.expressions);
        match term {
            Term::Counter(_) => value as u64,
            _ => value.max(0) as u64,
        }
    }

    pub fn has_negative_count(&self) -> bool {
        let is_negative =
            |term| matches!(term, Term::Expression(index) if self.expressions[index as usize] < 0);
        let of_regions = self.body.regions.iter().map(|region| region.count);
        let of_branches = self.body.branches.iter().flat_map(|branch| branch.counts);
        self.expressions.iter().any(|&value| value < 0)
            && of_regions.chain(of_branches).any(is_negative)
    }
}

#[inline]
fn value(term: Term, counters: &[u64], expressions: &[i64]) -> i64 {
    match term {
        Term::Zero => 0,
        Term::Counter(index) => counters.get(index as usize).map_or(0, |&it| it as i64),
        Term::Expression(index) => expressions.get(index as usize).map_or(0, |&it| it),
    }
}
