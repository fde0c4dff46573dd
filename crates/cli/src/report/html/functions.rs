//! The list of a file's functions.

use std::io::{self, Write};

use instrlower_coverage::{Function, demangle};

use super::figures::{Count, Exact};
use super::text::Text;

pub fn write(out: &mut impl Write, functions: &[Function]) -> io::Result<()> {
    if functions.is_empty() {
        return Ok(());
    }
    let mut functions = Vec::from_iter(functions);
    functions.sort_by_key(|function| function.start);
    let definitions = Vec::from_iter(functions.chunk_by(|a, b| a.start == b.start));
    writeln!(
        out,
        "<details id=functions open><summary>Functions <small>Calls</small></summary><ul>"
    )?;
    for instantiations in definitions {
        write_definition(out, instantiations)?;
    }
    writeln!(out, "</ul></details>")
}

fn write_definition(out: &mut impl Write, instantiations: &[&Function]) -> io::Result<()> {
    let first = instantiations[0];
    let count = (instantiations.iter()).fold(0, |sum, it| it.count.saturating_add(sum));
    let name = demangle(&first.name);
    write!(
        out,
        "<li><a href=#L{} title=\"{}\"{}><span>{}</span><b>{}</b></a>",
        first.start.line,
        Text(&*name),
        class(count),
        Text(abridge(&name)),
        Count(count)
    )?;
    if instantiations.len() > 1 {
        let total = Exact(instantiations.len() as u64);
        write!(out, "<details><summary>{total} instantiations</summary>")?;
        for Function { name, count, .. } in instantiations {
            let (name, class, count) = (demangle(name), class(*count), Count(*count));
            write!(
                out,
                "<p{class}><span>{}</span><b>{count}</b></p>",
                Text(&*name)
            )?;
        }
        write!(out, "</details>")?;
    }
    writeln!(out, "</li>")
}

fn class(count: u64) -> &'static str {
    if count == 0 { " class=missed" } else { "" }
}

/// The last two parts of a qualified name, without a result, parameters or generic arguments.
pub fn abridge(name: &str) -> String {
    let name = name.replace("(anonymous namespace)::", "");
    // In Rust, a method begins `<Type>` or `<Type as Trait>`.
    let (owner, rest) = match name.strip_prefix('<') {
        Some(inner) => {
            let (owner, length) = without_brackets(inner);
            let owner = owner.split(" as ").next().unwrap_or_default();
            (owner.to_owned(), &inner[length..])
        }
        None => (String::new(), name.as_str()),
    };
    // The symbols of C++'s operators are not brackets.
    let is_operator = |&(at, word): &(usize, &str)| {
        !rest[at + word.len()..]
            .starts_with(|next: char| next.is_alphanumeric() || "_:".contains(next))
            && (at == 0 || rest[..at].ends_with([':', ' ']))
    };
    let at = rest.rmatch_indices("operator").find(is_operator);
    let (path, operator) = rest.split_at(at.map_or(rest.len(), |(at, _)| at));
    let operator = match operator.starts_with("operator()") {
        true => "operator()",
        false => operator.split('(').next().unwrap_or_default(),
    };
    let path = without_brackets(path).0;
    let qualifiers = [" const", " volatile", " &&", " &"];
    let path = (qualifiers.iter()).fold(path, |path, qualifier| path.replace(qualifier, ""));
    let path = owner + path.rsplit(' ').next().unwrap_or_default() + operator;
    let parts = Vec::from_iter(path.split("::").filter(|part| !part.is_empty()));
    match parts.is_empty() {
        true => name,
        false => parts[parts.len().saturating_sub(2)..].join("::"),
    }
}

/// Leaves out all in `<>` and `()`, and stops after a bracket that closes nothing. Also says how
/// many bytes it has read.
fn without_brackets(text: &str) -> (String, usize) {
    let (mut kept, mut depth) = (String::new(), 0);
    for (at, character) in text.char_indices() {
        match character {
            '<' | '(' => depth += 1,
            '>' if text[..at].ends_with('-') => {}
            '>' | ')' if depth == 0 => return (kept, at + 1),
            '>' | ')' => depth -= 1,
            _ if depth == 0 => kept.push(character),
            _ => {}
        }
    }
    (kept, text.len())
}
