//! `show --json`. Hashes are strings, because many JSON readers round numbers past 2^53.

use std::io::Result;

use instrlower_profdata::{Format, Function, NameHash, ValueCount, ValueKind};
use serde_json::{Value, json};

use super::view::View;

pub(super) fn write(out: &mut Vec<u8>, view: &View) -> Result<()> {
    let (format, version) = match view.format {
        Format::Raw(version) => ("raw", Some(version)),
        Format::Indexed(version) => ("indexed", Some(version)),
        Format::Text => ("text", None),
    };
    let mut kinds = Vec::new();
    if view.kind.is_frontend_instrumentation() {
        kinds.push("frontend_instrumentation".into());
    }
    kinds.extend(view.kind.iter_names().map(|(name, _)| name.to_lowercase()));
    let mut document = json!({
        "format": format,
        "version": version,
        "kinds": kinds,
        "binary_ids": view.binary_ids(),
        "summary": {
            "functions": view.summary.functions,
            "counters": view.summary.counters,
            "max_function_count": view.summary.max_function_count,
            "max_internal_count": view.summary.max_internal_count,
            "total_count": view.summary.total,
        },
    });
    if view.lists_functions() {
        document["functions"] = view
            .listed()
            .into_iter()
            .map(|listed| function(view, listed))
            .collect();
    }
    if view.args.topn > 0 {
        let hottest = view.hottest().into_iter();
        document["top"] = hottest.map(|(function, count)| json!({ "name": text(&view.display_name(function.name())), "max_count": count })).collect();
    }
    if view.args.detailed_summary {
        let cutoffs = view.cutoffs().into_iter();
        document["cutoffs"] = cutoffs.map(|cutoff| json!({ "per_million": cutoff.per_million, "min_count": cutoff.min_count, "counters": cutoff.counters })).collect();
    }
    if view.args.temporal_profile_traces {
        let (traces, seen) = view.traces();
        let names = |hashes: &[NameHash]| {
            hashes
                .iter()
                .map(|&hash| name(view, hash))
                .collect::<Value>()
        };
        document["traces"] = traces
            .iter()
            .map(|trace| json!({ "weight": trace.weight, "functions": names(&trace.functions) }))
            .collect();
        document["traces_seen"] = seen.into();
    }
    serde_json::to_writer_pretty(&mut *out, &document)?;
    out.push(b'\n');
    Ok(())
}

fn text(name: &[u8]) -> Value {
    String::from_utf8_lossy(name).into()
}

fn name(view: &View, hash: NameHash) -> Value {
    view.name_of(hash).map_or(Value::Null, |name| text(&name))
}

fn function(view: &View, function: Function) -> Value {
    let mut object = json!({
        "name": text(&view.display_name(function.name())),
        "hash": format!("{:#018x}", function.hash().0),
        "counters": function.counters(),
    });
    if str::from_utf8(function.name()).is_err() {
        object["name_bytes"] = function.name().into();
    }
    if let Some(mark) = function.pseudo_count() {
        object["pseudo_count"] = format!("{mark:?}").to_lowercase().into();
    }
    if !function.bitmap().is_empty() {
        object["bitmap"] = function.bitmap().into();
    }
    for (kind, key) in [
        (ValueKind::CallTarget, "call_targets"),
        (ValueKind::MemoryOperationSize, "memory_operation_sizes"),
        (ValueKind::VTable, "vtables"),
    ] {
        let entry = |seen: &ValueCount| match kind {
            ValueKind::MemoryOperationSize => json!({ "size": seen.value, "count": seen.count }),
            _ => json!({ "name": name(view, NameHash(seen.value)), "count": seen.count }),
        };
        if let sites @ [_, ..] = function.value_sites(kind) {
            object[key] = sites
                .iter()
                .map(|site| site.iter().map(entry).collect::<Value>())
                .collect();
        }
    }
    object
}
