//! Files that the user has asked for.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use fs_err as fs;

pub fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn make_directory_for(file: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Makes the file's directory too.
pub fn write(
    path: &Path,
    contents: impl FnOnce(&mut BufWriter<Box<dyn Write>>) -> io::Result<()>,
) -> Result<()> {
    let sink: Box<dyn Write> = if is_standard_output(path) {
        Box::new(io::stdout().lock())
    } else {
        make_directory_for(path)?;
        Box::new(fs::File::create(path)?)
    };
    let mut sink = BufWriter::with_capacity(64 << 10, sink);
    contents(&mut sink)?;
    Ok(sink.flush()?)
}
