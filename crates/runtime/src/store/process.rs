//! One process's part in a run.

use core::iter;
use core::sync::atomic::Ordering::Relaxed;

use instrlower_format::raw::WORD;
use instrlower_format::store::packed::{self, Packer};
use instrlower_format::store::run::{
    DETACHED, DISINHERITED, EXITED, Kind, ProcessDetail, SWITCH_LOST, WRITTEN,
};
use instrlower_format::store::switch::Names;
use instrlower_format::store::{Checksum, TEST_VARIABLE};

use super::run::{MappedBlock, Run};
use super::switch::Test;
use crate::counts::{Counts, WindowLayout, for_each_set};
use crate::image::RawProfile;
use crate::os::buffer::Buffer;
use crate::os::memory::Mapping;
use crate::os::{glibc, thread};
use crate::slab::{FileSlab, Lock, Trouble};

/// A process's number in the run, and its ID.
#[derive(Clone, Copy, Default)]
pub struct Identity {
    pub number: u64,
    id: u32,
}

pub struct Process {
    pub identity: Identity,
    /// In a child, the IDs of its parent and its session when it began.
    first_family: Option<[u32; 2]>,
    block: MappedBlock,
    /// A packed window.
    inheritance: Buffer,
    /// Whether a reset would still drop the inheritance.
    is_unwritten: bool,
    resets: u64,
    /// The checksum of the value profiles that were saved last.
    saved_values: Option<u64>,
    /// `None` once a switch has been lost.
    test: Option<Test>,
}

impl Process {
    /// The process that loads the image.
    pub fn first(run: &Run) -> Result<Self, Trouble> {
        let test = glibc::environment(TEST_VARIABLE).unwrap_or_default();
        let test = Test::named(Names { test, outer: &[] });
        Self::begin(run, 0, 0, Buffer::default(), test)
    }

    /// `parent` is `None` if that has finished, or has found no room.
    pub fn child(run: &Run, parent: Option<Self>, inheritance: Buffer) -> Result<Self, Trouble> {
        let (parent, test) = parent.map_or_else(Default::default, |it| (it.identity, it.test));
        let test = test.map(Test::for_child).unwrap_or_default();
        let mut child = Self::begin(run, run.number_child(), parent.number, inheritance, test)?;
        // The parent may be gone already, so the kernel is not asked for it.
        child.first_family = Some([parent.id, thread::session_id()]);
        Ok(child)
    }

    fn begin(
        run: &Run,
        number: u64,
        parent: u64,
        mut inheritance: Buffer,
        mut test: Test,
    ) -> Result<Self, Trouble> {
        let id = thread::process_id();
        let detail = ProcessDetail { id, parent }.to_word();
        let block = run.add(Kind::Process, number, detail, inheritance.bytes()?)?;
        test.announce(run, number)?;
        Ok(Self {
            identity: Identity { number, id },
            first_family: None,
            block,
            inheritance,
            is_unwritten: true,
            resets: 0,
            saved_values: None,
            test: Some(test),
        })
    }

    /// False in a child for which no fork handler has run.
    pub fn is_the_caller(&self) -> bool {
        [self.identity.id, 0].contains(&thread::process_id())
    }

    /// Notes whether a child has become a daemon: it has lost its parent, or has left its session.
    fn look_for_detachment(&self) {
        let Some(first) = self.first_family else {
            return;
        };
        let now = [thread::parent_id(), thread::session_id()];
        // 0 stands for a process in another PID namespace.
        if iter::zip(first, now).any(|(first, now)| now != first && now != 0) {
            self.block.add_to_state(DETACHED);
        }
    }

    pub fn mark_as_exited(&self) {
        self.look_for_detachment();
        self.block.add_to_state(EXITED);
    }

    pub fn mark_as_written(&mut self) {
        self.look_for_detachment();
        self.block.add_to_state(WRITTEN);
        self.is_unwritten = false;
    }

    pub fn reset(&mut self) {
        if self.is_unwritten {
            self.block.add_to_state(DISINHERITED);
        }
        self.inheritance = Buffer::default();
        self.resets += 1;
        self.saved_values = None;
    }

    /// False too in a child that counts in its parent's place, which must not switch that.
    pub fn must_switch(&mut self, name: &[u8]) -> bool {
        self.test.as_mut().is_some_and(|it| !it.is_named(name)) && self.is_the_caller()
    }

    pub fn switch(&mut self, lock: &Lock, run: &Run, next: Names) -> Result<(), Trouble> {
        let Some(mut test) = self.test.take() else {
            return Ok(());
        };
        // It stays with the test that ends, whatever is reset or forked later.
        (self.inheritance, self.is_unwritten) = (Buffer::default(), false);
        (test.switch(lock, run, self.identity.number, next))
            .inspect(|()| self.test = Some(test))
            .inspect_err(|_| self.block.add_to_state(SWITCH_LOST))
    }

    /// What a child inherits from the thread that counts in `slab`: its counts since the last reset or
    /// switch, and this process's own inheritance, added up and packed.
    pub fn inheritance_from(&mut self, slab: &FileSlab) -> Buffer {
        self.look_for_detachment();
        let mut sum = Buffer::default();
        // Nothing is derived from coverage bytes by subtraction.
        if Counts::have_byte_counters() {
            return sum;
        }
        // A reset leaves in the window what had been written before it.
        let layout = WindowLayout::of_image();
        let at_switch = slab.at_last_switch();
        let kept = (self.resets != 0 && at_switch.is_none()).then(|| Mapping::zeroed(layout.len()));
        let kept = (kept.and_then(Result::ok)).inspect(|kept| slab.copy_snapshot_to(kept.view()));
        let kept = at_switch.or(kept.as_ref().map(Mapping::view));
        let kept_at = |index: usize| kept.map_or(0, |kept| kept.words()[index].load(Relaxed));

        let own = self.inheritance.bytes().map_or(&[][..], |bytes| bytes);
        let mut own = packed::unpack(own).map_while(Result::ok).peekable();
        let mut packer = Packer::default();
        for (offset, counters) in layout.counter_parts(slab.window()) {
            for_each_set(counters.words(), |position, count| {
                let index = offset / WORD + position;
                let mut count = count.wrapping_sub(kept_at(index));
                while let Some((at, more)) = own.next_if(|&(at, _)| at <= index as u64) {
                    match at == index as u64 {
                        true => count = count.wrapping_add(more),
                        false => packer.push(at, more, &mut sum),
                    }
                }
                packer.push(index as u64, count, &mut sum);
            });
        }
        own.for_each(|(at, count)| packer.push(at, count, &mut sum));
        sum
    }

    pub fn save_values(&mut self, run: &Run, profile: &RawProfile) -> Result<(), Trouble> {
        let mut values = Buffer::default();
        profile.list_values(|item| item.encode(&mut values));
        let values = values.bytes()?;
        let checksum = Some(Checksum::of([values]));
        if !values.is_empty() && checksum != self.saved_values {
            run.add(Kind::Values, self.identity.number, self.resets, values)?;
            self.saved_values = checksum;
        }
        Ok(())
    }
}
