//! Sums value sites.
//!
//! Files list a site by descending count. During a merge it is kept by value instead, and sorted
//! by count, stably, only when it must be truncated and at the end. The result is the same.

use std::cmp::Reverse;

use super::warnings::Problem;
use crate::profile::Site;
use crate::{ValueCount, ValueKind};

/// A value block has one byte for a site's number of values.
const MAX_VALUES: usize = u8::MAX as usize;

/// How many times an input counts.
#[derive(Clone, Copy)]
pub(super) struct Weight {
    pub factor: u64,
    pub like_llvm: bool,
}

/// `sum + count * factor`, saturating.
fn add_count(sum: u64, count: u64, factor: u64, report: &mut impl FnMut(Problem)) -> u64 {
    count
        .checked_mul(factor)
        .and_then(|count| count.checked_add(sum))
        .unwrap_or_else(|| {
            report(Problem::Overflow);
            u64::MAX
        })
}

/// Starts a sum from its first site. Until another is added, ties stay in the order of the file.
pub(super) fn first(
    site: &[ValueCount],
    kind: ValueKind,
    weight: Weight,
    scratch: &mut Site,
    report: &mut impl FnMut(Problem),
) -> Site {
    if site.len() > 1 {
        copy_by_value(site, kind, scratch, report);
    }
    let weighted = |seen: &ValueCount| ValueCount {
        count: add_count(0, seen.count, weight.factor, report),
        ..*seen
    };
    let mut sum = site.iter().map(weighted).collect();
    truncate(&mut sum, report);
    sum
}

/// Adds a site to a sum. A value can repeat, as every unknown callee is 0: the nth repeat in
/// `added` goes to the nth in `sum`.
pub(super) fn add(
    sum: &mut Site,
    added: &[ValueCount],
    kind: ValueKind,
    weight: Weight,
    scratch: &mut Site,
    report: &mut impl FnMut(Problem),
) {
    sum.sort_by_key(|seen| (seen.value, Reverse(seen.count)));
    if added.is_empty() {
        return;
    }
    copy_by_value(added, kind, scratch, report);
    let known = sum.len();
    let mut next = 0;
    for seen in scratch.iter() {
        next += sum[next..known]
            .iter()
            .take_while(|earlier| earlier.value < seen.value)
            .count();
        if next < known && sum[next].value == seen.value {
            sum[next].count = add_count(sum[next].count, seen.count, weight.factor, report);
            next += 1;
        } else if weight.like_llvm && weight.factor != 1 {
            report(Problem::UnweightedValue);
            sum.push(*seen);
        } else {
            sum.push(ValueCount {
                count: add_count(0, seen.count, weight.factor, report),
                ..*seen
            });
        }
    }
    if sum.len() > known {
        sum.sort_by_key(|seen| seen.value);
        truncate(sum, report);
    }
}

/// Copies a site in order of value, and reports a size that it lists twice.
#[inline(always)]
fn copy_by_value(
    site: &[ValueCount],
    kind: ValueKind,
    copy: &mut Site,
    report: &mut impl FnMut(Problem),
) {
    copy.clear();
    copy.extend_from_slice(site);
    copy.sort_by_key(|seen| seen.value);
    if kind == ValueKind::MemoryOperationSize && !copy.is_sorted_by(|a, b| a.value < b.value) {
        report(Problem::RepeatedSize);
    }
}

pub(super) fn sort_by_count(site: &mut [ValueCount]) {
    site.sort_by_key(|seen| Reverse(seen.count));
}

fn truncate(site: &mut Site, report: &mut impl FnMut(Problem)) {
    if site.len() > MAX_VALUES {
        sort_by_count(site);
        site.truncate(MAX_VALUES);
        report(Problem::TooManyValues);
    }
}
