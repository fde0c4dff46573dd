//! What a window held at the last switch from one test to the next.
//!
//! Its thread may be running, and would undo a store to a counter. So sums stay in the window, and a test
//! is given their growth. Flags cannot grow: coverage bytes and MC/DC bits are cleared once they are saved.

use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;

use instrlower_format::raw::WORD;
use instrlower_format::store::packed::{self, Packer};

use super::memory::Pages;
use crate::counts::for_each_set;
use crate::os::buffer::Buffer;
use crate::os::memory::View;

pub struct Tally<'a> {
    pub(super) pages: &'a Pages,
    /// It is laid out like the window, and its flags are always clear.
    pub(super) copy: View<'a>,
}

impl Tally<'_> {
    /// Packs what the window has gained, and changes nothing.
    pub fn pack_gain(&self, out: &mut Buffer) {
        let (live, copy) = (self.pages.window.words(), self.copy.words());
        let mut packer = Packer::default();
        let inverted = self.pages.layout.inverted_words();
        for Range { start, end } in self.pages.layout.parts_in_words() {
            if inverted.contains(&start) {
                (start..end).for_each(|at| packer.push(at as u64, !live[at].load(Relaxed), out));
                continue;
            }
            for_each_set(&live[start..end], |position, now| {
                let at = start + position;
                packer.push(at as u64, now.saturating_sub(copy[at].load(Relaxed)), out);
            });
        }
    }

    /// Takes note that a gain has been saved.
    pub fn settle(&self, gain: &[u8]) {
        let (live, copy) = (self.pages.window.words(), self.copy.words());
        let inverted = self.pages.layout.inverted_words();
        let [.., bitmap_offset] = self.pages.layout.offsets();
        for (at, word) in packed::unpack(gain).flatten() {
            let at = at as usize;
            if inverted.contains(&at) {
                live[at].fetch_or(word, Relaxed);
            } else if at >= bitmap_offset / WORD {
                live[at].fetch_and(!word, Relaxed);
            } else {
                copy[at].store(copy[at].load(Relaxed) + word, Relaxed);
            }
        }
    }
}
