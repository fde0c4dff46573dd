//! `cargo instrlower`, which is `instrlower cov -- cargo` as Cargo's users would type it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use clap::{CommandFactory, Parser, ValueEnum};

use super::invocation::values_of;
use crate::args::CovOptions;
use crate::cov;
use crate::data::DEFAULT_NAME;

/// Run tests or a program, and report their coverage
#[derive(Parser)]
#[command(
    name = "cargo-instrlower",
    bin_name = "cargo instrlower",
    version,
    max_term_width = 100
)]
#[command(override_usage = "cargo instrlower <COMMAND> [OPTIONS] [CARGO'S OPTIONS] [-- ARGS]")]
#[command(arg_required_else_help = true)]
#[command(after_help = "Every other option is Cargo's. So is --exclude, with \
    --workspace, if its value has no `/` or `.`.")]
struct Cli {
    command: Action,
    #[command(flatten)]
    options: CovOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Action {
    /// As `cargo test`
    Test,
    /// As `cargo nextest run`
    Nextest,
    /// As `cargo run`
    Run,
}

pub fn run_subcommand(arguments: &[OsString]) -> Result<ExitCode> {
    let end = arguments.iter().position(|it| it == "--");
    let (mixed, passed_on) = arguments.split_at(end.unwrap_or(arguments.len()));
    let (mut ours, mut cargos) = separate(mixed);
    let is_action = |&index: &usize| {
        ["test", "nextest", "run"]
            .map(OsStr::new)
            .contains(&&*cargos[index])
    };
    // One that follows an option may be its value.
    let follows_option =
        |&index: &usize| index > 0 && cargos[index - 1].as_bytes().starts_with(b"-");
    let mut actions = (0..cargos.len()).filter(is_action);
    let action = match actions.next() {
        Some(first) if follows_option(&first) && cargos[first] != "nextest" => {
            actions.next().or(Some(first))
        }
        first => first,
    };
    let action = action.or((!cargos.is_empty()).then_some(0));
    ours.extend(action.map(|index| cargos[index].clone()));
    let mut cli = Cli::parse_from([OsString::new()].into_iter().chain(ours));
    let action = cargos.remove(action.expect("clap has demanded it"));
    let mut command = vec!["cargo".into(), action];
    if cli.command == Action::Nextest && cargos.first().is_none_or(|it| it != "run") {
        command.push("run".into());
    }
    command.extend(cargos.iter().chain(passed_on).cloned());

    // One data directory for the workspace means one build, wherever this is run.
    let workspace = locate(&cargos, &["--workspace"])?;
    (cli.options.directory.dir).get_or_insert_with(|| workspace.join(DEFAULT_NAME));
    let names_packages = ["-p", "--package"]
        .iter()
        .any(|it| values_of(&cargos, it).next().is_some());
    let root = match names_packages || is_whole_workspace(&cargos) {
        true => workspace,
        false => locate(&cargos, &[])?,
    };
    cov::run(&cli.options, &command, Some(root))
}

fn is_whole_workspace(words: &[OsString]) -> bool {
    words.iter().any(|it| it == "--workspace" || it == "--all")
}

/// Our options, and the other words.
fn separate(words: &[OsString]) -> (Vec<OsString>, Vec<OsString>) {
    let mut definition = Cli::command();
    definition.build();
    let (mut ours, mut cargos) = (Vec::new(), Vec::new());
    let mut left = words.iter();
    while let Some(word) = left.next() {
        let mut parts = word.as_bytes().splitn(2, |&byte| byte == b'=');
        let (name, joined) = (parts.next().unwrap_or_default(), parts.next());
        let option = definition.get_arguments().find(|option| {
            option
                .get_long()
                .is_some_and(|it| name == format!("--{it}").as_bytes())
                || option
                    .get_short()
                    .is_some_and(|it| name == format!("-{it}").as_bytes())
        });
        let takes_next =
            joined.is_none() && option.is_some_and(|it| it.get_action().takes_values());
        let next = takes_next.then(|| left.next()).flatten();
        let value = joined.or(next.map(|it| it.as_bytes())).unwrap_or_default();
        // Cargo takes --exclude only beside --workspace, and a package's name has neither character.
        let names_package = name == b"--exclude"
            && is_whole_workspace(words)
            && !value.iter().any(|byte| b"/.".contains(byte));
        let side = if option.is_some() && !names_package {
            &mut ours
        } else {
            &mut cargos
        };
        side.extend([word].into_iter().chain(next).cloned());
    }
    (ours, cargos)
}

/// The directory of the manifest that Cargo starts from, or with `--workspace` of the workspace's.
fn locate(cargos: &[OsString], options: &[&str]) -> Result<PathBuf> {
    let mut command = Command::new("cargo");
    command
        .args(["locate-project", "--message-format=plain"])
        .args(options);
    if let Some(manifest) = values_of(cargos, "--manifest-path").last() {
        command.arg("--manifest-path").arg(manifest);
    }
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), "Cargo found no package to measure");
    let manifest = OsString::from_vec(output.stdout);
    Ok(Path::new(&manifest).with_file_name("").canonicalize()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell;

    #[test]
    fn each_option_goes_to_its_owner() {
        for (line, ours, cargos) in [
            (
                "test -p a --lcov - --release",
                "--lcov -",
                "test -p a --release",
            ),
            (
                "--append run --html=x --profile p",
                "--append --html=x",
                "run --profile p",
            ),
            ("test --exclude tests", "--exclude tests", "test"),
            (
                "test --exclude a-* --workspace --exclude=b/ --exclude c.rs",
                "--exclude=b/ --exclude c.rs",
                "test --exclude a-* --workspace",
            ),
        ] {
            let split = |line: &str| shell::split(line.as_ref()).unwrap();
            assert_eq!(separate(&split(line)), (split(ours), split(cargos)));
        }
    }
}
