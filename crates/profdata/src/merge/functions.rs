//! Sums functions' counters, bitmaps and value sites.
//!
//! The first run of a program looks each function up. That leaves a [`MergePlan`], with which
//! later runs touch only the functions that they executed.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::sites::{self, Weight};
use super::warnings::{FileIndex, Problem, Subject, Warnings};
use crate::name_map::NameMap;
use crate::profile::{FunctionTable, MergeId, MergePlan, Record, Site, SiteSpan, Slot, Span};
use crate::{Function, FunctionHash, NameHash, Profile, PseudoCount, ValueKind};

#[derive(Default)]
pub(super) struct Functions {
    id: MergeId,
    /// The first function of each name, which is nearly always the only one.
    slots: NameMap<Slot>,
    /// Further functions with one of those names, and another function hash.
    other_hashes: HashMap<(NameHash, FunctionHash), Slot>,
    table: FunctionTable,
    /// The file that brought each function.
    first_files: Vec<FileIndex>,
    counters: Vec<u64>,
    bitmaps: Vec<u8>,
    sites: Vec<Site>,
    scratch: Site,
    new_names: NewNames,
}

/// The name, with its hash, that replaces each old name.
#[derive(Default)]
struct NewNames(NameMap<(NameHash, Vec<u8>)>);

impl NewNames {
    /// The name under which a function is merged.
    #[inline]
    fn of<'a>(&'a self, function: Function<'a>) -> (NameHash, &'a [u8]) {
        match self.0.get(&function.name_hash()) {
            Some((hash, name)) => (*hash, name),
            None => (function.name_hash(), function.name()),
        }
    }
}

impl Functions {
    pub fn new(new_names: &BTreeMap<Vec<u8>, Vec<u8>>) -> Self {
        let by_hash = new_names
            .iter()
            .map(|(old, new)| (NameHash::of(old), (NameHash::of(new), new.clone())));
        Self {
            new_names: NewNames(by_hash.collect()),
            ..Self::default()
        }
    }

    /// Whether another run of the same program has been added.
    fn has_plan_for(&self, profile: &Profile) -> bool {
        profile.table.merge_plans.has(&self.id)
    }

    /// Whether all arrays would stay within reach of a [`Span`] if every function were new.
    pub fn has_room_for(&self, profiles: &[Profile]) -> bool {
        let mut sizes = [
            self.table.names.len(),
            self.counters.len(),
            self.bitmaps.len(),
            self.sites.len(),
        ]
        .map(|size| size as u64);
        for function in profiles
            .iter()
            .filter(|profile| !self.has_plan_for(profile))
            .flat_map(Profile::functions)
        {
            let record = function.record;
            let added = [
                self.new_names.of(function).1.len() as u64,
                record.counters.len.into(),
                record.bitmap.len.into(),
                record.sites.all().len.into(),
            ];
            sizes
                .iter_mut()
                .zip(added)
                .for_each(|(size, added)| *size += added);
        }
        sizes.iter().all(|&size| size <= u32::MAX.into())
    }

    pub fn add(
        &mut self,
        profile: &Profile,
        file: FileIndex,
        weight: Weight,
        warnings: &mut Warnings,
    ) {
        let plans = &profile.table.merge_plans;
        if profile.is_build() {
            return self.insert_missing(profile, file, weight, warnings);
        }
        if let Some(mut plan) = plans.take(&self.id) {
            self.add_by_plan(&mut plan, profile, weight, warnings);
            plans.put(&self.id, plan);
            return;
        }
        if self.slots.is_empty() {
            self.reserve(profile);
        }
        let slots = profile
            .functions()
            .map(|function| self.insert_or_add(function, file, weight, warnings))
            .collect();
        // Readers list the active records only where they expect the table again.
        if profile.active.is_some() {
            plans.put(
                &self.id,
                MergePlan {
                    slots,
                    mismatched: None,
                },
            );
        }
    }

    /// Adds a store's build, which is no run. It leaves the functions that are there alone, since
    /// even adding zeros can reorder the ties in a value site.
    fn insert_missing(
        &mut self,
        build: &Profile,
        file: FileIndex,
        weight: Weight,
        warnings: &mut Warnings,
    ) {
        for function in build.functions() {
            let (name, hash) = (self.new_names.of(function).0, function.hash());
            let is_there = self.slots.get(&name).is_some_and(|&slot| {
                self.table.records[slot as usize].hash == hash
                    || self.other_hashes.contains_key(&(name, hash))
            });
            if !is_there {
                self.insert_or_add(function, file, weight, warnings);
            }
        }
    }

    /// Adds a further run of a program.
    ///
    /// The second run adds every record, even one of zeros: that finds the mismatches, and sorts
    /// each value site by value, which decides the order of its ties in the output. From then on
    /// a record of zeros changes nothing, and is skipped unless it has a warning to repeat.
    fn add_by_plan(
        &mut self,
        plan: &mut MergePlan,
        profile: &Profile,
        weight: Weight,
        warnings: &mut Warnings,
    ) {
        let records = &profile.table.records;
        let mut add = |index: u32| {
            let function = profile.function_of(&records[index as usize]);
            self.add_to(plan.slots[index as usize], function, weight, warnings)
        };
        if let (Some(mismatched), Some(active)) = (&plan.mismatched, &profile.active) {
            let inactive = mismatched
                .iter()
                .filter(|index| active.binary_search(index).is_err());
            for &index in active.iter().chain(inactive) {
                add(index);
            }
        } else {
            let mut mismatched = Vec::new();
            for index in 0..records.len() as u32 {
                let is_clean = add(index);
                if !is_clean {
                    mismatched.push(index);
                }
            }
            plan.mismatched = Some(mismatched);
        }
    }

    /// The sums, sorted by name. Functions that share a name stay in the order of their arrival.
    pub fn finish(mut self) -> Profile {
        drop((self.slots, self.other_hashes));
        let table = &self.table;
        let mut order: Vec<(&[u8], usize)> = table
            .records
            .iter()
            .map(|record| table.name(record))
            .zip(0..)
            .collect();
        order.sort_unstable();
        self.table.records = order.iter().map(|&(_, slot)| table.records[slot]).collect();
        self.sites
            .iter_mut()
            .for_each(|site| sites::sort_by_count(site));
        Profile {
            table: Arc::new(self.table),
            counters: self.counters,
            bitmaps: self.bitmaps,
            sites: self.sites,
            ..Profile::default()
        }
    }

    /// Reserves room for several programs of this size. Untouched pages cost no memory, whereas
    /// growing an array copies it and fragments the heap.
    fn reserve(&mut self, profile: &Profile) {
        fn reserve_with_spare<T>(array: &mut Vec<T>, items: usize) {
            const MOST_SPARE_BYTES: usize = 64 << 20;
            array.reserve(items + (7 * items).min(MOST_SPARE_BYTES / size_of::<T>()));
        }
        self.slots.reserve(profile.table.records.len());
        reserve_with_spare(&mut self.table.records, profile.table.records.len());
        reserve_with_spare(&mut self.table.names, profile.table.names.len());
        reserve_with_spare(&mut self.counters, profile.counters.len());
    }

    /// Looks a function up and adds to it, or inserts it if it is new.
    fn insert_or_add(
        &mut self,
        function: Function,
        file: FileIndex,
        weight: Weight,
        warnings: &mut Warnings,
    ) -> Slot {
        let (name_hash, name) = self.new_names.of(function);
        let next_slot = self.table.records.len() as Slot;
        let mut slot = *self.slots.entry(name_hash).or_insert(next_slot);
        if slot != next_slot && self.table.records[slot as usize].hash != function.hash() {
            slot = *self
                .other_hashes
                .entry((name_hash, function.hash()))
                .or_insert(next_slot);
        }
        if slot != next_slot {
            self.add_to(slot, function, weight, warnings);
            return slot;
        }
        let record = Record {
            name_hash,
            name: Span::append(&mut self.table.names, name),
            counters: Span::append(&mut self.counters, function.counters()),
            bitmap: Span::append(&mut self.bitmaps, function.bitmap()),
            sites: SiteSpan {
                start: self.sites.len() as u32,
                ..function.record.sites
            },
            ..*function.record
        };
        self.table.records.push(record);
        self.first_files.push(file);
        let mut report = |problem| {
            warnings.about_function(
                problem,
                Subject {
                    slot,
                    name: function.name(),
                    first_file: file,
                },
            )
        };
        if weight.factor != 1 && function.pseudo_count().is_none() {
            let counters = &mut self.counters[record.counters.range()];
            counters.fill(0);
            add_counters(counters, function.counters(), weight.factor, &mut report);
        }
        for (kind, of_kind) in function.value_kinds() {
            self.sites.extend(
                of_kind
                    .iter()
                    .map(|site| sites::first(site, kind, weight, &mut self.scratch, &mut report)),
            );
        }
        slot
    }

    /// Adds to a function that is already there. Returns false if that drew a warning.
    #[inline]
    fn add_to(
        &mut self,
        slot: Slot,
        function: Function,
        weight: Weight,
        warnings: &mut Warnings,
    ) -> bool {
        let sum = &self.table.records[slot as usize];
        let mut is_clean = true;
        let mut report = |problem| {
            is_clean = false;
            let first_file = self.first_files[slot as usize];
            warnings.about_function(
                problem,
                Subject {
                    slot,
                    name: function.name(),
                    first_file,
                },
            );
        };
        let (counters, added) = (
            &mut self.counters[sum.counters.range()],
            function.counters(),
        );
        if counters.len() != added.len() {
            report(Problem::CounterMismatch);
            return false;
        }
        match (PseudoCount::of(counters[0]), PseudoCount::of(added[0])) {
            (None, None) => add_counters(counters, added, weight.factor, &mut report),
            (Some(_), Some(_)) => {
                // Hot wins over warm, and is the larger number.
                counters[0] = counters[0].max(added[0]);
                return true;
            }
            _ => {
                report(Problem::PseudoCountMismatch);
                return false;
            }
        }
        if sum.bitmap.len != function.record.bitmap.len {
            report(Problem::BitmapMismatch);
            return false;
        }
        self.bitmaps[sum.bitmap.range()]
            .iter_mut()
            .zip(function.bitmap())
            .for_each(|(sum, bits)| *sum |= bits);
        if sum.sites.counts == [0; 3] && function.record.sites.counts == [0; 3] {
            return is_clean;
        }
        for kind in ValueKind::ALL {
            let (sums, added) = (
                &mut self.sites[sum.sites.of(kind).range()],
                function.value_sites(kind),
            );
            if sums.len() != added.len() {
                report(Problem::SiteMismatch);
                continue;
            }
            for (sum, added) in sums.iter_mut().zip(added) {
                sites::add(sum, added, kind, weight, &mut self.scratch, &mut report);
            }
        }
        is_clean
    }
}

#[inline]
fn add_counters(sums: &mut [u64], added: &[u64], weight: u64, report: &mut impl FnMut(Problem)) {
    let mut overflowed = false;
    for (sum, &count) in sums.iter_mut().zip(added) {
        let exact = sum.saturating_add(count.saturating_mul(weight));
        overflowed |= exact > PseudoCount::MAX_REAL_COUNT;
        *sum = exact.min(PseudoCount::MAX_REAL_COUNT);
    }
    if overflowed {
        report(Problem::Overflow);
    }
}
