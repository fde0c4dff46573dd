//! Works out the counts of a function's regions from its counters.

use crate::decode::{Body, Operator, Term};
use crate::mapping::{Mapping, Record};
use crate::precise::Correction;

/// A body with the values of its counters and expressions.
pub(crate) struct Evaluated<'a> {
    pub body: &'a Body,
    /// Those of the counters, then those of the expressions, or none for a function that never ran.
    /// They are signed, since a sum may pass through negative values on its way.
    values: Vec<i64>,
    /// If the function is known to have been left abruptly.
    pub correction: Option<Box<Correction<'a>>>,
}

impl<'a> Evaluated<'a> {
    /// `counters` are [joined](crate::precise::Tables).
    pub fn of(mapping: &'a Mapping, record: &Record, counters: Option<&[u64]>) -> Self {
        Self {
            correction: counters
                .and_then(|it| Correction::new(mapping, record, it))
                .map(Box::new),
            ..Self::new(mapping.body(record), counters)
        }
    }

    /// `counters` has at least as many as `body` refers to.
    pub fn new(body: &'a Body, counters: Option<&[u64]>) -> Self {
        let counters = counters.map_or(&[][..], |all| &all[..body.counters as usize]);
        let mut new = Self {
            body,
            values: Vec::new(),
            correction: None,
        };
        if counters.iter().all(|&count| count == 0) {
            return new;
        }
        (new.values).reserve_exact(counters.len() + body.expressions.len());
        (new.values).extend(counters.iter().map(|&count| count as i64));
        for expression in &body.expressions {
            let [left, right] = expression.operands.map(|term| new.value(term));
            new.values.push(match expression.operator {
                Operator::Add => left.wrapping_add(right),
                Operator::Subtract => left.wrapping_sub(right),
            });
        }
        new
    }

    /// A difference is negative if updates were lost or a call never returned. It counts as 0.
    #[inline]
    pub fn count(&self, term: Term) -> u64 {
        match term {
            Term::Counter(_) => self.value(term) as u64,
            _ => self.value(term).max(0) as u64,
        }
    }

    pub fn calls(&self) -> u64 {
        (self.correction.as_ref())
            .map_or_else(|| self.count(self.body.regions[0].count), |it| it.calls())
    }

    /// Whether its regions and branches may be wrong, although its lines are right.
    pub fn is_uncertain(&self) -> bool {
        self.correction.is_some()
    }

    pub fn has_negative_count(&self) -> bool {
        let is_negative = |term| matches!(term, Term::Expression(_)) && self.value(term) < 0;
        let of_regions = self.body.regions.iter().map(|region| region.count);
        let of_branches = self.body.branches.iter().flat_map(|branch| branch.counts);
        self.values.iter().any(|&value| value < 0) && of_regions.chain(of_branches).any(is_negative)
    }

    #[inline]
    pub fn value(&self, term: Term) -> i64 {
        let index = match term {
            Term::Zero => return 0,
            Term::Counter(index) => index as usize,
            Term::Expression(index) => self.body.counters as usize + index as usize,
        };
        self.values.get(index).map_or(0, |&value| value)
    }
}
