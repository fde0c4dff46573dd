//! Finds each function's counters, and chooses among the versions of one function.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashMapExt, HashSet};
use instrlower_profdata::{FunctionHash, NameHash, Profile};

use crate::Position;
use crate::mapping::{FileListId, Holders, Mapping, Record, SourceId};

/// What a profile has to say about a mapping's functions.
#[derive(Default)]
pub(crate) struct Matches<'a> {
    /// The functions of the report, in the mapping's order.
    pub shown: Vec<Match<'a>>,
    /// Versions that ran, of functions of which `shown` has another version.
    pub hidden: Vec<Match<'a>>,
    /// Those of which the profile has only another version, each with the binaries to blame.
    pub mismatched: Vec<(Record, Vec<u32>)>,
}

pub(crate) struct Match<'a> {
    pub record: Record,
    /// 0 for a function's first version. Matches are in the order of this number.
    pub version: u32,
    /// At least as many as its body refers to, [joined](crate::precise::Tables) with those of its pieces, or `None` if the profile does not have it.
    pub counters: Option<Cow<'a, [u64]>>,
}

/// What one profile has under a function's name.
enum Lookup<'a> {
    Found(Cow<'a, [u64]>),
    OtherVersion,
    Absent,
}

/// What becomes of one record.
enum Verdict<'a> {
    Counted(Cow<'a, [u64]>),
    /// It is shown with counts of 0, unless another version of it has counters.
    NeverRan,
    /// It has nothing to add to what another record of the function says.
    Redundant,
    Mismatched(Vec<u32>),
}

impl<'a> Matches<'a> {
    pub fn in_profile(mapping: &Mapping, profile: &'a Profile) -> Self {
        let holders = Holders::new(mapping);
        let records = mapping.records.iter().enumerate();
        let verdicts = records.map(|(index, record)| {
            in_total(mapping, record, profile)
                .unwrap_or_else(|| Verdict::Mismatched(holders.of(index).to_vec()))
        });
        Self::choose(mapping, verdicts, |_| None)
    }

    pub fn by_binary(mapping: &Mapping, total: &'a Profile, own: &[Option<&'a Profile>]) -> Self {
        let holders = Holders::new(mapping);
        let namesakes = namesakes(mapping);
        let place_of =
            |record: &Record| (namesakes.contains(&record.name)).then(|| place(mapping, record).1);
        // Records that differ only in their regions, as by an `#if`, are one function to a profile.
        type Version = (NameHash, FunctionHash, FileListId, Option<Position>);
        let version = |record: &Record| (record.name, record.hash, record.files, place_of(record));
        let mut sharers: HashMap<Version, Vec<u32>> = HashMap::new();
        for (index, record) in mapping.records.iter().enumerate() {
            if namesakes.contains(&record.name) && !mapping.is_unused(record) {
                (sharers.entry(version(record)).or_default()).extend(holders.of(index));
            }
        }
        for binaries in sharers.values_mut() {
            binaries.sort_unstable();
            binaries.dedup();
        }

        let mut verdicts = Vec::with_capacity(mapping.records.len());
        let mut doubtful = Vec::new();
        for (index, record) in mapping.records.iter().enumerate() {
            let verdict = if !namesakes.contains(&record.name) {
                in_total(mapping, record, total)
            } else if mapping.is_unused(record) {
                Some(Verdict::NeverRan)
            } else {
                Some(in_own(mapping, record, &sharers[&version(record)], own))
            };
            if verdict.is_none() || namesakes.contains(&record.name) {
                doubtful.push(index);
            }
            verdicts
                .push(verdict.unwrap_or_else(|| in_own(mapping, record, holders.of(index), own)));
        }
        drop_idle_versions(mapping, &mut verdicts, doubtful);
        let mut matches = Self::choose(mapping, verdicts.into_iter(), place_of);
        matches.shown.append(&mut matches.hidden);
        matches
    }

    /// Keeps one record for each name, list of files and `place_of`: the first that has counters, or
    /// else the first.
    fn choose(
        mapping: &Mapping,
        verdicts: impl Iterator<Item = Verdict<'a>>,
        place_of: impl Fn(&Record) -> Option<Position>,
    ) -> Self {
        let mut shown: Vec<Option<Match>> = Vec::with_capacity(mapping.records.len());
        let (mut hidden, mut mismatched) = (Vec::new(), Vec::new());
        let mut hidden_hashes = HashMap::<_, Vec<_>>::new();
        let mut chosen = HashMap::new();
        let is_alone = mapping.is_only_record_of_name();
        for (&record, verdict) in mapping.records.iter().zip(verdicts) {
            let counters = match verdict {
                Verdict::Counted(counters) => Some(counters),
                Verdict::NeverRan => None,
                Verdict::Redundant => continue,
                Verdict::Mismatched(binaries) => {
                    mismatched.push((record, binaries));
                    continue;
                }
            };
            if is_alone(&record) {
                shown.push(Some(Match {
                    record,
                    version: 0,
                    counters,
                }));
                continue;
            }
            match chosen.entry((record.name, record.files, place_of(&record))) {
                Entry::Vacant(entry) => drop(entry.insert(shown.len())),
                Entry::Occupied(mut entry) => {
                    let is_worse = |it: &mut Match| it.counters.is_none() && counters.is_some();
                    let first = &mut shown[*entry.get()];
                    if first.take_if(is_worse).is_none() {
                        let differs = first
                            .as_ref()
                            .is_some_and(|it| it.record.hash != record.hash);
                        let has_run = counters
                            .iter()
                            .flat_map(|it| it.iter())
                            .any(|&count| count > 0);
                        if differs && has_run {
                            let hashes = hidden_hashes.entry(*entry.key()).or_default();
                            if !hashes.contains(&record.hash) {
                                hashes.push(record.hash);
                                hidden.push(Match {
                                    record,
                                    version: hashes.len() as u32,
                                    counters,
                                });
                            }
                        }
                        continue;
                    }
                    entry.insert(shown.len());
                }
            }
            shown.push(Some(Match {
                record,
                version: 0,
                counters,
            }));
        }
        hidden.sort_by_key(|hidden| hidden.version);
        Self {
            // Unlike `flatten`, this collects in place.
            #[allow(clippy::filter_map_identity)]
            shown: shown.into_iter().filter_map(|it| it).collect(),
            hidden,
            mismatched,
        }
    }
}

fn look_up<'a>(mapping: &Mapping, record: &Record, profile: &'a Profile) -> Lookup<'a> {
    let body = mapping.body(record);
    let mut lookup = Lookup::Absent;
    for function in profile.functions_named(record.name) {
        if function.hash() == record.hash && function.counters().len() >= body.counters as usize {
            return Lookup::Found(
                mapping
                    .tables
                    .join(record, body, function.counters(), profile),
            );
        }
        lookup = Lookup::OtherVersion;
    }
    lookup
}

/// The verdict of a profile of all binaries, or `None` if it has only another version.
fn in_total<'a>(mapping: &Mapping, record: &Record, profile: &'a Profile) -> Option<Verdict<'a>> {
    let lookup = look_up(mapping, record, profile);
    if !mapping.is_unused(record) {
        return match lookup {
            Lookup::Found(counters) => Some(Verdict::Counted(counters)),
            Lookup::Absent => Some(Verdict::NeverRan),
            Lookup::OtherVersion => None,
        };
    }
    let is_used_elsewhere = match &lookup {
        Lookup::Found(counters) => {
            counters.first() > Some(&0) && mapping.body(record).regions.len() == 1
        }
        // llvm-cov overlooks hashes with this bit, and so keeps the unused copy as an instantiation.
        Lookup::OtherVersion => {
            (profile.functions_named(record.name)).any(|it| !it.hash().is_context_sensitive())
        }
        Lookup::Absent => false,
    };
    Some(match lookup {
        _ if is_used_elsewhere => Verdict::Redundant,
        Lookup::Found(counters) => Verdict::Counted(counters),
        _ => Verdict::NeverRan,
    })
}

/// The verdict of the profiles of some binaries.
fn in_own<'a>(
    mapping: &Mapping,
    record: &Record,
    binaries: &[u32],
    own: &[Option<&'a Profile>],
) -> Verdict<'a> {
    let mut sum: Option<Cow<[u64]>> = None;
    let mut stale = Vec::new();
    for &binary in binaries {
        let Some(Some(profile)) = own.get(binary as usize) else {
            continue;
        };
        match (look_up(mapping, record, profile), &mut sum) {
            (Lookup::Found(counters), None) => sum = Some(counters),
            (Lookup::Found(counters), Some(sum)) => {
                for (sum, count) in sum.to_mut().iter_mut().zip(&*counters) {
                    *sum = sum.saturating_add(*count);
                }
            }
            (Lookup::OtherVersion, _) => stale.push(binary),
            (Lookup::Absent, _) => {}
        }
    }
    match sum {
        Some(sum) => Verdict::Counted(sum),
        None if stale.is_empty() => Verdict::NeverRan,
        None => Verdict::Mismatched(stale),
    }
}

/// Of the `doubtful` records that never ran, drops each that a better one stands in for: a version
/// in its place that has counters, or for an unused copy, any used one in its file.
fn drop_idle_versions(mapping: &Mapping, verdicts: &mut [Verdict], mut doubtful: Vec<usize>) {
    doubtful.retain(|&index| matches!(verdicts[index], Verdict::NeverRan));
    let names: HashSet<_> = (doubtful.iter().map(|&index| mapping.records[index].name)).collect();
    let (mut used, mut counted) = (HashSet::default(), HashSet::default());
    for (record, verdict) in mapping.records.iter().zip(&*verdicts) {
        if names.contains(&record.name) && !mapping.is_unused(record) {
            let (source, start) = place(mapping, record);
            used.insert((record.name, source));
            if matches!(verdict, Verdict::Counted(_)) {
                counted.insert((record.name, source, start));
            }
        }
    }
    for index in doubtful {
        let record = &mapping.records[index];
        let (source, start) = place(mapping, record);
        let has_better = match mapping.is_unused(record) {
            true => used.contains(&(record.name, source)),
            false => counted.contains(&(record.name, source, start)),
        };
        if has_better {
            verdicts[index] = Verdict::Redundant;
        }
    }
}

/// Where a function is defined. An unused copy may begin elsewhere in the file than a used one: it
/// lacks a constructor's initialisers, for one.
fn place(mapping: &Mapping, record: &Record) -> (SourceId, Position) {
    (
        mapping.files(record)[0],
        mapping.body(record).regions[0].start,
    )
}

/// `main`, and the names of functions in more than one place.
fn namesakes(mapping: &Mapping) -> HashSet<NameHash> {
    let mut namesakes = HashSet::from_iter([NameHash::of(b"main")]);
    let mut places = HashMap::new();
    let is_alone = mapping.is_only_record_of_name();
    for record in mapping.records.iter().filter(|record| !is_alone(record)) {
        let (source, start) = place(mapping, record);
        let (first_source, first_start) = places.entry(record.name).or_insert((source, None));
        if *first_source != source
            || !mapping.is_unused(record) && *first_start.get_or_insert(start) != start
        {
            namesakes.insert(record.name);
        }
    }
    namesakes
}
