//! Finds the inputs of a merge, and reads one.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use instrlower_profdata::{Profile, ReadError, Reader, decode_text};
use walkdir::WalkDir;

use crate::args::MergeArgs;
use crate::output::{Output, is_standard_stream, is_temporary};
use crate::report::report;

const MAX_LIST_SIZE: u64 = 1 << 30;

pub struct Input {
    pub path: PathBuf,
    pub weight: u64,
}

/// What reading one input gave.
pub struct Loaded {
    pub profiles: Result<Vec<Profile>, ReadError>,
    pub size: u64,
}

pub fn load(path: &Path, reader: &Reader, buffer: &mut Vec<u8>) -> Loaded {
    buffer.clear();
    let mut known_size = None;
    let mut read = || {
        if is_standard_stream(path) {
            return reader.read(io::stdin().lock(), None, buffer);
        }
        known_size = fs::metadata(path)
            .ok()
            .filter(fs::Metadata::is_file)
            .map(|file| file.len());
        reader.read(File::open(path)?, known_size, buffer)
    };
    let profiles = read();
    Loaded {
        profiles,
        size: known_size.unwrap_or(buffer.len() as u64),
    }
}

/// The inputs in the order that `llvm-profdata` takes them: plain, weighted, then listed.
pub fn collect(args: &MergeArgs, output: &Output) -> Result<Vec<Input>> {
    let mut named: Vec<_> = args
        .inputs
        .iter()
        .map(|path| Input {
            path: path.clone(),
            weight: 1,
        })
        .collect();
    for entry in &args.weighted_input {
        let input = weighted(entry.as_encoded_bytes());
        named.push(input.with_context(|| format!("--weighted-input={}", entry.display()))?);
    }
    for list in &args.input_files {
        for (number, line) in text_lines(list)? {
            named
                .push(listed(&line).with_context(|| format!("{}: line {number}", list.display()))?);
        }
    }
    let stdin_uses = named
        .iter()
        .map(|input| &input.path)
        .chain(&args.input_files)
        .filter(|path| is_standard_stream(path));
    ensure!(
        stdin_uses.count() <= 1,
        "standard input (-) can be read only once"
    );

    let mut inputs = Vec::with_capacity(named.len());
    let mut missing = 0;
    for input in named {
        if is_standard_stream(&input.path) {
            inputs.push(input);
            continue;
        }
        match fs::metadata(&input.path) {
            Ok(metadata) if metadata.is_dir() => search(&input, output, &mut inputs)?,
            Ok(_) => inputs.push(input),
            Err(error) => {
                report("error", format_args!("{}: {error}", input.path.display()));
                missing += 1;
            }
        }
    }
    ensure!(
        missing == 0,
        "{missing} of the inputs could not be found; nothing was written"
    );
    ensure!(
        !inputs.is_empty(),
        "no input files: name some profiles, a directory that holds some, or a list with -f"
    );
    Ok(inputs)
}

/// Adds every file under a directory, by name, except the output and what a killed merge left.
fn search(directory: &Input, output: &Output, inputs: &mut Vec<Input>) -> Result<()> {
    for entry in WalkDir::new(&directory.path)
        .follow_links(true)
        .sort_by_file_name()
    {
        let path = match entry {
            Ok(entry) if entry.file_type().is_file() => entry.into_path(),
            Ok(_) => continue,
            Err(error) if error.loop_ancestor().is_some() => continue,
            // A dangling link is one bad input, and reading it will say so.
            Err(error) => match error.path() {
                Some(path) if !path.exists() => path.to_owned(),
                _ => bail!("{}: {error}", directory.path.display()),
            },
        };
        if !is_temporary(&path) && !output.is(&path) {
            inputs.push(Input {
                path,
                weight: directory.weight,
            });
        }
    }
    Ok(())
}

fn weighted(entry: &[u8]) -> Result<Input> {
    let comma = entry
        .iter()
        .position(|&byte| byte == b',')
        .context("wanted WEIGHT,FILE")?;
    let weight = String::from_utf8_lossy(entry[..comma].trim_ascii());
    let parsed = weight.parse().ok().filter(|&weight| weight > 0);
    let weight = parsed.ok_or_else(|| {
        anyhow!("wanted a weight (a whole number above zero) before the comma, found {weight:?}")
    })?;
    Ok(Input {
        path: os_string(entry[comma + 1..].trim_ascii()).into(),
        weight,
    })
}

/// A line of a list. What precedes a comma is a weight, unless it is none and the line is a file.
fn listed(line: &[u8]) -> Result<Input> {
    let path = PathBuf::from(os_string(line));
    weighted(line).or_else(|error| {
        if !line.contains(&b',') || path.exists() {
            Ok(Input { path, weight: 1 })
        } else {
            Err(error)
        }
    })
}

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
