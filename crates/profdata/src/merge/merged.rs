//! The result of a merge, and its way out to a file.

use std::io::Write;
use std::sync::Arc;

use crate::profile::{FunctionTable, Record};
use crate::{Profile, ProfileKind, Target, WriteError, indexed, text};

/// A profile in which each function appears once, sorted by name. Only such a one can be written.
pub struct Merged {
    pub(super) profile: Profile,
    pub(super) warnings: Vec<String>,
}

/// A file's content.
#[derive(Debug)]
#[non_exhaustive]
pub struct Encoded {
    /// The whole file.
    pub bytes: Vec<u8>,
    /// Where the format or version does not suit the data. Show these to the user.
    pub warnings: Vec<String>,
}

impl Merged {
    /// The sums. They remember which compilers made their inputs: added to another merge, they
    /// lead to the same indexed version, and the same warnings about it, as those inputs would.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Mismatches, overflows and doubtful inputs, each with a count and examples. Show these to
    /// the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Keeps only the functions whose name passes `keep`.
    pub fn retain_names(&mut self, mut keep: impl FnMut(&[u8]) -> bool) {
        self.retain(|profile, of_name| keep(profile.table.name(&of_name[0])));
    }

    /// Drops each name under which nothing ran, as `--sparse` does.
    pub fn retain_executed(&mut self) {
        self.retain(|profile, of_name| {
            let mut functions = of_name.iter().map(|record| profile.function_of(record));
            functions.any(|function| {
                function.counters().iter().any(|&count| count != 0)
                    || function.bitmap().iter().any(|&bits| bits != 0)
            })
        });
    }

    /// The profile in the indexed format.
    pub fn to_indexed(&self, target: Target) -> Result<Encoded, WriteError> {
        let mut bytes = Vec::new();
        let warnings = self.write_indexed(target, &mut bytes)?;
        Ok(Encoded { bytes, warnings })
    }

    /// Like [`Merged::to_indexed`], without holding the file in memory. Returns the warnings.
    /// Nothing is written if the target is refused.
    pub fn write_indexed(
        &self,
        target: Target,
        sink: &mut dyn Write,
    ) -> Result<Vec<String>, WriteError> {
        let choice = target.choose(&self.profile)?;
        indexed::write(sink, &self.profile, &choice)?;
        Ok(choice.warnings)
    }

    /// The profile in the text format, which has no binary ids and no heap profile.
    pub fn to_text(&self) -> Result<Encoded, WriteError> {
        let mut warnings = Vec::new();
        if self.profile.kind.contains(ProfileKind::FUNCTION_ENTRY_ONLY) {
            warnings.push("the text format has no keyword for entry-only coverage, so the output lacks that flag".into());
        }
        if self.profile.kind.contains(ProfileKind::MEMPROF) {
            warnings.push("the text format has no place for a MemProf heap profile, so it was left out; show --memory prints it as YAML".into());
        }
        let unresolved = text::count_unresolved_hashes(&self.profile);
        if unresolved > 0 {
            warnings.push(format!("the text format has no place for a hash without a name, so {unresolved} of the call targets, vtables or trace entries were written as unknown"));
        }
        let bytes = text::write(&self.profile)?;
        Ok(Encoded { bytes, warnings })
    }

    fn retain(&mut self, mut keep: impl FnMut(&Profile, &[Record]) -> bool) {
        let names = self
            .profile
            .table
            .records
            .chunk_by(|a, b| a.name_hash == b.name_hash);
        let kept = names
            .filter(|of_name| keep(&self.profile, of_name))
            .flatten()
            .copied()
            .collect();
        // A new table, because the old one's caches describe the old records.
        let names = match Arc::get_mut(&mut self.profile.table) {
            Some(unshared) => std::mem::take(&mut unshared.names),
            None => self.profile.table.names.clone(),
        };
        self.profile.table = Arc::new(FunctionTable::new(kept, names));
    }
}
