//! libtest's command line, as far as it is stable.

use std::env;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::thread;

use clap::error::ContextKind;
use clap::{ColorChoice, Parser, ValueEnum};

pub enum Request {
    Run(Options),
    /// One that runs no test.
    Question,
    /// It has this option, which only libtest can obey or refuse.
    Unknown(String),
}

impl Request {
    pub fn parse(arguments: &[OsString]) -> Self {
        let asks = |word: &OsString| ["--list", "--help", "-h"].iter().any(|it| word == it);
        if arguments.iter().any(asks) {
            return Self::Question;
        }
        match Options::try_parse_from(arguments) {
            Ok(options) => Self::Run(options),
            Err(error) => Self::Unknown(match error.get(ContextKind::InvalidArg) {
                Some(option) => option.to_string(),
                None => "these arguments".into(),
            }),
        }
    }
}

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
pub struct Options {
    filters: Vec<String>,
    #[arg(long, allow_hyphen_values = true)]
    skip: Vec<String>,
    #[arg(long)]
    exact: bool,
    #[arg(long, conflicts_with = "include_ignored")]
    ignored: bool,
    #[arg(long)]
    include_ignored: bool,
    #[arg(long = "test")]
    _test: bool,
    #[arg(long)]
    test_threads: Option<NonZeroUsize>,
    #[arg(long, alias = "no-capture", overrides_with = "nocapture")]
    nocapture: bool,
    #[arg(long)]
    pub show_output: bool,
    #[arg(long, short)]
    quiet: bool,
    #[arg(long)]
    format: Option<Format>,
    #[arg(long, default_value = "auto")]
    pub color: ColorChoice,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Pretty,
    Terse,
}

impl Options {
    pub fn selects(&self, name: &str, is_marked_ignored: bool) -> bool {
        let matches = |filter: &String| match self.exact {
            true => name == filter,
            false => name.contains(filter),
        };
        (self.filters.is_empty() || self.filters.iter().any(matches))
            && !self.skip.iter().any(matches)
            && (is_marked_ignored || !self.ignored)
    }

    pub fn runs_ignored(&self) -> bool {
        self.ignored || self.include_ignored
    }

    pub fn threads(&self) -> usize {
        (self.test_threads)
            .or_else(|| env::var("RUST_TEST_THREADS").ok()?.parse().ok())
            .or_else(|| thread::available_parallelism().ok())
            .map_or(1, NonZeroUsize::get)
    }

    pub fn captures(&self) -> bool {
        !self.nocapture && env::var_os("RUST_TEST_NOCAPTURE").is_none_or(|value| value == "0")
    }

    pub fn is_terse(&self) -> bool {
        self.format.map_or(self.quiet, |it| it == Format::Terse)
    }
}
