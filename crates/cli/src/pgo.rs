//! `instrlower pgo train` and `instrlower pgo use`.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use fs_err as fs;
use instrlower_profdata::{Format, Reader};

use crate::args::{TrainArgs, UseArgs};
use crate::counts::Counts;
use crate::data::{self, Data, Note};
use crate::job::Job;
use crate::session::{self, Recording, Session};
use crate::{message, output};

/// The last training's profile. `pgo use` compiles with a copy, since it may be given another.
const TRAINED: &str = "pgo.profdata";
/// Holds the digest of the last profile that a build was seen to match, and then the source that did.
const PROVEN: &str = "optimising/proven";

pub fn train(args: &TrainArgs) -> Result<ExitCode> {
    let data = Data::create(&args.directory)?;
    let recording = Recording {
        append: args.append,
        ..Recording::default()
    };
    let session = Session::run(&data, Job::Training, recording, &args.command.words)?;
    session::mention_notes(&data, Job::Training);
    session.end(write_profile(&data, args.profdata.as_deref()))
}

fn write_profile(data: &Data, copy: Option<&Path>) -> Result<()> {
    let counts = Counts::recorded(data, Job::Training, None)?;
    ensure!(
        counts.runs.all > 0,
        "no program that was built for training ran, so no profile was written.\n\
         The command must build the program and run it.\n{}",
        session::why_nothing_was_built(data)
    );
    let profile = counts.encode(data.release(Job::Training))?;
    let trained = data.path(TRAINED);
    data.update(&trained, &profile, 0o644)?;
    copy.map(|copy| output::write(copy, |file| file.write_all(&profile)))
        .transpose()?;
    let functions = counts.total.profile().functions();
    message::note(format_args!(
        "{} of {} functions ran. Build with `instrlower pgo use -- COMMAND`, or give {} to \
         -fprofile-use= or -Cprofile-use=",
        functions
            .clone()
            .filter(|it| it.counters().iter().any(|&count| count > 0))
            .count(),
        functions.len(),
        copy.unwrap_or(&trained).display(),
    ));
    Ok(())
}

pub fn optimise(args: &UseArgs) -> Result<ExitCode> {
    let data = Data::create(&args.directory)?;
    let path = args.profile.clone().unwrap_or_else(|| data.path(TRAINED));
    ensure!(
        args.profile.is_some() || path.exists(),
        "there is no profile in {}; make one with `instrlower pgo train -- COMMAND`",
        data.root().display()
    );
    let profile = fs::read(&path)?;
    check_profile(&profile).with_context(|| path.display().to_string())?;
    data.update(&data.profile(), &profile, 0o644)?;
    let session = Session::run(
        &data,
        Job::Optimising,
        Recording::default(),
        &args.command.words,
    )?;
    session::mention_notes(&data, Job::Optimising);
    let outcome = match session.has_failed() {
        true => Ok(()),
        false => check_match(&data, &path, data::digest(&profile).as_bytes()),
    };
    session.end(outcome)
}

fn check_profile(bytes: &[u8]) -> Result<()> {
    for profile in Reader::default().parse(bytes)? {
        ensure!(
            matches!(profile.format(), Format::Indexed(_)),
            "compilers read only merged profiles; make one with `instrlower-profdata merge`"
        );
        ensure!(
            !profile.kind().is_frontend_instrumentation(),
            "this is a profile for coverage; make one with `instrlower pgo train -- COMMAND`"
        );
    }
    Ok(())
}

/// A later build with the same profile may compile little or nothing, and so proves nothing.
fn check_match(data: &Data, profile: &Path, digest: &[u8]) -> Result<()> {
    let compiled = data.notes(Note::Optimised);
    let proof = fs::read(data.path(PROVEN)).unwrap_or_default();
    let witness = proof
        .strip_prefix(digest)
        .map(|path| Path::new(OsStr::from_bytes(path)));
    // If that source has been compiled again and no longer matches, this is another build.
    let is_proven = witness.is_some_and(|witness| !compiled.iter().any(|it| it == witness));
    if let Some(source) = data.notes(Note::Matched).first() {
        data.update(
            &data.path(PROVEN),
            &[digest, source.as_os_str().as_bytes()].concat(),
            0o644,
        )?;
    } else if !compiled.is_empty() {
        let problem = format!(
            "{} matches no function of {}. Train on the same sources, with the same compiler and flags",
            profile.display(),
            message::some_of(compiled.iter().map(|path| path.display()))
        );
        if !is_proven {
            // Cargo must not find these crates up to date, and so hide the error from the next build.
            data::remove_directory(&data.wrapper(Job::Optimising.name()))?;
            data.update(&data.path(PROVEN), b"", 0o644)?;
            bail!(problem);
        }
        message::warning(problem);
    } else if !data.notes(Note::Linked).is_empty() {
        message::note(
            "the objects came from a cache or an earlier build, so their match with the profile is not checked",
        );
    } else if is_proven {
        message::note(
            "nothing was compiled. A build that tracks no dependencies must be cleaned after training",
        );
    } else {
        bail!(
            "nothing was compiled with the profile.\n{}",
            session::why_nothing_was_built(data)
        );
    }
    Ok(())
}
