//! Whether a profile for PGO fits a crate. rustc says nothing when it finds none of the crate's functions.

use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use anyhow::Result;

use super::compiler;
use super::invocation::Invocation;
use crate::data::{Data, Note};
use crate::shell::joined;

/// Only the user's own crates count, since another program's profile may well fit a dependency.
pub fn leave_notes(
    data: &Data,
    rustc: &[OsString],
    flag: &OsStr,
    invocation: &Invocation,
) -> Result<()> {
    let is_users = invocation.is_local() || std::env::var_os("CARGO_PRIMARY_PACKAGE").is_some();
    if let Some(source) = invocation.source().filter(|_| is_users) {
        data.note(Note::Optimised, source)?;
        if data.notes(Note::Matched).is_empty() && matches_profile(rustc, flag, invocation)? {
            data.note(Note::Matched, source)?;
        }
    }
    Ok(())
}

/// Compiles the crate an extra time, as far as the first of its own functions that gets a count.
fn matches_profile(rustc: &[OsString], flag: &OsStr, invocation: &Invocation) -> Result<bool> {
    let scratch = tempfile::tempdir()?;
    let mut words = invocation.words.clone();
    if let Some(index) = words.iter().position(|it| it == "--out-dir") {
        words[index + 1] = scratch.path().into();
    }
    let mut command = compiler::command(rustc);
    command.arg(flag).args(words);
    command.args(["-Cllvm-args=-print-after=pgo-instr-use", "-Clinker=true"]);
    if invocation.codegen_option("incremental").is_some() {
        // What rustc takes from its cache is not printed.
        command.arg(joined("-Cincremental=", scratch.path()));
    }
    // A job server that has no tokens keeps it to one thread, so that modules are printed one by one.
    command.env("CARGO_MAKEFLAGS", "--jobserver-auth=fifo:/dev/stdin");
    command.stdin(Stdio::piped()).stdout(Stdio::null());
    let mut child = command.stderr(Stdio::piped()).spawn()?;
    let ir = BufReader::new(child.stderr.take().expect("it is piped"));
    let name = invocation
        .crate_name()
        .unwrap_or_default()
        .to_string_lossy();
    let is_matched = (ir.split(b'\n').map_while(Result::ok))
        .any(|line| defines_with_count(&String::from_utf8_lossy(&line), &name));
    child.kill()?;
    child.wait()?;
    Ok(is_matched)
}

/// Whether this line of IR starts a function that the profile had, and that is the crate's own. `main`
/// and the instances of the standard library's generics can be in any program's profile.
fn defines_with_count(line: &str, crate_name: &str) -> bool {
    let Some((_, rest)) = line
        .strip_prefix("define ")
        .and_then(|it| it.split_once('@'))
    else {
        return false;
    };
    let symbol = rest.split('(').next().unwrap_or_default().trim_matches('"');
    let is_own = match rustc_demangle::try_demangle(symbol) {
        Ok(path) => {
            (format!("{path:#}")
                .trim_start_matches('<')
                .split("::")
                .next())
                == Some(crate_name)
        }
        Err(_) => symbol != "main",
    };
    is_own && rest.contains(" !prof ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_crates_own_functions_count() {
        for (symbol, is_own) in [
            ("_ZN3app3hot17h0123456789abcdefE", true),
            ("_RNvCs4Q2Qx8jI5j6_3app3hot", true),
            ("exported", true),
            ("main", false),
            ("_ZN3std2rt10lang_start17h0123456789abcdefE", false),
            ("_RINvCs4Q2Qx8jI5j6_3std2idlECsdqsnfIJc26X_3app", false),
        ] {
            let line = format!("define void @{symbol}() #0 !prof !3 {{");
            assert_eq!(defines_with_count(&line, "app"), is_own, "{symbol}");
            assert!(!defines_with_count(&line.replace("!prof", "!dbg"), "app"));
        }
    }
}
