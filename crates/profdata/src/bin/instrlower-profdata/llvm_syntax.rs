//! Rewrites a command line in the style of LLVM's tools into one that clap reads.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::{Arg, Command};

use crate::list_file::{os_string, text_lines};
use crate::unsupported;

/// Stops a response file that includes itself.
const MAX_RESPONSE_FILES: usize = 1000;

pub fn normalise(
    mut arguments: impl Iterator<Item = OsString>,
    cli: &Command,
) -> Result<Vec<OsString>> {
    let mut normal = Vec::from_iter(arguments.next());
    let mut arguments = expand_response_files(arguments.collect())?.into_iter();
    let mut command = cli;
    while let Some(argument) = arguments.next() {
        if argument == "--" {
            normal.push(argument);
            break;
        }
        let bytes = argument.as_encoded_bytes();
        let Some(option @ [_, ..]) = bytes.strip_prefix(b"--").or(bytes.strip_prefix(b"-")) else {
            if command.has_subcommands() {
                unsupported::check_command(&argument.to_string_lossy())?;
            }
            command = command.find_subcommand(&argument).unwrap_or(command);
            normal.push(argument);
            continue;
        };
        let (name, mut value) = match option {
            [b'j', b'0'..=b'9', ..] => (&option[..1], Some(os_string(&option[1..]))),
            _ => {
                let mut parts = option.splitn(2, |&byte| byte == b'=');
                (
                    parts.next().unwrap_or_default(),
                    parts.next().map(os_string),
                )
            }
        };
        let name = String::from_utf8_lossy(name);
        unsupported::check_option(&name)?;
        let known = command.get_arguments().find(|arg| {
            arg.get_long() == Some(&name)
                || arg
                    .get_short()
                    .is_some_and(|short| name.chars().eq([short]))
        });
        let mut rewritten = OsString::from(match known.and_then(Arg::get_long) {
            Some(long) => format!("--{long}"),
            None if name.len() == 1 => format!("-{name}"),
            None => format!("--{name}"),
        });
        if value.is_none() && known.is_some_and(|arg| !arg.is_require_equals_set()) {
            value = arguments.next();
        }
        if let Some(value) = value {
            rewritten.extend(["=".into(), value]);
        }
        normal.push(rewritten);
    }
    normal.extend(arguments);
    Ok(normal)
}

/// Replaces each `@FILE` by the words in that file, which are quoted as in a shell.
fn expand_response_files(mut pending: Vec<OsString>) -> Result<Vec<OsString>> {
    let mut expanded = Vec::with_capacity(pending.len());
    let mut files_read = 0;
    pending.reverse();
    while let Some(argument) = pending.pop() {
        let file = argument
            .as_encoded_bytes()
            .strip_prefix(b"@")
            .map(os_string);
        let is_input = |file: &OsString| !Path::new(file).exists() && Path::new(&argument).exists();
        let Some(file) = file.filter(|file| !is_input(file)) else {
            expanded.push(argument);
            continue;
        };
        files_read += 1;
        ensure!(
            files_read <= MAX_RESPONSE_FILES,
            "{}: over {MAX_RESPONSE_FILES} response files; does one include itself?",
            file.display()
        );
        for (number, line) in text_lines(Path::new(&file))?.iter().rev() {
            let words = shlex::bytes::split(line).with_context(|| {
                format!(
                    "{}: line {number}: a quote or an escape is left open",
                    file.display()
                )
            })?;
            // A shell would take such a word for a comment, and LLVM's tools for an argument.
            let with_one_more = shlex::bytes::split(&[line.as_slice(), b" x"].concat());
            ensure!(
                with_one_more.is_some_and(|longer| longer.len() > words.len()),
                "{}: line {number}: a word starts with #; quote it, or give the comment its own line",
                file.display()
            );
            pending.extend(words.iter().rev().map(|word| os_string(word)));
        }
    }
    Ok(expanded)
}
