//! `overlap` in the layout of `llvm-profdata` 22, which scripts parse.

use std::io::{Result, Write};
use std::path::Path;

use instrlower_profdata::Function;

use super::score::{Comparison, Figures};

/// In the order of [`Figures::values`].
const VALUE_LABELS: [&str; 3] = ["IndirectCall", "MemOP", "VTable"];

pub fn write_no_counts(out: &mut impl Write, file: &Path) -> Result<()> {
    let file = file.display();
    writeln!(out, "Sum of edge counts for profile {file} is 0.")
}

pub fn write_function(out: &mut impl Write, function: Function, own: &Comparison) -> Result<()> {
    write!(out, "Function level:\n  Function: ")?;
    out.write_all(function.name())?;
    writeln!(out, " (Hash={})", function.hash().0)?;
    write_comparison(out, "edge counters", own)
}

pub fn write_program(
    out: &mut impl Write,
    base: &Path,
    test: &Path,
    program: &Comparison,
) -> Result<()> {
    let (base, test) = (base.display(), test.display());
    writeln!(
        out,
        "Profile overlap information for base_profile: {base} and test_profile: {test}"
    )?;
    writeln!(out, "Program level:")?;
    write_comparison(out, "functions", program)
}

fn write_comparison(out: &mut impl Write, members: &str, comparison: &Comparison) -> Result<()> {
    let overlapping = comparison.overlapping.members;
    writeln!(out, "  # of {members} overlap: {overlapping}")?;
    for (group, label) in [
        (&comparison.mismatched, "mismatch"),
        (&comparison.only_in_test, "only in test_profile"),
    ] {
        if group.members > 0 {
            writeln!(out, "  # of {members} {label}: {}", group.members)?;
        }
    }
    write_figures(out, "Edge", comparison, |figures| figures.edges)?;
    for (kind, label) in VALUE_LABELS.into_iter().enumerate() {
        let of_kind = |figures: Figures| figures.values[kind];
        if of_kind(comparison.base_total) > 0.0 || of_kind(comparison.test_total) > 0.0 {
            write_figures(out, label, comparison, of_kind)?;
        }
    }
    Ok(())
}

/// The lines for the counters, or for one kind of value.
fn write_figures(
    out: &mut impl Write,
    label: &str,
    comparison: &Comparison,
    select: impl Fn(Figures) -> f64,
) -> Result<()> {
    let percent = |shares| select(shares) * 100.0;
    let share = percent(comparison.overlapping.shares);
    writeln!(out, "  {label} profile overlap: {share:.3}%")?;
    if comparison.mismatched.members > 0 {
        let share = percent(comparison.mismatched.shares);
        writeln!(out, "  Mismatched count percentage ({label}): {share:.3}%")?;
    }
    if comparison.only_in_test.members > 0 {
        let share = percent(comparison.only_in_test.shares);
        writeln!(
            out,
            "  Percentage of {label} profile only in test_profile: {share:.3}%"
        )?;
    }
    let (base, test) = (select(comparison.base_total), select(comparison.test_total));
    writeln!(out, "  {label} profile base count sum: {base:.0}")?;
    writeln!(out, "  {label} profile test count sum: {test:.0}")
}
