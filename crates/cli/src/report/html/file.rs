//! The page of one source file.

use std::io::{self, Write};

use instrlower_coverage::File;

use super::line_tests::{self, Sets};
use super::tree::{Directory, Leaf};
use super::{INDEX, Page, figures, frame, functions, listing};
use crate::source::Source;

const KEYS: &str = "<div class=\"misses scripted\"><output id=place></output>\
    <button type=button id=previous aria-keyshortcuts=p>Previous <kbd>p</kbd></button>\
    <button type=button id=next aria-keyshortcuts=n>Next miss <kbd>n</kbd></button></div>";

const LEGEND: &str = "<p class=legend><span class=missed>never ran</span>\
    <span class=partial>ran in part</span><span><mark>code</mark> that never ran</span>\
    <span><span class=branch><span>T 3</span><em>F 0</em></span> true 3 times, never false</span>";

const UNCERTAIN_LEGEND: &str = "<span><span class=uncertain></span> left abruptly: lines are right, \
    branches and marked code may not be</span>";

const TESTS_LEGEND: &str = "<span class=scripted>Click a line for its tests</span>";

/// `ancestors` begin with the top of the tree.
pub fn write(
    out: &mut impl Write,
    page: &Page,
    ancestors: &[&Directory],
    leaf: &Leaf,
) -> io::Result<()> {
    let (file, name) = (leaf.file, leaf.name());
    frame::begin(out, &name, "../", "file")?;
    write!(out, "<nav class=crumbs aria-label=Breadcrumbs>")?;
    for (depth, directory) in ancestors.iter().enumerate() {
        let anchor = match depth {
            0 => String::new(),
            _ => format!("#{}", directory.id),
        };
        write!(out, "<a href=../{INDEX}{anchor}>{}</a>", directory.name())?;
    }
    write!(out, "<h1>{name}</h1></nav>{KEYS}")?;
    frame::end_header(out)?;
    frame::write_scope(out, page)?;
    let source = Source::read(&page.root.join(&file.path));
    if let Some(note) = trouble(file, &source) {
        frame::write_note(out, &note)?;
    }
    figures::write_totals(out, &file.summary)?;
    write!(out, "<div class=panes>")?;
    functions::write(out, &file.functions)?;
    let sets =
        (page.tests).map(|it| Sets::new(it.files.get(&file.path).map_or(&[], Vec::as_slice)));
    let more = sets.as_ref().map_or("", |_| TESTS_LEGEND);
    let has_uncertain = file.functions.iter().any(|it| it.is_uncertain);
    let uncertain = if has_uncertain { UNCERTAIN_LEGEND } else { "" };
    writeln!(
        out,
        "<section aria-label=Source>{LEGEND}{uncertain}{more}</p>"
    )?;
    listing::write(out, file, &source.unwrap_or_default(), sets.as_ref())?;
    if sets.is_some() {
        write!(out, "<script src=../{}></script>", line_tests::SCRIPT)?;
    }
    write!(out, "</section></div>")?;
    frame::end(out)
}

fn trouble(file: &File, source: &io::Result<Source>) -> Option<String> {
    let last_counted = file.lines.last().map(|line| line.number);
    let last_mapped = file.segments.last().map(|segment| segment.start.line);
    let last = last_counted.max(last_mapped).unwrap_or(0);
    match source.as_ref().map(Source::line_count) {
        Err(error) => Some(format!(
            "The source cannot be read, so only its counts are shown: {error}."
        )),
        Ok(length) if length < last => Some(format!(
            "The source ends at line {length}, but was compiled with code on line {last}. It has \
             changed since, so the counts may stand beside the wrong text."
        )),
        Ok(_) => None,
    }
}
