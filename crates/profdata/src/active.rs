//! Finds the records that measured anything.
//!
//! Most functions do not run in most runs. Finding those that did on the reading threads leaves
//! little for the merge, which takes one input at a time.

use crate::Profile;
use crate::profile::Span;

/// Their indexes, ascending.
pub(crate) fn active_records(profile: &Profile) -> Vec<u32> {
    let counters = RunningTotal::of(profile.counters.iter().map(|&count| count != 0));
    let bitmaps = RunningTotal::of(profile.bitmaps.iter().map(|&byte| byte != 0));
    let sites = RunningTotal::of(profile.sites.iter().map(|site| !site.is_empty()));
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
        // Storing always, and advancing sometimes, needs no branch.
        active[count] = index;
        count += usize::from(is_active);
    }
    active.truncate(count);
    active
}

/// Tells whether a span holds any marked item without a loop, whose varying length would be
/// mispredicted for nearly every function.
struct RunningTotal(Vec<u32>);

impl RunningTotal {
    fn of(marks: impl ExactSizeIterator<Item = bool>) -> Self {
        let mut totals = Vec::with_capacity(marks.len() + 1);
        let mut total = 0;
        totals.push(total);
        totals.extend(marks.map(move |marked| {
            total += u32::from(marked);
            total
        }));
        Self(totals)
    }

    fn any(&self, span: Span) -> bool {
        self.0[span.range().start] != self.0[span.range().end]
    }
}
