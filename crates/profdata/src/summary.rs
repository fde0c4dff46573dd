//! The statistics from which compilers derive their thresholds for hot and cold code.

use crate::Function;

/// Totals over a set of functions. Those with pseudo-counts are left out.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The number of functions.
    pub functions: u64,
    /// The number of counters.
    pub counters: u64,
    /// The largest first counter.
    pub max_function_count: u64,
    /// The largest counter that is not a first.
    pub max_internal_count: u64,
    /// The sum of all counts, modulo 2^64.
    pub total: u64,
    /// The counts above zero, largest first.
    descending: Vec<u64>,
}

/// How few counters account for a share of the total.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cutoff {
    /// The share.
    pub per_million: u32,
    /// The smallest count among those counters.
    pub min_count: u64,
    /// Their number.
    pub counters: u64,
}

impl Summary {
    /// The shares, per million, that indexed profiles record.
    pub const DEFAULT_CUTOFFS: [u32; 16] = [
        10_000, 100_000, 200_000, 300_000, 400_000, 500_000, 600_000, 700_000, 800_000, 900_000,
        950_000, 990_000, 999_000, 999_900, 999_990, 999_999,
    ];

    /// Sums up `functions`.
    pub fn of<'a>(functions: impl IntoIterator<Item = Function<'a>>) -> Self {
        let mut summary = Self::default();
        for function in functions
            .into_iter()
            .filter(|function| function.pseudo_count().is_none())
        {
            let counts = function.counters();
            summary.functions += 1;
            summary.counters += counts.len() as u64;
            summary.max_function_count = summary.max_function_count.max(counts[0]);
            summary.max_internal_count = counts[1..]
                .iter()
                .copied()
                .fold(summary.max_internal_count, u64::max);
            summary
                .descending
                .extend(counts.iter().filter(|&&count| count != 0));
        }
        summary.total = summary
            .descending
            .iter()
            .copied()
            .fold(0, u64::wrapping_add);
        summary.descending.sort_unstable_by(|a, b| b.cmp(a));
        summary
    }

    /// The cutoff for each share, smallest share first. Equal counts are taken or left together.
    pub fn cutoffs(&self, per_million: &[u32]) -> Vec<Cutoff> {
        let mut shares = per_million.to_vec();
        shares.sort_unstable();
        let mut groups = self.descending.chunk_by(|a, b| a == b);
        let (mut sum, mut min_count, mut counters) = (0u64, 0, 0);
        let cutoff = |per_million: u32| {
            let target = u128::from(self.total) * u128::from(per_million) / 1_000_000;
            while u128::from(sum) < target
                && let Some(group) = groups.next()
            {
                min_count = group[0];
                counters += group.len() as u64;
                sum = sum.wrapping_add(min_count.wrapping_mul(group.len() as u64));
            }
            Cutoff {
                per_million,
                min_count,
                counters,
            }
        };
        shares.into_iter().map(cutoff).collect()
    }
}
