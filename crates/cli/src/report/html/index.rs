//! The index: the totals, and a tree of nested lists that folds without a script.

use std::fmt::Display;
use std::io::{self, Write};

use instrlower_coverage::Summary;

use super::figures::{self, Exact, Share};
use super::tree::Directory;
use super::{Page, frame};

/// The tree is unfolded, level by level, for as long as it shows no more rows than this.
const ROWS_AT_FIRST: usize = 400;

pub fn write(out: &mut impl Write, page: &Page, tree: &Directory) -> io::Result<()> {
    frame::begin(out, tree.name(), "", "index")?;
    write!(out, "<nav class=crumbs><span>Coverage report</span></nav>")?;
    frame::end_header(out)?;
    writeln!(out, "<h1>{}</h1>", tree.name())?;
    frame::write_scope(out, page)?;
    for note in page.notes {
        frame::write_note(out, note)?;
    }
    figures::write_totals(out, &tree.summary)?;
    if tree.files.is_empty() && tree.directories.is_empty() {
        writeln!(out, "<p class=empty>There are no files to show.</p>")?;
    } else {
        write_tree(out, tree)?;
    }
    frame::end(out)
}

fn write_tree(out: &mut impl Write, tree: &Directory) -> io::Result<()> {
    writeln!(
        out,
        "<div class=\"tools scripted\"><label><input type=search id=filter spellcheck=false \
         placeholder=\"Filter by path\" aria-label=\"Filter by path\" aria-keyshortcuts=\"/\">\
         <kbd>/</kbd></label><output id=shown></output>\
         <button type=button id=unfold>Unfold all</button>\
         <button type=button id=fold>Fold all</button></div>"
    )?;
    write!(out, "<div id=tree><div class=\"row heads\">")?;
    let measures = figures::measures(&tree.summary).map(|(name, _)| name);
    for name in [&["Name"][..], &measures, &["Missed lines"]].concat() {
        write!(out, "<button type=button disabled>{name}</button>")?;
    }
    writeln!(out, "</div>")?;
    write_list(out, tree, 0, levels_to_unfold(tree))?;
    writeln!(out, "</div>")
}

fn levels_to_unfold(tree: &Directory) -> usize {
    let (mut level, mut rows, mut levels) = (vec![tree], 0, 0_usize);
    while !level.is_empty() {
        let sizes = level.iter().map(|it| it.directories.len() + it.files.len());
        rows += sizes.sum::<usize>();
        if rows > ROWS_AT_FIRST {
            break;
        }
        level = level.iter().flat_map(|it| &it.directories).collect();
        levels += 1;
    }
    levels.saturating_sub(1)
}

fn write_list(
    out: &mut impl Write,
    directory: &Directory,
    depth: usize,
    unfolded: usize,
) -> io::Result<()> {
    writeln!(out, "<ul style=\"--depth:{depth}\">")?;
    for inner in &directory.directories {
        let open = if depth < unfolded { " open" } else { "" };
        write!(out, "<li><details id={}{open}><summary", inner.id)?;
        let name = format_args!("<span class=name>{}</span>", inner.name());
        write_row(out, name, &inner.summary)?;
        writeln!(out, "</summary>")?;
        write_list(out, inner, depth + 1, unfolded)?;
        writeln!(out, "</details></li>")?;
    }
    for leaf in &directory.files {
        write!(out, "<li")?;
        let name = format_args!("<a class=name href={}>{}</a>", leaf.page, leaf.name());
        write_row(out, name, &leaf.file.summary)?;
        writeln!(out, "</li>")?;
    }
    write!(out, "</ul>")
}

/// Goes on from within the row's opening tag. The script sorts by `data-tallies`.
fn write_row(out: &mut impl Write, name: impl Display, summary: &Summary) -> io::Result<()> {
    let measures = figures::measures(summary);
    let tallies = measures.map(|(_, tally)| [tally.covered, tally.total]);
    write!(out, " class=row data-tallies=\"{tallies:?}\">{name}")?;
    for (name, tally) in measures {
        let (covered, total) = (Exact(tally.covered), Exact(tally.total));
        let share = Share(tally);
        write!(
            out,
            "<span title=\"{name}: {covered} of {total}\">{share}</span>"
        )?;
    }
    let missed = figures::missed(summary.lines);
    let class = if missed == 0 { " class=none" } else { "" };
    write!(
        out,
        "<span title=\"Missed lines\"{class}>{}</span>",
        Exact(missed)
    )
}
