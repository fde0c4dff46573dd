//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Args, Parser, Subcommand, ValueEnum};
use instrlower_profdata::MergeOptions;

use crate::name_filter::NameFilter;

/// Merges, shows and compares LLVM instrumentation profiles of any version.
///
/// Options take one dash or two, and @FILE reads more arguments from a file.
#[derive(Parser)]
#[command(version, args_override_self = true, propagate_version = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Add raw, indexed, text and YAML profiles and stores up into one
    Merge(Box<MergeArgs>),
    /// Print what a profile or a store holds
    Show(ShowArgs),
    /// Measure how alike two profiles are
    Overlap(OverlapArgs),
}

/// As in LLVM's tools, a switch may be given a value: `-sparse=true`.
trait Switch {
    fn switch(self) -> Self;
}

impl Switch for Arg {
    fn switch(self) -> Self {
        self.action(ArgAction::Set)
            .value_parser(BoolishValueParser::new())
            .value_name("BOOL")
            .required(false)
            .num_args(0..=1)
            .require_equals(true)
            .default_value("false")
            .default_missing_value("true")
            .hide_default_value(true)
            .hide_possible_values(true)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FailureMode {
    /// Fail if any input is bad
    Any,
    /// Skip bad inputs, and fail only if no good one is left
    All,
    /// Skip bad inputs
    Warn,
}

#[derive(Args)]
pub struct MergeArgs {
    /// Profiles, and stores or other directories to search for them; - is standard input
    #[arg(value_name = "FILE")]
    pub inputs: Vec<PathBuf>,
    /// The file to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
    /// A list of inputs, one FILE or WEIGHT,FILE to a line; - is standard input
    #[arg(short = 'f', long, value_name = "LIST")]
    pub input_files: Vec<PathBuf>,
    /// An input that counts WEIGHT times
    #[arg(long, value_name = "WEIGHT,FILE")]
    pub weighted_input: Vec<OsString>,
    /// The number of threads that read inputs; 0 is one for each core
    #[arg(short = 'j', long, value_name = "N", default_value_t = 0)]
    pub num_threads: usize,
    /// What a bad input does to the merge
    #[arg(long, value_name = "MODE", default_value = "any")]
    pub failure_mode: FailureMode,
    /// Fail if the skipped inputs hold more than this share of all input bytes
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    pub max_skipped: Option<f64>,
    /// Print each input as WEIGHT,FILE, and merge nothing
    #[arg(long, switch())]
    pub dump_input_file_list: bool,

    /// Write the text format
    #[arg(long, switch(), overrides_with = "binary", help_heading = "Format")]
    pub text: bool,
    /// Write the indexed format (the default)
    #[arg(long, alias = "extbinary", switch(), help_heading = "Format")]
    pub binary: bool,
    /// Write for this LLVM release, 12 to 22 [env: INSTRLOWER_FOR_LLVM]
    #[arg(long, value_name = "N", help_heading = "Format")]
    pub for_llvm: Option<u32>,
    /// Write this indexed version, 7 to 13
    #[arg(long, value_name = "N", conflicts_with_all = ["for_llvm", "write_prev_version"], help_heading = "Format")]
    pub indexed_version: Option<u32>,
    /// Write indexed version 11, as llvm-profdata does
    #[arg(long, switch(), help_heading = "Format")]
    pub write_prev_version: bool,

    /// Leave out functions that never ran
    #[arg(long, switch(), help_heading = "Content")]
    pub sparse: bool,
    /// Keep only functions whose name matches
    #[arg(long, value_name = "REGEX", value_parser = NameFilter::parse, help_heading = "Content")]
    pub function: Option<NameFilter>,
    /// Leave out functions whose name matches
    #[arg(long, value_name = "REGEX", value_parser = NameFilter::parse, help_heading = "Content")]
    pub no_function: Option<NameFilter>,
    /// Rename functions, by a file with an old and a new name on each line
    #[arg(short, long, value_name = "FILE", help_heading = "Content")]
    pub remapping_file: Option<PathBuf>,
    /// Keep vtables' names as well as their hashes
    #[arg(long, switch(), help_heading = "Content")]
    pub keep_vtable_symbols: bool,
    /// Under-count the value profiles of weighted inputs as llvm-profdata does, to get its bytes
    #[arg(long, switch(), help_heading = "Content")]
    pub weigh_values_like_llvm: bool,
    /// The most temporal traces to keep
    #[arg(long, value_name = "N", default_value_t = MergeOptions::default().max_traces, help_heading = "Content")]
    pub temporal_profile_trace_reservoir_size: usize,
    /// The most functions to keep in each temporal trace
    #[arg(long, value_name = "N", default_value_t = MergeOptions::default().max_trace_length, help_heading = "Content")]
    pub temporal_profile_max_trace_length: usize,

    /// The program that wrote the raw MemProf inputs, with its debug information
    #[arg(long, value_name = "FILE", help_heading = "Heap profiles")]
    pub profiled_binary: Option<PathBuf>,
    /// Write this version of the MemProf section, 0 to 4
    #[arg(long, value_name = "N", help_heading = "Heap profiles")]
    pub memprof_version: Option<u32>,
    /// Keep every measurement, not only the four that compilers use
    #[arg(long, switch(), help_heading = "Heap profiles")]
    pub memprof_full_schema: bool,

    /// Merge instrumentation profiles (the default)
    #[arg(long, switch())]
    instr: bool,
}

#[derive(Args)]
pub struct ShowArgs {
    /// A raw, indexed or text profile, or a store or other directory to add up; - is standard input
    #[arg(value_name = "FILE")]
    pub input: PathBuf,
    /// The file to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
    /// Print JSON, with the functions that other options select
    #[arg(long, switch(), conflicts_with_all = ["covered", "text", "list_below_cutoff", "hot_func_list"])]
    pub json: bool,
    /// Print only the listed functions, in the text format
    #[arg(long, switch())]
    pub text: bool,
    /// Demangle C++ and Rust names
    #[arg(long, switch())]
    pub demangle: bool,
    /// What a bad file in a directory does
    #[arg(long, value_name = "MODE", default_value = "any")]
    pub failure_mode: FailureMode,

    /// List every function
    #[arg(long, switch(), help_heading = "Functions")]
    pub all_functions: bool,
    /// List the functions whose name contains this
    #[arg(long, value_name = "TEXT", help_heading = "Functions")]
    pub function: Option<OsString>,
    /// Take the context-sensitive functions of an IR profile, instead of the others
    #[arg(long, switch(), help_heading = "Functions")]
    pub showcs: bool,
    /// Print only the names of the functions that ran
    #[arg(long, switch(), help_heading = "Functions")]
    pub covered: bool,
    /// Leave out the functions whose counts are all below N
    #[arg(
        long,
        value_name = "N",
        default_value_t = 0,
        hide_default_value = true,
        help_heading = "Functions"
    )]
    pub value_cutoff: u64,
    /// Name the functions that --value-cutoff leaves out, instead of the others
    #[arg(long, switch(), help_heading = "Functions")]
    pub list_below_cutoff: bool,
    /// Print the counters of listed functions
    #[arg(long, switch(), help_heading = "Functions")]
    pub counts: bool,
    /// Print their indirect-call targets
    #[arg(long, switch(), help_heading = "Functions")]
    pub ic_targets: bool,
    /// Print the sizes of their memory operations
    #[arg(long, switch(), help_heading = "Functions")]
    pub memop_sizes: bool,
    /// Print the vtables of their virtual calls
    #[arg(long, switch(), help_heading = "Functions")]
    pub show_vtables: bool,

    /// Print the N functions with the largest counts
    #[arg(
        long,
        value_name = "N",
        default_value_t = 0,
        hide_default_value = true,
        help_heading = "Summary"
    )]
    pub topn: usize,
    /// Name the functions that have a count which compilers take for hot
    #[arg(long, switch(), help_heading = "Summary")]
    pub hot_func_list: bool,
    /// Print how few counters account for each share of the total
    #[arg(long, switch(), help_heading = "Summary")]
    pub detailed_summary: bool,
    /// Those shares, per million
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(..1_000_000), help_heading = "Summary")]
    pub detailed_summary_cutoffs: Vec<u32>,
    /// Print the build ids of the profiled binaries
    #[arg(long, switch(), help_heading = "Summary")]
    pub binary_ids: bool,
    /// Print the file's version
    #[arg(long, switch(), help_heading = "Summary")]
    pub profile_version: bool,
    /// Print the temporal traces
    #[arg(long, switch(), help_heading = "Summary")]
    pub temporal_profile_traces: bool,

    /// Print the MemProf heap profile, instead of the counters
    #[arg(
        long,
        switch(),
        conflicts_with = "json",
        help_heading = "Heap profiles"
    )]
    pub memory: bool,
    /// The program that wrote a raw MemProf file, with its debug information
    #[arg(long, value_name = "FILE", help_heading = "Heap profiles")]
    pub profiled_binary: Option<PathBuf>,

    /// Show the counters (the default)
    #[arg(long, switch())]
    instr: bool,
}

#[derive(Args)]
pub struct OverlapArgs {
    /// The profile to compare with, or a store or other directory to add up; - is standard input
    #[arg(value_name = "BASE")]
    pub base: PathBuf,
    /// The profile to compare, likewise
    #[arg(value_name = "TEST")]
    pub test: PathBuf,
    /// The file to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
    /// Take shares of the context-sensitive counts of IR profiles, instead of the others
    #[arg(long, switch())]
    pub cs: bool,
    /// Also print figures for each function whose name contains this
    #[arg(long, value_name = "TEXT")]
    pub function: Option<OsString>,
    /// Also print figures for each function with a count of at least N in TEST
    #[arg(long, value_name = "N")]
    pub value_cutoff: Option<u64>,

    /// Compare instrumentation profiles (the only sort supported)
    #[arg(long, switch())]
    instr: bool,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let share = text.strip_suffix('%').unwrap_or(text).parse().ok();
    share
        .filter(|share| (0.0..=100.0).contains(share))
        .ok_or("wanted a number from 0 to 100")
}
