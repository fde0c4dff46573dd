//! Regroups counted functions by source file.

mod branches;
mod corrections;
mod line_counter;
mod lines;
mod segments;
mod summary;
mod versions;

use std::path::Path;

use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};

use crate::evaluate::Evaluated;
use crate::mapping::{Mapping, Record};
use crate::matching::Matches;
use crate::{Coverage, File, Function, Mismatch, Selection};
use branches::BranchTree;
pub use line_counter::LineCounter;
use segments::Flattener;
pub(crate) use summary::span;
use summary::{ChosenLines, Definitions};

/// One instantiation of a function, with its counts.
struct Instance<'a> {
    record: &'a Record,
    version: u32,
    counts: Evaluated<'a>,
}

/// One virtual file of one instance.
#[derive(Clone, Copy)]
struct Part {
    instance: u32,
    file: u32,
}

pub(crate) fn coverage(mapping: &Mapping, matches: &Matches, selection: &Selection) -> Coverage {
    // `selection` is asked once about each file that has code, and never about the rest.
    let paths: Vec<_> = mapping.sources().collect();
    let mut answers = vec![None; paths.len()];
    let mut is_selected =
        |source: usize| *answers[source].get_or_insert_with(|| (selection.file)(paths[source]));

    let mut coverage = Coverage::default();
    let mut instances = Vec::new();
    let mut parts = vec![Vec::new(); paths.len()];
    for shown in &matches.shown {
        let (record, instance) = (&shown.record, instances.len() as u32);
        let mut is_needed = false;
        for (source, file) in mapping.files(record).iter().zip(0..) {
            if is_selected(source.0 as usize) {
                parts[source.0 as usize].push(Part { instance, file });
                is_needed = true;
            }
        }
        if is_needed {
            let counts = Evaluated::of(mapping, record, shown.counters.as_deref());
            let is_shown = is_selected(mapping.files(record)[0].0 as usize);
            if let Some(correction) = &counts.correction {
                let is_vague = is_shown && !correction.knows_lines();
                (coverage.with_uncertain_lines).extend(is_vague.then(|| mapping.name(record)));
            } else if is_shown {
                coverage.has_imprecise_functions |=
                    counts.calls() > 0 && !mapping.tables.has_any(record);
                if counts.has_negative_count() {
                    coverage.with_negative_counts.push(mapping.name(record));
                }
            }
            instances.push(Instance {
                record,
                version: shown.version,
                counts,
            });
        }
    }
    let mut named = HashSet::default();
    (coverage.with_negative_counts).retain(|name| named.insert(name.clone()));

    let hidden = matches.hidden.iter().map(|hidden| &hidden.record);
    let hidden = hidden.filter(|record| is_selected(mapping.files(record)[0].0 as usize));
    let hidden: IndexSet<_> = hidden.map(|record| mapping.name(record)).collect();
    coverage.with_hidden_versions.extend(hidden);

    let mut mismatches: IndexMap<String, Vec<u32>> = IndexMap::new();
    for (record, binaries) in &matches.mismatched {
        if is_selected(mapping.files(record)[0].0 as usize) {
            (mismatches.entry(mapping.name(record)).or_default()).extend(binaries);
        }
    }
    for (function, mut binaries) in mismatches {
        binaries.sort_unstable();
        binaries.dedup();
        let path = |&binary: &u32| mapping.binaries[binary as usize].path.clone();
        let binaries = binaries.iter().map(path).collect();
        coverage.mismatches.push(Mismatch { function, binaries });
    }

    let mut sources: Vec<_> = paths.into_iter().zip(parts).collect();
    sources.retain(|(_, parts)| !parts.is_empty());
    sources.sort_unstable_by_key(|(path, _)| path.as_os_str());
    let mut viewer = Viewer {
        mapping,
        selection,
        instances: &instances,
        flattener: Flattener::default(),
    };
    let files = sources.iter().map(|(path, parts)| viewer.file(path, parts));
    coverage.files = files.flatten().collect();
    coverage
}

struct Viewer<'a> {
    mapping: &'a Mapping,
    selection: &'a Selection<'a>,
    instances: &'a [Instance<'a>],
    flattener: Flattener,
}

impl Viewer<'_> {
    fn file(&mut self, path: &Path, parts: &[Part]) -> Option<File> {
        let mut branches = BranchTree::default();
        let mut file = File {
            path: path.to_owned(),
            ..File::default()
        };
        let instance = |part: &Part| &self.instances[part.instance as usize];
        for parts in parts.chunk_by(|a, b| instance(a).version == instance(b).version) {
            for part in parts {
                self.flattener.add(&instance(part).counts, part.file);
                branches.add(&instance(part).counts, part.file);
            }
            let lines = lines::lines(self.flattener.flatten());
            let segments = self.flattener.take_segments();
            (file.lines, file.segments) = match file.segments.is_empty() {
                true => (lines, segments),
                false => (
                    versions::add_lines(file.lines, lines),
                    versions::add_segments(file.segments, segments),
                ),
            };
        }
        file.branches = branches.into_branches();

        let chosen = (self.selection.line).map(|line| ChosenLines::new(&file, |it| line(path, it)));
        let mut definitions = Definitions::default();
        for part in parts.iter().filter(|part| part.file == 0) {
            let Instance { record, counts, .. } = &self.instances[part.instance as usize];
            let (start, end) = span(counts.body);
            if (chosen.as_ref()).is_some_and(|chosen| !chosen.any_in(start.line, end.line)) {
                continue;
            }
            definitions.add(counts, chosen.as_ref(), &mut self.flattener);
            file.functions.push(Function {
                name: self.mapping.name(record),
                start,
                end,
                count: counts.calls(),
                is_uncertain: counts.is_uncertain(),
            });
        }
        file.summary = definitions.summary();
        match chosen {
            Some(chosen) => chosen.narrow(file),
            None => Some(file),
        }
    }
}
