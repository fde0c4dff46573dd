//! Finds the active records: those with a nonzero counter, a bitmap bit or a profiled value.
//!
//! Most functions do not run in most runs. Finding those that did on the reading threads leaves
//! little for the merge, which takes one input at a time.

use crate::Profile;
use crate::profile::Span;

/// Their indexes, ascending.
pub(crate) fn active_records(profile: &Profile) -> Vec<u32> {
    let counters = PrefixSum::of(profile.counters.iter().map(|&count| count != 0));
    let bitmaps = PrefixSum::of(profile.bitmaps.iter().map(|&byte| byte != 0));
    let sites = PrefixSum::of(profile.sites.iter().map(|site| !site.is_empty()));
    let only_counters = profile.bitmaps.is_empty() && profile.sites.is_empty();
    let records = &profile.table.records;
    let counter_spans = profile.table.counter_spans();
    let mut active = vec![0; records.len()];
    let mut count = 0;
    for (index, (&counter_span, record)) in (0..).zip(counter_spans.iter().zip(records)) {
        let mut is_active = counters.any(counter_span);
        if !only_counters {
            is_active |= bitmaps.any(record.bitmap) | sites.any(record.sites.all());
        }
        // A branchless filter: the next record overwrites an inactive one.
        active[count] = index;
        count += usize::from(is_active);
    }
    active.truncate(count);
    active
}

/// Counts the set flags before each position, to tell in constant time whether a span has any.
/// A loop over each span would mispredict its exit for nearly every function.
struct PrefixSum(Vec<u32>);

impl PrefixSum {
    fn of(flags: impl ExactSizeIterator<Item = bool>) -> Self {
        let mut totals = Vec::with_capacity(flags.len() + 1);
        let mut total = 0;
        totals.push(total);
        totals.extend(flags.map(move |is_set| {
            total += u32::from(is_set);
            total
        }));
        Self(totals)
    }

    fn any(&self, span: Span) -> bool {
        self.0[span.range().start] != self.0[span.range().end]
    }
}
