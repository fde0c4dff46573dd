//! Names the test that a process counts for.

use instrlower_format::store::run::Kind;
use instrlower_format::store::switch::{self, Gain, Names};

use super::run::Run;
use crate::os::buffer::Buffer;
use crate::slab::{Lock, Slab, Trouble, registry};

/// The test that a process is in.
#[derive(Default)]
pub struct Test {
    /// Its encoded [`Names`], or nothing in a process that has never been in one.
    names: Buffer,
    switches: u64,
}

impl Test {
    pub fn named(names: Names) -> Self {
        let mut test = Self::default();
        if !names.test.is_empty() {
            names.encode(&mut test.names);
        }
        test
    }

    /// A child begins in its parent's test.
    pub fn for_child(self) -> Self {
        Self {
            switches: 0,
            ..self
        }
    }

    pub fn is_named(&mut self, name: &[u8]) -> bool {
        let mut encoded = self.names.bytes().map_or(&[][..], |bytes| bytes);
        Names::take(&mut encoded).unwrap_or_default().test == name
    }

    /// Records the test in which a new process begins, if any.
    pub fn announce(&mut self, run: &Run, process: u64) -> Result<(), Trouble> {
        match self.names.bytes()? {
            [] => Ok(()),
            names => run.add(Kind::Switch, process, 0, names).map(drop),
        }
    }

    /// One block both ends this test and begins the next, so a death finds every count in one of them.
    pub fn switch(
        &mut self,
        lock: &Lock,
        run: &Run,
        process: u64,
        next: Names,
    ) -> Result<(), Trouble> {
        let (mut contents, mut packed) = (Buffer::default(), Buffer::default());
        next.encode(&mut contents);
        let names_len = contents.len();
        for entry in registry::entries() {
            if let Slab::File(file) = &mut *entry.slab(lock) {
                packed.clear();
                file.tally()?.pack_gain(&mut packed);
                let (window, packed) = (file.slot as u64, &*packed.bytes()?);
                if !packed.is_empty() {
                    Gain { window, packed }.encode(&mut contents);
                }
            }
        }
        let contents = contents.bytes()?;
        run.add(Kind::Switch, process, self.switches + 1, contents)?;
        self.switches += 1;
        self.names.clear();
        self.names.push(&contents[..names_len]);

        let mut gains = switch::gains(&contents[names_len..]).flatten().peekable();
        for entry in registry::entries() {
            if let Slab::File(file) = &mut *entry.slab(lock) {
                let gain = gains.next_if(|gain| gain.window == file.slot as u64);
                file.note_switch(gain.map_or(&[], |gain| gain.packed));
            }
        }
        Ok(())
    }
}
