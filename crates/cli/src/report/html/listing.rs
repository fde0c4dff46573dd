//! The source with its counts, one element to a line.
//!
//! ```html
//! <div id=L12 class="partial stop"><a href=#L12>12</a><b>COUNT</b><code>TEXT</code><p>BRANCHES</p></div>
//! ```

use std::cmp::Ordering;
use std::fmt::{self, Display, Formatter, Write as _};
use std::io::{self, Write};
use std::ops::Range;

use instrlower_coverage::{Branch, File, Segment};

use super::figures::Count;
use super::line_tests::Sets;
use super::text;
use crate::source::{Source, SourceLine, Token};

/// Browsers lay out only the blocks that are in view. The style sheet estimates a block's height.
const LINES_IN_BLOCK: usize = 200;

/// Misses are one stop for the keys, unless a covered line or more lines than this lie between them.
const GAP_WITHIN_STOP: u32 = 8;

pub fn write(
    out: &mut impl Write,
    file: &File,
    source: &Source,
    tests: Option<&Sets>,
) -> io::Result<()> {
    let mut numbers = Vec::from_iter(1..=source.line_count());
    let counted = file.lines.iter().map(|line| line.number);
    numbers.extend(counted.filter(|&number| number > source.line_count()));
    let digits = numbers.last().unwrap_or(&0).to_string().len();
    let sets = tests.map_or(String::new(), |it| format!(" data-sets=\"{}\"", it.all()));
    write!(out, "<div id=source style=\"--digits:{digits}\"{sets}>")?;
    let mut last_miss = None;
    for block in numbers.chunks(LINES_IN_BLOCK) {
        writeln!(out, "<div>")?;
        for &number in block {
            let row = Row::new(file, source, number);
            write!(out, "<div id=L{number}")?;
            match row.state() {
                None => {}
                Some(State::Covered) => {
                    last_miss = None;
                    write!(out, " class=covered")?;
                }
                Some(state) => {
                    let previous = last_miss.replace(number);
                    let is_near = previous.is_some_and(|it| number.abs_diff(it) <= GAP_WITHIN_STOP);
                    let stop = if is_near { "" } else { " stop" };
                    write!(out, " class=\"{}{stop}\"", state.class())?;
                }
            }
            if let Some(set) = tests.and_then(|it| it.of_line(number)) {
                write!(out, " data-set={set}")?;
            }
            writeln!(out, "><a href=#L{number}>{number}</a>{row}</div>")?;
        }
        write!(out, "</div>")?;
    }
    writeln!(out, "</div>")
}

#[derive(Clone, Copy)]
enum State {
    Covered,
    /// It ran, but some of its text or an outcome of one of its conditions did not.
    Partial,
    Missed,
}

impl State {
    fn class(self) -> &'static str {
        match self {
            Self::Covered => "covered",
            Self::Partial => "partial",
            Self::Missed => "missed",
        }
    }
}

struct Row<'a> {
    line: SourceLine<'a>,
    count: Option<u64>,
    /// The bytes that did not run, on a line that did. In order.
    unrun: Vec<Range<usize>>,
    /// Whether that is told by a function that was left abruptly.
    is_unrun_uncertain: bool,
    /// In the order of their columns.
    branches: Vec<Branch>,
}

impl<'a> Row<'a> {
    fn new(file: &File, source: &'a Source, number: u32) -> Self {
        let line = source.line(number);
        let counted = &file.lines[on_line(&file.lines, number, |line| line.number)];
        let count = counted.first().map(|line| line.count);
        let unrun = match count {
            Some(1..) => unrun_stretches(&file.segments, number, &line),
            _ => Vec::new(),
        };
        let mut branches =
            file.branches[on_line(&file.branches, number, |b| b.start.line)].to_vec();
        branches.retain(|branch| branch.true_count.or(branch.false_count).is_some());
        branches.sort_by_key(|branch| branch.start);
        let here = on_line(&file.segments, number, |segment| segment.start.line);
        let touching = &file.segments[here.start.saturating_sub(1)..here.end];
        Self {
            line,
            count,
            is_unrun_uncertain: !unrun.is_empty() && touching.iter().any(|it| it.is_uncertain),
            unrun,
            branches,
        }
    }

    fn state(&self) -> Option<State> {
        let is_missed = |it: &Branch| [it.true_count, it.false_count].contains(&Some(0));
        match self.count {
            Some(0) => Some(State::Missed),
            _ if !self.unrun.is_empty() || self.branches.iter().any(is_missed) => {
                Some(State::Partial)
            }
            count => count.map(|_| State::Covered),
        }
    }

    /// The branches, by the place where they begin. All those in one use of a macro share it.
    fn places(&self) -> Vec<&[Branch]> {
        self.branches.chunk_by(|a, b| a.start == b.start).collect()
    }

    /// `labels` are the offsets at which to number the conditions.
    fn write_code(&self, out: &mut String, labels: &[usize]) -> fmt::Result {
        let mut unrun = self.unrun.iter().peekable();
        let mut labels = labels.iter().zip(1..).peekable();
        let (mut token, mut is_marked) = (Token::Plain, false);
        for (offset, character) in text::characters(self.line.bytes) {
            while unrun.next_if(|stretch| stretch.end <= offset).is_some() {}
            let is_unrun = unrun.peek().is_some_and(|stretch| stretch.start <= offset);
            let now = (self.line.tokens[offset], is_unrun);
            restyle(out, (token, is_marked), now)?;
            (token, is_marked) = now;
            while let Some((_, label)) = labels.next_if(|&(&at, _)| at <= offset) {
                write!(out, "<i data-label={label}></i>")?;
            }
            text::escape(out, character)?;
        }
        restyle(out, (token, is_marked), (Token::Plain, false))
    }
}

impl Display for Row<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if let Some(count) = self.count {
            write!(out, "<b>{}</b>", Count(count))?;
        }
        let places = self.places();
        let is_labelled = places.len() > 1;
        let labelled = places.iter().filter(|_| is_labelled);
        let labels = Vec::from_iter(labelled.map(|place| self.line.offset(place[0].start.column)));
        let mut code = String::with_capacity(2 * self.line.bytes.len());
        self.write_code(&mut code, &labels)?;
        let class = if self.is_unrun_uncertain {
            " class=uncertain"
        } else {
            ""
        };
        write!(out, "<code{class}>{code}</code>")?;
        if places.is_empty() {
            return Ok(());
        }
        out.write_str("<p>")?;
        for (place, label) in places.into_iter().zip(1..) {
            for branch in place {
                out.write_str(match branch.is_uncertain {
                    true => "<span class=\"branch uncertain\">",
                    false => "<span class=branch>",
                })?;
                if is_labelled {
                    write!(out, "<sup>{label}</sup>")?;
                }
                for (outcome, count) in [('T', branch.true_count), ('F', branch.false_count)] {
                    match count {
                        None => {}
                        Some(0) => write!(out, "<em>{outcome} 0</em>")?,
                        Some(count) => write!(out, "<span>{outcome} {}</span>", Count(count))?,
                    }
                }
                out.write_str("</span>")?;
            }
        }
        out.write_str("</p>")
    }
}

/// Writes the tags between two characters, each given as its token and whether it is marked.
fn restyle(out: &mut String, from: (Token, bool), to: (Token, bool)) -> fmt::Result {
    if from == to {
        return Ok(());
    }
    if from.0.class().is_some() {
        out.push_str("</span>");
    }
    match (from.1, to.1) {
        (false, true) => out.push_str("<mark>"),
        (true, false) => out.push_str("</mark>"),
        _ => {}
    }
    (to.0.class()).map_or(Ok(()), |class| write!(out, "<span class={class}>"))
}

/// Where the items of line `number` are, among items that are sorted by line.
fn on_line<T>(items: &[T], number: u32, line_of: impl Fn(&T) -> u32) -> Range<usize> {
    let start = items.partition_point(|item| line_of(item) < number);
    start..start + items[start..].partition_point(|item| line_of(item) == number)
}

/// Each begins and ends with code.
fn unrun_stretches(segments: &[Segment], number: u32, line: &SourceLine) -> Vec<Range<usize>> {
    let here = on_line(segments, number, |segment| segment.start.line);
    let offset = |segment: &Segment| match segment.start.line.cmp(&number) {
        Ordering::Less => 0,
        Ordering::Equal => line.offset(segment.start.column),
        Ordering::Greater => line.bytes.len(),
    };
    let mut stretches: Vec<Range<usize>> = Vec::new();
    // The segment before the line's first one reaches into it.
    for index in here.start.saturating_sub(1)..here.end {
        let segment = &segments[index];
        if segment.count != Some(0) || segment.is_gap {
            continue;
        }
        let start = offset(segment);
        let end = segments.get(index + 1).map_or(line.bytes.len(), offset);
        let mut code = (start..end).filter(|&at| line.is_code(at));
        let Some(first) = code.next() else { continue };
        let end = code.next_back().unwrap_or(first) + 1;
        match stretches.last_mut() {
            Some(last) if !(last.end..first).any(|at| line.is_code(at)) => last.end = end,
            _ => stretches.push(first..end),
        }
    }
    stretches
}
