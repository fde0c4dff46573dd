//! `show --json`. Hashes are strings, because many JSON readers round numbers past 2^53.
//!
//! Whatever grows with the profile is serialised as it is visited. Keys are in alphabetical order.

use std::io::{self, Write};

use instrlower_profdata::{
    Cutoff, Format, Function, NameHash, Process, Trace, ValueCount, ValueKind,
};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value, json};

use super::store::{Image, Runs, Store, UnfinishedRun};
use super::view::View;

pub(super) fn write(out: &mut impl Write, view: &View) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, &Document(view))?;
    writeln!(out)
}

/// An array that is never collected.
struct Array<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Array<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

struct Document<'a>(&'a View<'a>);

impl Serialize for Document<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let view = self.0;
        let (format, version) = match view.format {
            Some(Format::Raw(version)) => ("raw", Some(version)),
            Some(Format::Indexed(version)) => ("indexed", Some(version)),
            Some(Format::Text) => ("text", None),
            None => ("mixed", None),
        };
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("binary_ids", &view.binary_ids())?;
        if view.args.detailed_summary {
            object.serialize_entry("cutoffs", &Array(view.cutoffs().iter().map(cutoff)))?;
        }
        object.serialize_entry("format", format)?;
        if view.lists_functions() {
            let listed = view.listed();
            let functions = listed.iter().map(|&listed| FunctionObject(view, listed));
            object.serialize_entry("functions", &Array(functions))?;
        }
        object.serialize_entry("kinds", &kinds(view))?;
        if view.store.is_present() {
            object.serialize_entry("store", &StoreObject(view.store))?;
        }
        object.serialize_entry("summary", &summary(view))?;
        if view.args.topn > 0 {
            let hottest = view.hottest();
            let top = hottest.iter().map(|(function, count)| {
                json!({ "max_count": count, "name": text(&view.display_name(function.name())) })
            });
            object.serialize_entry("top", &Array(top))?;
        }
        if view.args.temporal_profile_traces {
            let (traces, seen) = view.traces();
            let traces = traces.iter().map(|trace| TraceObject(view, trace));
            object.serialize_entry("traces", &Array(traces))?;
            object.serialize_entry("traces_seen", &seen)?;
        }
        object.serialize_entry("version", &version)?;
        object.end()
    }
}

struct FunctionObject<'a>(&'a View<'a>, Function<'a>);

impl Serialize for FunctionObject<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(view, function) = *self;
        let put_sites = |object: &mut S::SerializeMap, key, kind| {
            let sites = function.value_sites(kind);
            if sites.is_empty() {
                return Ok(());
            }
            let sites = sites
                .iter()
                .map(|site| Array(site.iter().map(|seen| value(view, kind, seen))));
            object.serialize_entry(key, &Array(sites))
        };
        let mut object = serializer.serialize_map(None)?;
        if !function.bitmap().is_empty() {
            object.serialize_entry("bitmap", function.bitmap())?;
        }
        put_sites(&mut object, "call_targets", ValueKind::CallTarget)?;
        object.serialize_entry("counters", function.counters())?;
        object.serialize_entry("hash", &format_args!("{:#018x}", function.hash().0))?;
        put_sites(
            &mut object,
            "memory_operation_sizes",
            ValueKind::MemoryOperationSize,
        )?;
        object.serialize_entry("name", &text(&view.display_name(function.name())))?;
        if str::from_utf8(function.name()).is_err() {
            object.serialize_entry("name_bytes", function.name())?;
        }
        if let Some(mark) = function.pseudo_count() {
            object.serialize_entry("pseudo_count", &format!("{mark:?}").to_lowercase())?;
        }
        put_sites(&mut object, "vtables", ValueKind::VTable)?;
        object.end()
    }
}

struct TraceObject<'a>(&'a View<'a>, &'a Trace);

impl Serialize for TraceObject<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(view, trace) = *self;
        let names = trace.functions.iter().map(|&hash| name(view, hash));
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("functions", &Array(names))?;
        object.serialize_entry("weight", &trace.weight)?;
        object.end()
    }
}

struct StoreObject<'a>(&'a Store);

impl Serialize for StoreObject<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let images = self
            .0
            .images()
            .map(|(image, runs)| ImageObject(image, runs));
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("images", &Array(images))?;
        object.serialize_entry("runs", &self.0.runs())?;
        if !self.0.tests.is_empty() {
            object.serialize_entry("tests", &Array(self.0.tests.iter().map(|name| text(name))))?;
        }
        object.end()
    }
}

struct ImageObject<'a>(&'a Image, &'a Runs);

impl Serialize for ImageObject<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(image, runs) = *self;
        let path = image.path.as_os_str().as_encoded_bytes();
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("build_id", &image.build_id)?;
        object.serialize_entry("path", &text(path))?;
        if str::from_utf8(path).is_err() {
            object.serialize_entry("path_bytes", path)?;
        }
        object.serialize_entry("runs", &runs.count)?;
        let unfinished = runs.unfinished().map(unfinished_run);
        object.serialize_entry("unfinished_runs", &Array(unfinished))?;
        object.end()
    }
}

fn unfinished_run(unfinished: &UnfinishedRun) -> Value {
    let process = |process: &Process| json!({ "exited": process.exited, "pid": process.id });
    json!({
        "children": unfinished.run.children.iter().map(process).collect::<Value>(),
        "file": unfinished.file.to_string_lossy(),
        "first_process": unfinished.run.first_process.as_ref().map(process),
        "start_time": unfinished.start_time(),
    })
}

fn kinds(view: &View) -> Vec<String> {
    let mut kinds = Vec::new();
    if view.kind.is_frontend_instrumentation() {
        kinds.push("frontend_instrumentation".into());
    }
    kinds.extend(view.kind.iter_names().map(|(name, _)| name.to_lowercase()));
    kinds
}

fn summary(View { summary, .. }: &View) -> Value {
    json!({
        "counters": summary.counters,
        "functions": summary.functions,
        "max_function_count": summary.max_function_count,
        "max_internal_count": summary.max_internal_count,
        "total_count": summary.total,
    })
}

fn cutoff(cutoff: &Cutoff) -> Value {
    json!({
        "counters": cutoff.counters,
        "min_count": cutoff.min_count,
        "per_million": cutoff.per_million,
    })
}

fn value(view: &View, kind: ValueKind, seen: &ValueCount) -> Value {
    match kind {
        ValueKind::MemoryOperationSize => json!({ "count": seen.count, "size": seen.value }),
        _ => json!({ "count": seen.count, "name": name(view, NameHash(seen.value)) }),
    }
}

fn text(name: &[u8]) -> Value {
    String::from_utf8_lossy(name).into()
}

fn name(view: &View, hash: NameHash) -> Value {
    view.name_of(hash).map_or(Value::Null, |name| text(&name))
}
