//! Gives the lines that a few functions have run, without going through their files.
//!
//! A line's count depends on every region that touches it, also on those of functions that did not run,
//! such as a closure. So virtual files that share a line form a *cluster*, and only the clusters in which
//! something ran are flattened.

use std::ops::Range;
use std::path::Path;

use foldhash::HashMap;

use super::lines::for_each_run;
use super::segments::{Flattener, Outline};
use crate::evaluate::Evaluated;
use crate::index::{FunctionId, Index};
use crate::mapping::SourceId;

/// Counts some lines of an [`Index`], as a report on each set of counts alone would.
pub struct LineCounter<'a> {
    index: &'a Index<'a>,
    clusters: Vec<Cluster>,
    /// For each function, its virtual files in those, each with its cluster.
    places: HashMap<FunctionId, Vec<(usize, u32)>>,
    /// Numbers from 0, for each of the functions that were compiled in several ways.
    versions: HashMap<FunctionId, u32>,
    /// By cluster and version.
    outlines: HashMap<(usize, u32), Outline>,
    flattener: Flattener,
}

struct Cluster {
    source: SourceId,
    first_line: u32,
    last_line: u32,
    is_last_of_source: bool,
    parts: Vec<(FunctionId, u32)>,
}

impl<'a> LineCounter<'a> {
    pub(crate) fn new(
        index: &'a Index<'a>,
        mut is_wanted: impl FnMut(&Path, u32, u32) -> bool,
    ) -> Self {
        let mut clusters = clusters(index);
        clusters
            .retain(|it| is_wanted(index.mapping.source(it.source), it.first_line, it.last_line));
        let mut places = HashMap::<_, Vec<_>>::default();
        for (number, cluster) in clusters.iter().enumerate() {
            for &(function, file) in &cluster.parts {
                places.entry(function).or_default().push((number, file));
            }
        }
        Self {
            index,
            clusters,
            places,
            versions: versions(index),
            outlines: HashMap::default(),
            flattener: Flattener::default(),
        }
    }

    /// Whether the function's counts can matter to those lines.
    pub fn concerns(&self, function: FunctionId) -> bool {
        self.places.contains_key(&function)
    }

    /// Visits the lines with code that these functions touch, and maybe their neighbours, in runs that have
    /// one count. Each function has the sum of the counters that [`Index::find`] gave it, or `None`, which stands for
    /// zeros. Lines can come again, for another version of a function, and their counts then add up.
    pub fn count<'c>(
        &mut self,
        functions: impl IntoIterator<Item = (FunctionId, Option<&'c [u64]>)>,
        mut visit: impl FnMut(&'a Path, Range<u32>, u64),
    ) {
        let (index, mapping) = (self.index, self.index.mapping);
        let evaluate = |id, counters| Evaluated::of(mapping, index.record(id), counters);
        let (mut evaluated, mut parts) = (Vec::new(), Vec::new());
        for (function, counters) in functions {
            let version = self.versions.get(&function).copied().unwrap_or(0);
            if let Some(places) = self.places.get(&function) {
                let part = |&(cluster, file)| ((cluster, version), evaluated.len(), file);
                parts.extend(places.iter().map(part));
                evaluated.push(evaluate(function, counters));
            }
        }
        parts.sort_unstable();
        for parts in parts.chunk_by(|a, b| a.0 == b.0) {
            let key @ (cluster, version) = parts[0].0;
            let cluster = &self.clusters[cluster];
            let outline = self.outlines.entry(key).or_insert_with(|| {
                for &(function, file) in &cluster.parts {
                    if self.versions.get(&function).is_none_or(|it| *it == version) {
                        self.flattener.add(&evaluate(function, None), file);
                    }
                }
                let next_line = cluster.last_line.saturating_add(1);
                (self.flattener).take_outline((!cluster.is_last_of_source).then_some(next_line))
            });
            self.flattener.add_outline(outline);
            for &(_, function, file) in parts {
                self.flattener.add(&evaluated[function], file);
            }
            let path = mapping.source(cluster.source);
            for_each_run(self.flattener.flatten(), |lines, count| {
                if !lines.is_empty() {
                    visit(path, lines, count);
                }
            });
        }
    }
}

fn clusters(index: &Index) -> Vec<Cluster> {
    let mut parts = Vec::new();
    for &function in &index.shown {
        let record = index.record(function);
        let (sources, body) = (index.mapping.files(record), index.mapping.body(record));
        for ((source, file), number) in sources.iter().zip(&body.files).zip(0..) {
            let regions = body.regions[file.regions()].iter();
            let first = regions.clone().map(|region| region.start.line).min();
            let lines = first.zip(regions.map(|region| region.end.line).max());
            parts.extend(lines.map(|(first, last)| (source.0, first, last, function, number)));
        }
    }
    parts.sort_unstable();
    let mut clusters: Vec<Cluster> = Vec::new();
    for (source, first_line, last_line, function, file) in parts {
        let source = SourceId(source);
        match clusters.last_mut().filter(|last| last.source == source) {
            Some(last) if first_line <= last.last_line => {
                last.last_line = last.last_line.max(last_line);
                last.parts.push((function, file));
            }
            last => {
                last.into_iter().for_each(|it| it.is_last_of_source = false);
                clusters.push(Cluster {
                    source,
                    first_line,
                    last_line,
                    is_last_of_source: true,
                    parts: vec![(function, file)],
                });
            }
        }
    }
    clusters
}

/// The regions of two versions cannot be flattened together: one that only the first has would hide the
/// second's counts.
fn versions(index: &Index) -> HashMap<FunctionId, u32> {
    let is_alone = index.mapping.is_only_record_of_name();
    let mut by_place = HashMap::<_, Vec<_>>::default();
    for &function in index
        .shown
        .iter()
        .filter(|it| !is_alone(index.record(**it)))
    {
        let (name, place) = (index.record(function).name, index.definition(function));
        (by_place.entry((name, place.path, place.start)).or_default()).push(function);
    }
    let mut versions = HashMap::default();
    for functions in by_place.into_values().filter(|it| it.len() > 1) {
        let mut bodies = Vec::new();
        for function in functions {
            let body = index.record(function).body;
            let known = bodies.iter().position(|&it| it == body);
            versions.insert(function, known.unwrap_or(bodies.len()) as u32);
            bodies.extend(known.is_none().then_some(body));
        }
    }
    versions
}
