//! The binaries that hold each record.

use std::cell::OnceCell;

use super::Mapping;

/// Most reports never ask, so it is worked out on demand.
pub(crate) struct Holders<'a> {
    mapping: &'a Mapping,
    /// Where each record's binaries begin in the second list.
    index: OnceCell<(Vec<usize>, Vec<u32>)>,
}

impl<'a> Holders<'a> {
    pub fn new(mapping: &'a Mapping) -> Self {
        let index = Default::default();
        Self { mapping, index }
    }

    /// In ascending order. An archive comes once for each member that has the record.
    pub fn of(&self, record: usize) -> &[u32] {
        let (starts, binaries) = self.index.get_or_init(|| self.invert());
        &binaries[starts[record]..starts[record + 1]]
    }

    fn invert(&self) -> (Vec<usize>, Vec<u32>) {
        let holders = &self.mapping.binaries;
        let mut starts = vec![0; self.mapping.records.len() + 1];
        for &record in holders.iter().flat_map(|holder| &holder.records) {
            starts[record as usize] += 1;
        }
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        let mut binaries = vec![0; end];
        for (number, holder) in holders.iter().enumerate().rev() {
            for &record in &holder.records {
                starts[record as usize] -= 1;
                binaries[starts[record as usize]] = number as u32;
            }
        }
        (starts, binaries)
    }
}
