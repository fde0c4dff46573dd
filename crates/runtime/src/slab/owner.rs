//! The thread that counts in a slab.
//!
//! Nothing runs when a thread ends: a thread destructor would miss the counts of later destructors,
//! and crash after `dlclose`. A slab names its owner instead, and passes to a new thread once the
//! kernel no longer knows the old one.

use crate::os::thread;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Owner {
    process: u32,
    /// 0 for nobody.
    thread: u32,
}

impl Owner {
    /// A thread whose ids a sandbox withholds. It takes no other's slab, and keeps its own for good.
    const UNKNOWN: Self = Self {
        process: 0,
        thread: u32::MAX,
    };

    pub fn this_thread() -> Self {
        match (thread::process_id(), thread::id()) {
            (0, _) | (_, 0) => Self::UNKNOWN,
            (process, thread) => Self { process, thread },
        }
    }

    /// Marks a slab that any thread of this one's process may take.
    pub(super) fn nobody(self) -> Self {
        Self { thread: 0, ..self }
    }

    pub(super) fn from_word(word: u64) -> Self {
        Self {
            process: (word >> 32) as u32,
            thread: word as u32,
        }
    }

    pub(super) fn word(self) -> u64 {
        u64::from(self.process) << 32 | u64::from(self.thread)
    }

    pub(super) fn is_in_another_process(self) -> bool {
        let process = thread::process_id();
        process != 0 && self != Self::UNKNOWN && self.process != process
    }

    pub(super) fn has_ended(self) -> bool {
        self.thread == 0 || (self != Self::UNKNOWN && thread::has_ended(self.thread))
    }

    /// An owner in another process is left alone: that happens after a fork that ran no handlers,
    /// and its thread may live on here under a new id. One with this thread's own id has ended.
    pub(super) fn may_succeed(self, old: Self) -> bool {
        self != Self::UNKNOWN && old.process == self.process && (old == self || old.has_ended())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_slab_passes_on_only_when_its_thread_has_ended() {
        let me = Owner::this_thread();
        let (send, receive) = mpsc::sync_channel(0);
        std::thread::spawn(move || [(); 2].map(|()| send.send(Owner::this_thread())));
        let other = receive.recv().unwrap();
        assert_eq!(Owner::from_word(other.word()), other);
        assert!(!me.may_succeed(other));
        assert!(me.may_succeed(other.nobody()));

        receive.recv().unwrap();
        let has_passed = |_| {
            std::thread::sleep(Duration::from_millis(1));
            me.may_succeed(other)
        };
        assert!((0..60_000).any(has_passed));
        assert!(!Owner::UNKNOWN.may_succeed(Owner::UNKNOWN) && !Owner::UNKNOWN.has_ended());
        let process = me.process + 1;
        assert!(!me.may_succeed(Owner { process, ..other }));
    }
}
