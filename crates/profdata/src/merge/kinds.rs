//! Checks that the kinds of a merge's inputs may mix, and works out the kind of the result.

use crate::kind::{CONFLICTS, Conflict};
use crate::{MergeError, Profile, ProfileKind};

#[derive(Default)]
pub(super) struct Kinds {
    /// Each kind that came with functions, and the first file to bring it.
    seen: Vec<(ProfileKind, String)>,
    /// The flags of profiles without functions, which cannot conflict with anything.
    empty_flags: ProfileKind,
}

impl Kinds {
    pub fn admit(&mut self, name: &str, profiles: &[Profile]) -> Result<(), MergeError> {
        let known = self.seen.len();
        let mut empty_flags = self.empty_flags;
        for profile in profiles {
            if profile.table.records.is_empty() {
                empty_flags |= profile.kind;
            } else if self.seen.iter().all(|(kind, _)| *kind != profile.kind) {
                self.seen.push((profile.kind, name.into()));
            }
        }
        let refusal = CONFLICTS
            .iter()
            .filter(|conflict| conflict.refused)
            .find_map(|conflict| self.find(conflict));
        if let Some([(first, first_kind), (second, second_kind)]) = refusal {
            let error = MergeError::Kinds {
                first: first.into(),
                first_kind,
                second: second.into(),
                second_kind,
            };
            self.seen.truncate(known);
            return Err(error);
        }
        self.empty_flags = empty_flags;
        Ok(())
    }

    pub fn merged(&self) -> ProfileKind {
        let Some(counted) = self
            .seen
            .iter()
            .map(|(kind, _)| *kind)
            .reduce(ProfileKind::union)
        else {
            return self.empty_flags;
        };
        // An input without functions may add a section, but not change what counters mean.
        let mut sections = ProfileKind::TEMPORAL_PROFILE | ProfileKind::MEMPROF;
        sections.set(
            ProfileKind::CONTEXT_SENSITIVE,
            !counted.is_frontend_instrumentation(),
        );
        counted | (self.empty_flags & sections)
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        CONFLICTS.iter().filter_map(|conflict| self.find(conflict)).map(|[(first, first_kind), (second, second_kind)]| {
            format!("{first} ({first_kind}) and {second} ({second_kind}) place counters differently, so sums for functions in both may be wrong")
        })
    }

    /// Two files of different kinds on opposite sides of `conflict`, with each side's description.
    fn find(&self, conflict: &Conflict) -> Option<[(&str, &'static str); 2]> {
        let [a, b] = &conflict.sides;
        self.seen
            .iter()
            .enumerate()
            .find_map(|(index, (later, second))| {
                self.seen[..index].iter().find_map(|(earlier, first)| {
                    let (x, y) = [(a, b), (b, a)]
                        .into_iter()
                        .find(|(x, y)| x.includes(*earlier) && y.includes(*later))?;
                    Some([
                        (first.as_str(), x.description),
                        (second.as_str(), y.description),
                    ])
                })
            })
    }
}
