//! Reads the text of input lists and response files.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use instrlower_profdata::decode_text;

use crate::output::is_standard_stream;

const MAX_LIST_SIZE: u64 = 1 << 30;

/// The numbered, trimmed lines of a list or response file, without blank ones and comments.
pub fn text_lines(path: &Path) -> Result<Vec<(usize, Vec<u8>)>> {
    let read = || {
        let source: Box<dyn Read> = if is_standard_stream(path) {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path)?)
        };
        let mut source = BufReader::new(source.take(MAX_LIST_SIZE + 1));
        ensure!(
            !decode_text(source.fill_buf()?).contains(&0),
            "wanted a list in text, found binary data"
        );
        let mut bytes = Vec::new();
        ensure!(
            source.read_to_end(&mut bytes)? as u64 <= MAX_LIST_SIZE,
            "a list may be at most 1 GiB"
        );
        Ok(decode_text(&bytes))
    };
    let text = read().with_context(|| path.display().to_string())?;
    let lines = (1..).zip(text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii));
    Ok(lines
        .filter(|(_, line)| !matches!(line, [] | [b'#', ..]))
        .map(|(number, line)| (number, line.to_vec()))
        .collect())
}

pub fn os_string(bytes: &[u8]) -> OsString {
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(bytes.to_vec());
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}
