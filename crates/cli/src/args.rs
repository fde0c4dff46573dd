//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueHint};

use crate::clang::Wrapper;
use crate::per_test::who::Place;
use crate::runners::Format;

/// Coverage and PGO for unmodified C, C++ and Rust projects.
#[derive(Parser)]
#[command(name = "instrlower", version, max_term_width = 100)]
#[command(after_help = "Start with: instrlower cov -- make check")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a command that builds and tests, and report its coverage
    Cov(CovArgs),
    /// Report again from the last run, or on any LLVM profile
    Report(ReportArgs),
    /// List the tests that ran a line or a function
    Who(WhoArgs),
    /// List the tests that changes to the sources may affect
    Affected(AffectedArgs),
    /// Optimise a program by a profile of its own runs
    #[command(subcommand)]
    Pgo(Pgo),
    /// Print the variables that `cov` sets, as shell commands
    Env(EnvArgs),
    /// Compile and link C for coverage. The arguments are clang's
    Cc,
    /// The same for C++
    #[command(name = "c++")]
    Cxx,
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    WrapClang(WrapClangArgs),
}

#[derive(Subcommand)]
pub enum Pgo {
    /// Run a command that builds and trains, and write a profile
    Train(TrainArgs),
    /// Run a command that builds, with that profile
    Use(UseArgs),
}

#[derive(Args)]
pub struct DirectoryArg {
    /// Where counts and compiler wrappers are kept [default: .instrlower]
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub dir: Option<PathBuf>,
}

#[derive(Args)]
pub struct EnvArgs {
    /// As for `cov`
    #[arg(long)]
    pub precise: bool,
    #[command(flatten)]
    pub directory: DirectoryArg,
}

#[derive(Args)]
pub struct CommandArg {
    /// The program and its arguments. For several steps, use sh -c '...'
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    #[arg(value_hint = ValueHint::CommandWithArguments)]
    pub words: Vec<OsString>,
}

#[derive(Args)]
pub struct CovOptions {
    /// Add to the counts of earlier runs, instead of starting afresh
    #[arg(long)]
    pub append: bool,
    /// Keep each test's counts apart, under ctest, cargo test and nextest
    #[arg(long)]
    pub per_test: bool,
    /// Count more, so that lines are right after a kill, an exception or a fork too
    #[arg(long)]
    pub precise: bool,
    #[command(flatten)]
    pub directory: DirectoryArg,
    #[command(flatten)]
    pub report: ReportOptions,
}

#[derive(Args)]
pub struct CovArgs {
    #[command(flatten)]
    pub options: CovOptions,
    #[command(flatten)]
    pub command: CommandArg,
}

#[derive(Args)]
pub struct ReportArgs {
    #[command(flatten)]
    pub directory: DirectoryArg,
    /// An LLVM profile of any format, a store, or a directory of them, in place of the last run's counts
    #[arg(long, value_name = "PATH", conflicts_with = "dir")]
    pub profile: Vec<PathBuf>,
    /// An executable, library or object to report on, in place of those that the last run built
    #[arg(long, value_name = "BINARY")]
    pub object: Vec<PathBuf>,
    /// Count only the tests with such a name
    #[arg(long, value_name = "GLOB", allow_hyphen_values = true)]
    pub test: Vec<OsString>,
    #[command(flatten)]
    pub options: ReportOptions,
}

#[derive(Args)]
pub struct WhoArgs {
    /// Lines of a source file, as it was when the tests ran
    #[arg(value_name = "FILE:LINE[-LINE]", value_hint = ValueHint::FilePath)]
    #[arg(required_unless_present = "function", conflicts_with = "function")]
    #[arg(value_parser = OsStringValueParser::new().try_map(Place::parse))]
    pub place: Option<Place>,
    /// A function's symbol, or its name with any number of the scopes around it
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// After each name and a tab, say how often
    #[arg(long)]
    pub counts: bool,
    #[command(flatten)]
    pub directory: DirectoryArg,
}

#[derive(Args)]
pub struct AffectedArgs {
    /// Take the changes since this git revision too, and not only those since the tests ran
    #[arg(value_name = "REV")]
    pub revision: Option<String>,
    /// Print this runner's filter in place of the names
    #[arg(long, value_name = "RUNNER")]
    pub format: Option<Format>,
    /// Give each test's reason, on standard error
    #[arg(long)]
    pub explain: bool,
    /// Files whose changes matter to no test, such as '*.md'
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    #[command(flatten)]
    pub directory: DirectoryArg,
}

#[derive(Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportOptions {
    /// Write a report for a browser
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub html: Option<PathBuf>,
    /// Write lcov's format. For this and the next two, `-` is standard output
    #[arg(long, value_name = "FILE")]
    pub lcov: Option<PathBuf>,
    /// Write Cobertura's XML
    #[arg(long, value_name = "FILE")]
    pub cobertura: Option<PathBuf>,
    /// Write JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write the merged profile, for LLVM's tools
    #[arg(long, value_name = "FILE")]
    pub profdata: Option<PathBuf>,
    /// Show these files, in place of those under the working directory
    #[arg(long, value_name = "GLOB")]
    pub include: Vec<String>,
    /// Leave these files out
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Show and gate only the lines that have changed since this git revision
    #[arg(long, value_name = "REV")]
    pub diff: Option<OsString>,
    /// Fail if a smaller share of the lines is covered
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub fail_under: Option<f64>,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').trim_end().parse().ok();
    (number.filter(|number| (0.0..=100.0).contains(number)))
        .ok_or("wanted a number from 0 to 100, such as 87.5")
}

#[derive(Args)]
pub struct TrainArgs {
    /// Add to the counts of earlier training, instead of starting afresh
    #[arg(long)]
    pub append: bool,
    #[command(flatten)]
    pub directory: DirectoryArg,
    /// Also write the profile here
    #[arg(long, value_name = "FILE")]
    pub profdata: Option<PathBuf>,
    #[command(flatten)]
    pub command: CommandArg,
}

#[derive(Args)]
pub struct UseArgs {
    #[command(flatten)]
    pub directory: DirectoryArg,
    /// A merged profile, in place of the last training's
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,
    #[command(flatten)]
    pub command: CommandArg,
}

#[derive(Args)]
pub struct WrapClangArgs {
    #[command(flatten)]
    pub wrapper: Wrapper,
    #[arg(last = true)]
    pub arguments: Vec<OsString>,
}
