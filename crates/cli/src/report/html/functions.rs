//! The list of a file's functions, in the source's order, with a heading where their scope changes.

use std::io::{self, Write};

use instrlower_coverage::Function;

use super::figures::Count;
use super::text::Text;
use crate::function_name::{abridge, readable};

pub fn write(out: &mut impl Write, functions: &[Function]) -> io::Result<()> {
    if functions.is_empty() {
        return Ok(());
    }
    let mut functions = Vec::from_iter(functions);
    functions.sort_by_key(|function| function.start);
    writeln!(
        out,
        "<details id=functions open><summary>Functions <small>Calls</small></summary><ul>"
    )?;
    let mut last_scope = String::new();
    for instantiations in functions.chunk_by(|a, b| a.start == b.start) {
        let first = instantiations[0];
        let name = readable(&first.name);
        let (scope, short_name) = abridge(&name);
        if scope != last_scope {
            write!(out, "<li class=heading>{}</li>", Text(&scope))?;
            last_scope = scope;
        }
        let count = (instantiations.iter()).fold(0, |sum, it| it.count.saturating_add(sum));
        write!(
            out,
            "<li><a href=#L{} title=\"{}\"{}</a>",
            first.start.line,
            Text(&*name),
            entry(
                &short_name,
                count,
                instantiations.iter().any(|it| it.is_uncertain)
            )
        )?;
        if instantiations.len() > 1 {
            write_instantiations(out, instantiations)?;
        }
        writeln!(out, "</li>")?;
    }
    writeln!(out, "</ul></details>")
}

fn write_instantiations(out: &mut impl Write, functions: &[&Function]) -> io::Result<()> {
    let total = functions.len();
    write!(
        out,
        "<details><summary title=\"{total} instantiations\"></summary>"
    )?;
    for it in functions {
        write!(
            out,
            "<p{}</p>",
            entry(&readable(&it.name), it.count, it.is_uncertain)
        )?;
    }
    write!(out, "</details>")
}

/// Goes on from within an opening tag.
fn entry(name: &str, count: u64, is_uncertain: bool) -> String {
    let class = match count {
        _ if is_uncertain => " class=uncertain",
        0 => " class=missed",
        _ => "",
    };
    format!("{class}><span>{}</span><b>{}</b>", Text(name), Count(count))
}
