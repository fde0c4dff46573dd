//! One process's part in a run.

use instrlower_format::raw::WORD;
use instrlower_format::store::Checksum;
use instrlower_format::store::packed::{self, Packer};
use instrlower_format::store::run::{DISINHERITED, EXITED, Kind, WRITTEN};

use super::run::{MappedBlock, NoRoom, Run};
use crate::counts::{Counts, WindowLayout, for_each_set};
use crate::image::RawProfile;
use crate::os::buffer::Buffer;
use crate::os::memory::View;
use crate::os::thread;

pub struct Process {
    pub number: u64,
    id: u32,
    block: MappedBlock,
    /// A packed window.
    inheritance: Buffer,
    /// Whether a reset would still drop the inheritance.
    is_unwritten: bool,
    resets: u64,
    /// The checksum of the value profiles that were saved last.
    saved_values: Option<u64>,
}

impl Process {
    pub fn begin(run: &Run, number: u64, mut inheritance: Buffer) -> Result<Self, NoRoom> {
        let id = thread::process_id();
        Ok(Self {
            number,
            id,
            block: run.add(Kind::Process, number, id.into(), inheritance.bytes()?)?,
            inheritance,
            is_unwritten: true,
            resets: 0,
            saved_values: None,
        })
    }

    /// False in a child for which no fork handler has run.
    pub fn is_the_caller(&self) -> bool {
        [self.id, 0].contains(&thread::process_id())
    }

    pub fn mark_as_exited(&self) {
        self.block.add_to_state(EXITED);
    }

    pub fn mark_as_written(&mut self) {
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

    /// What a child inherits from the thread that counts in `window`: that and this process's own
    /// inheritance, added up and packed.
    pub fn bequest(&mut self, window: View) -> Buffer {
        let mut bequest = Buffer::default();
        // Nothing is derived from coverage bytes by subtraction.
        if Counts::have_byte_counters() {
            return bequest;
        }
        let inheritance = self.inheritance.bytes().map_or(&[][..], |bytes| bytes);
        let mut inherited = packed::unpack(inheritance).map_while(Result::ok).peekable();
        let mut packer = Packer::default();
        for (offset, counters) in WindowLayout::of_image().counter_parts(window) {
            for_each_set(counters.words(), |position, mut count| {
                let index = (offset / WORD + position) as u64;
                while let Some((at, more)) = inherited.next_if(|&(at, _)| at <= index) {
                    match at == index {
                        true => count = count.wrapping_add(more),
                        false => packer.push(at, more, &mut bequest),
                    }
                }
                packer.push(index, count, &mut bequest);
            });
        }
        inherited.for_each(|(at, count)| packer.push(at, count, &mut bequest));
        bequest
    }

    pub fn save_values(&mut self, run: &Run, profile: &RawProfile) -> Result<(), NoRoom> {
        let mut values = Buffer::default();
        profile.list_values(|item| item.encode(&mut values));
        let values = values.bytes()?;
        let checksum = Some(Checksum::of([values]));
        if !values.is_empty() && checksum != self.saved_values {
            run.add(Kind::Values, self.number, self.resets, values)?;
            self.saved_values = checksum;
        }
        Ok(())
    }
}
