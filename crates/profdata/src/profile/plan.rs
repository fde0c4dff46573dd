//! Merge plans: where a table's records go in a merge, so that only a program's first run needs
//! lookups. A table holds its own plans, and they are freed with it.

use std::sync::{Arc, Mutex, MutexGuard, Weak};

/// A function's index in a merge.
pub(crate) type Slot = u32;

#[derive(Debug)]
pub(crate) struct MergePlan {
    /// For each record of the table.
    pub slots: Vec<Slot>,
    /// The records that drew a warning, as a mismatch does even when all its counts are zero.
    /// `None` until the program's second run has been added.
    pub mismatched: Option<Vec<u32>>,
}

/// Tells one merge from another, since several may add the same profile.
#[derive(Default)]
pub(crate) struct MergeId(Arc<()>);

impl MergeId {
    fn owns(&self, (owner, _): &Entry) -> bool {
        owner.as_ptr() == Arc::as_ptr(&self.0)
    }
}

type Entry = (Weak<()>, MergePlan);

/// One table's plan in each merge.
#[derive(Debug, Default)]
pub(crate) struct MergePlans(Mutex<Vec<Entry>>);

impl MergePlans {
    pub fn has(&self, merge: &MergeId) -> bool {
        self.lock().iter().any(|entry| merge.owns(entry))
    }

    pub fn take(&self, merge: &MergeId) -> Option<MergePlan> {
        let mut plans = self.lock();
        let position = plans.iter().position(|entry| merge.owns(entry))?;
        Some(plans.swap_remove(position).1)
    }

    /// Stores a plan, and drops those of merges that have ended.
    pub fn put(&self, merge: &MergeId, plan: MergePlan) {
        let mut plans = self.lock();
        plans.retain(|(owner, _)| owner.strong_count() > 0);
        plans.push((Arc::downgrade(&merge.0), plan));
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.0.lock().expect("no holder of this lock panics")
    }
}
