//! Writes a [`Coverage`](crate::Coverage) in the formats of `llvm-cov export`.

mod json;
mod lcov;

use std::io::{self, BufWriter, Write};

/// Buffered output. A large report is mostly numbers, which `write!` formats slowly.
struct Output<W: Write>(BufWriter<W>);

impl<W: Write> Output<W> {
    fn new(out: W) -> Self {
        Self(BufWriter::with_capacity(64 << 10, out))
    }

    #[inline]
    fn text(&mut self, text: impl AsRef<[u8]>) -> io::Result<&mut Self> {
        self.0.write_all(text.as_ref())?;
        Ok(self)
    }

    #[inline]
    fn number(&mut self, number: impl itoa::Integer) -> io::Result<&mut Self> {
        self.text(itoa::Buffer::new().format(number))
    }

    fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}
