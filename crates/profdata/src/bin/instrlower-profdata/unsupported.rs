//! The options and commands of `llvm-profdata` 22 that this program lacks.
//!
//! Naming them tells a script's author that the spelling is right. docs/writer.md has the same table.

use anyhow::{Result, bail};

/// Options, and why they are refused.
const OPTIONS: [(&[&str], &str); 7] = [
    (
        &[
            "compress-all-sections",
            "convert-sample-profile-layout",
            "drop-profile-symbol-list",
            "fs-discriminator-pass",
            "gcc",
            "gen-partial-profile",
            "instr-prof-cold-threshold",
            "output-size-limit",
            "prof-sym-list",
            "sample",
            "sample-frame-depth-for-cold-context",
            "sample-merge-cold-context",
            "sample-trim-cold-context",
            "show-prof-sym-list",
            "show-sec-info-only",
            "similarity-cutoff",
            "split-layout",
            "suppl-min-size-threshold",
            "supplement-instr-with-sample",
            "use-md5",
            "zero-counter-threshold",
        ],
        "sample profiles are not supported",
    ),
    (
        &[
            "binary-file",
            "correlate",
            "debug-file-directory",
            "debug-info",
            "debuginfod",
            "max-debug-info-correlation-warnings",
        ],
        "correlated raw profiles are not supported",
    ),
    (
        &["memprof-random-hotness", "memprof-random-hotness-seed"],
        "replacing a heap profile's measurements by random ones is not supported",
    ),
    (&["num-test-traces"], "the command order is not supported"),
    (
        &["show-format"],
        "this option is not supported; show prints text, JSON with --json, and YAML with --memory",
    ),
    // libLLVM has thousands more, which `llvm-profdata` accepts but which are for the compiler.
    (
        &[
            "color",
            "enable-name-compression",
            "enable-vtable-profile-use",
            "enable-vtable-value-profiling",
            "memprof-ave-lifetime-cold-threshold",
            "memprof-lifetime-access-density-cold-threshold",
            "memprof-min-ave-lifetime-access-density-hot-threshold",
            "memprof-use-hot-hints",
            "profile-summary-cold-count",
            "profile-summary-cutoff-cold",
            "profile-summary-cutoff-hot",
            "profile-summary-hot-count",
        ],
        "libLLVM's internal options are not supported",
    ),
    (
        &[
            "help-hidden",
            "help-list",
            "help-list-hidden",
            "print-all-options",
            "print-options",
        ],
        "this option is not supported; --help lists every option",
    ),
];

/// Fails if `name`, which has no dashes in front, is such an option.
pub fn check_option(name: &str) -> Result<()> {
    match OPTIONS.iter().find(|(names, _)| names.contains(&name)) {
        Some((_, reason)) => bail!("--{name}: {reason}"),
        None => Ok(()),
    }
}

pub fn check_command(name: &str) -> Result<()> {
    if name == "order" {
        bail!("order: this command is not supported; llvm-profdata order reads what merge writes");
    }
    Ok(())
}
