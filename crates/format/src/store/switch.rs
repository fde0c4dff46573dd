//! What a [`Kind::Switch`](super::run::Kind::Switch) block holds: the test that begins, and what each
//! window gained during the test that ends.
//!
//! It is a row of *fields*, each a ULEB128 size and that many bytes. The first two are [`Names`]. Each of
//! the others is a [packed](super::packed) window, and follows the ULEB128 `detail` of its window's block.

use crate::{Malformed, uleb128};

/// An empty name stands for no test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Names<'a> {
    /// The test that the process counts for from now on.
    pub test: &'a [u8],
    /// The test that the harness itself runs as, and that `test` is a part of.
    pub outer: &'a [u8],
}

impl<'a> Names<'a> {
    /// Begins a block's contents.
    pub fn encode(self, out: &mut impl Extend<u8>) {
        write_field(self.test, out);
        write_field(self.outer, out);
    }

    /// Leaves the [`gains`] in `bytes`.
    pub fn take(bytes: &mut &'a [u8]) -> Result<Self, Malformed> {
        let (test, outer) = (take_field(bytes)?, take_field(bytes)?);
        Ok(Self { test, outer })
    }
}

/// What one window has gained since the switch before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gain<'a> {
    /// The `detail` of the window's block.
    pub window: u64,
    /// A packed window.
    pub packed: &'a [u8],
}

impl Gain<'_> {
    /// Appends it to a block's contents.
    pub fn encode(self, out: &mut impl Extend<u8>) {
        uleb128::write(self.window, out);
        write_field(self.packed, out);
    }
}

/// Decodes what follows the names. The first that is malformed is the last.
pub fn gains(mut bytes: &[u8]) -> impl Iterator<Item = Result<Gain<'_>, Malformed>> {
    fn take<'a>(bytes: &mut &'a [u8]) -> Result<Gain<'a>, Malformed> {
        let (window, packed) = (uleb128::take(bytes)?, take_field(bytes)?);
        Ok(Gain { window, packed })
    }
    core::iter::from_fn(move || {
        (!bytes.is_empty()).then(|| take(&mut bytes).inspect_err(|_| bytes = &[]))
    })
}

fn write_field(bytes: &[u8], out: &mut impl Extend<u8>) {
    uleb128::write(bytes.len() as u64, out);
    out.extend(bytes.iter().copied());
}

fn take_field<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8], Malformed> {
    let size = uleb128::take_usize(bytes)?;
    bytes.split_off(..size).ok_or(Malformed)
}
