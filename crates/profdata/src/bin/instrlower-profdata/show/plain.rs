//! `show` in the layout of `llvm-profdata` 22, which scripts parse. A store's runs follow that.

use std::collections::BTreeMap;
use std::io::{Result, Write};
use std::path::Path;

use instrlower_profdata::{Format, Function, NameHash, ProfileKind, ValueKind};

use super::store::{Store, UnfinishedRun};
use super::view::View;

/// The words for one kind of value.
struct Labels {
    kind: ValueKind,
    site_count: &'static str,
    results: &'static str,
    statistics: &'static str,
}

const CALLS: Labels = Labels {
    kind: ValueKind::CallTarget,
    site_count: "Indirect Call Site Count",
    results: "Indirect Target Results",
    statistics: "indirect call sites",
};
const VTABLES: Labels = Labels {
    kind: ValueKind::VTable,
    site_count: "Number of instrumented vtables",
    results: "VTable Results",
    statistics: "vtable",
};
const SIZES: Labels = Labels {
    kind: ValueKind::MemoryOperationSize,
    site_count: "Number of Memory Intrinsics Calls",
    results: "Memory Intrinsic Size Results",
    statistics: "memory intrinsic calls sizes",
};

fn wanted_values(view: &View) -> impl Iterator<Item = &'static Labels> + Clone + use<> {
    let options = [
        (view.args.ic_targets, &CALLS),
        (view.args.show_vtables, &VTABLES),
        (view.args.memop_sizes, &SIZES),
    ];
    options
        .into_iter()
        .filter_map(|(wanted, labels)| wanted.then_some(labels))
}

/// Writes a line around a name, which need not be UTF-8.
fn name_line(out: &mut impl Write, before: &str, name: &[u8], after: &str) -> Result<()> {
    [before.as_bytes(), name, after.as_bytes(), b"\n"]
        .iter()
        .try_for_each(|part| out.write_all(part))
}

pub(super) fn write(out: &mut impl Write, view: &View) -> Result<()> {
    let args = view.args;
    if args.list_below_cutoff {
        writeln!(
            out,
            "The list of functions with the maximum counter less than {}:",
            args.value_cutoff
        )?;
    }
    if args.covered {
        let mut functions = view.functions.iter();
        return functions.try_for_each(|&function| write_covered(out, view, function));
    }
    if args.list_below_cutoff {
        write_below_cutoff(out, view)?;
    }
    let listed = view.listed();
    if !listed.is_empty() {
        writeln!(out, "Counters:")?;
    }
    listed
        .iter()
        .try_for_each(|&function| write_function(out, view, function))?;
    write_summary(out, view, listed.len())?;
    if args.topn > 0 {
        writeln!(
            out,
            "Top {} functions with the largest internal block counts: ",
            args.topn
        )?;
        for (function, count) in view.hottest() {
            name_line(
                out,
                "  ",
                &view.display_name(function.name()),
                &format!(", max count = {count}"),
            )?;
        }
    }
    if args.hot_func_list {
        write_hot_functions(out, view)?;
    }
    if !listed.is_empty() {
        wanted_values(view).try_for_each(|labels| write_site_statistics(out, labels, &listed))?;
    }
    if args.detailed_summary {
        write_cutoffs(out, view)?;
    }
    let ids = view.binary_ids();
    if args.binary_ids && (!ids.is_empty() || matches!(view.format, Some(Format::Indexed(_)))) {
        writeln!(out, "Binary IDs: ")?;
        ids.iter().try_for_each(|id| writeln!(out, "{id}"))?;
    }
    if args.profile_version {
        let version = match view.format {
            Some(Format::Raw(version)) => u64::from(version) | view.kind.bits(),
            Some(Format::Indexed(version)) => version.into(),
            Some(Format::Text) | None => 0,
        };
        writeln!(out, "Profile version: {version}")?;
    }
    if args.temporal_profile_traces {
        write_traces(out, view)?;
    }
    if view.store.is_present() {
        write_store(out, view.store)?;
    }
    Ok(())
}

/// Names a function if it ran.
pub(super) fn write_covered(out: &mut impl Write, view: &View, function: Function) -> Result<()> {
    if function.counters().iter().all(|&count| count == 0) {
        return Ok(());
    }
    name_line(out, "", &view.display_name(function.name()), "")
}

fn write_below_cutoff(out: &mut impl Write, view: &View) -> Result<()> {
    view.below_cutoff().try_for_each(|(function, max)| {
        let sum = function
            .counters()
            .iter()
            .copied()
            .fold(0, u64::wrapping_add);
        let counts = format!(": (Max = {max} Sum = {sum})");
        name_line(out, "  ", &view.display_name(function.name()), &counts)
    })
}

fn write_hot_functions(out: &mut impl Write, view: &View) -> Result<()> {
    let threshold = view.hot_threshold();
    writeln!(out, "# Hot count threshold: {threshold}")?;
    view.by_max_count()
        .into_iter()
        .take_while(|&(_, count)| count >= threshold)
        .try_for_each(|(function, _)| name_line(out, "", &view.display_name(function.name()), ""))
}

fn write_function(out: &mut impl Write, view: &View, function: Function) -> Result<()> {
    let mut counters = function.counters();
    name_line(out, "  ", &view.display_name(function.name()), ":")?;
    write!(
        out,
        "    Hash: {:#018x}\n    Counters: {}",
        function.hash().0,
        counters.len()
    )?;
    if let Some(mark) = function.pseudo_count() {
        return writeln!(out, "    <Pseudo{mark:?}>");
    }
    writeln!(out)?;
    if view.kind.is_frontend_instrumentation() {
        writeln!(out, "    Function count: {}", counters[0])?;
        counters = &counters[1..];
    }
    let values = wanted_values(view).filter(|labels| {
        labels.kind != SIZES.kind || !function.value_sites(labels.kind).is_empty()
    });
    for labels in values.clone() {
        writeln!(
            out,
            "    {}: {}",
            labels.site_count,
            function.value_sites(labels.kind).len()
        )?;
    }
    if view.args.counts {
        writeln!(out, "    Block counts: {counters:?}")?;
    }
    for labels in values {
        writeln!(out, "    {}:", labels.results)?;
        for (index, site) in function.value_sites(labels.kind).iter().enumerate() {
            let total = site
                .iter()
                .map(|seen| seen.count)
                .fold(0, u64::saturating_add)
                .max(1);
            for seen in site {
                let value = match labels.kind {
                    ValueKind::MemoryOperationSize => {
                        format!("{:4}", seen.value).into_bytes().into()
                    }
                    _ => view.name_of(NameHash(seen.value)).unwrap_or_default(),
                };
                let share = seen.count as f64 * 100.0 / total as f64;
                name_line(
                    out,
                    &format!("\t[ {index:2}, "),
                    &value,
                    &format!(", {:10} ] ({share:.2}%)", seen.count),
                )?;
            }
        }
    }
    Ok(())
}

fn write_summary(out: &mut impl Write, view: &View, listed: usize) -> Result<()> {
    if view.kind.is_frontend_instrumentation() {
        writeln!(out, "Instrumentation level: Front-end")?;
    } else {
        let entry_first = u8::from(
            view.kind
                .contains(ProfileKind::FUNCTION_ENTRY_INSTRUMENTATION),
        );
        let loop_entries = u8::from(
            view.kind
                .contains(ProfileKind::LOOP_ENTRIES_INSTRUMENTATION),
        );
        writeln!(
            out,
            "Instrumentation level: IR  entry_first = {entry_first}  instrument_loop_entries = {loop_entries}"
        )?;
    }
    if view.lists_functions() {
        writeln!(out, "Functions shown: {listed}")?;
    }
    let summary = &view.summary;
    writeln!(out, "Total functions: {}", summary.functions)?;
    writeln!(
        out,
        "Maximum function count: {}",
        summary.max_function_count
    )?;
    writeln!(
        out,
        "Maximum internal block count: {}",
        summary.max_internal_count
    )?;
    writeln!(out, "Total number of blocks: {}", summary.counters)?;
    writeln!(out, "Total count: {}", summary.total)?;
    if let cutoff @ 1.. = view.args.value_cutoff {
        let below = view.below_cutoff().count() as u64;
        for (relation, count) in [("<", below), (">=", summary.functions - below)] {
            writeln!(
                out,
                "Number of functions with maximum count ({relation} {cutoff}): {count}"
            )?;
        }
    }
    Ok(())
}

fn write_site_statistics(out: &mut impl Write, labels: &Labels, listed: &[Function]) -> Result<()> {
    let counted = listed
        .iter()
        .filter(|function| function.pseudo_count().is_none());
    let mut sites_by_size = BTreeMap::<usize, usize>::new();
    for site in counted.flat_map(|function| function.value_sites(labels.kind)) {
        *sites_by_size.entry(site.len()).or_default() += 1;
    }
    writeln!(out, "Statistics for {} profile:", labels.statistics)?;
    writeln!(
        out,
        "  Total number of sites: {}",
        sites_by_size.values().sum::<usize>()
    )?;
    sites_by_size.remove(&0);
    writeln!(
        out,
        "  Total number of sites with values: {}",
        sites_by_size.values().sum::<usize>()
    )?;
    let values: usize = sites_by_size.iter().map(|(size, sites)| size * sites).sum();
    writeln!(out, "  Total number of profiled values: {values}")?;
    writeln!(out, "  Value sites histogram:\n\tNumTargets, SiteCount")?;
    sites_by_size
        .iter()
        .try_for_each(|(size, sites)| writeln!(out, "\t{size}, {sites}"))
}

fn write_cutoffs(out: &mut impl Write, view: &View) -> Result<()> {
    writeln!(out, "Detailed summary:")?;
    for cutoff in view.cutoffs() {
        let blocks = 100.0 * cutoff.counters as f32 / view.summary.counters.max(1) as f32;
        let share = f64::from(cutoff.per_million) / 10_000.0;
        let (counters, min_count) = (cutoff.counters, cutoff.min_count);
        writeln!(
            out,
            "{counters} blocks ({blocks:.2}%) with count >= {min_count} account for {share}% of the total counts."
        )?;
    }
    Ok(())
}

fn write_traces(out: &mut impl Write, view: &View) -> Result<()> {
    let (traces, seen) = view.traces();
    writeln!(
        out,
        "Temporal Profile Traces (samples={} seen={seen}):",
        traces.len()
    )?;
    for (index, trace) in traces.iter().enumerate() {
        writeln!(
            out,
            "  Temporal Profile Trace {index} (weight={} count={}):",
            trace.weight,
            trace.functions.len()
        )?;
        for &hash in &trace.functions {
            name_line(out, "    ", &view.name_of(hash).unwrap_or_default(), "")?;
        }
    }
    Ok(())
}

fn write_store(out: &mut impl Write, store: &Store) -> Result<()> {
    writeln!(out, "Total runs: {}", store.runs())?;
    for name in &store.tests {
        writeln!(out, "Test: {:?}", String::from_utf8_lossy(name))?;
    }
    for (image, runs) in store.images() {
        writeln!(out, "Image: {}", printable(&image.path))?;
        writeln!(
            out,
            "  Build ID: {}",
            image.build_id.as_deref().unwrap_or("none")
        )?;
        writeln!(out, "  Runs: {}", runs.count)?;
        let mut unfinished = runs.unfinished();
        if unfinished.len() == 0 {
            continue;
        }
        writeln!(
            out,
            "  Runs that ended abruptly (by a signal, _exit or exec) or are still running: {}",
            unfinished.len()
        )?;
        unfinished.try_for_each(|run| write_unfinished_run(out, run))?;
    }
    Ok(())
}

fn write_unfinished_run(out: &mut impl Write, unfinished: &UnfinishedRun) -> Result<()> {
    let (file, run) = (printable(&unfinished.file), &unfinished.run);
    writeln!(out, "    {file}: started {}", unfinished.start_time())?;
    match run.first_process {
        Some(first) if first.exited => writeln!(
            out,
            "      First process: pid {}, exited normally",
            first.id
        )?,
        Some(first) => writeln!(out, "      First process: pid {}, no normal exit", first.id)?,
        None => writeln!(out, "      First process: has not begun to count")?,
    }
    let children = run.children.iter().filter(|child| !child.exited);
    let ids: Vec<_> = children.map(|child| child.id.to_string()).collect();
    if !ids.is_empty() {
        let (some, all, ids) = (ids.len(), run.children.len(), ids.join(", "));
        writeln!(
            out,
            "      Forked children with no normal exit: {some} of {all}, pid {ids}"
        )?;
    }
    Ok(())
}

/// A path with escapes for the control characters that a terminal would obey, and for bytes that
/// are not UTF-8.
fn printable(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            match character.is_control() {
                true => text.extend(character.escape_default()),
                false => text.push(character),
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}
