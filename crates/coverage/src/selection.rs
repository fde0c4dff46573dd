//! Which files and lines a report is about.

use std::path::Path;

/// Which files and lines a report is about.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    /// Whether to show a file, and the mismatches and negative counts of the functions defined in it.
    pub file: &'a dyn Fn(&Path) -> bool,
    /// Whether to show a line of such a file, or `None` for all lines.
    ///
    /// A [`File`](crate::File) then has only the chosen lines and their branches, and the functions
    /// that span one. Its summary tallies those, and the regions that begin on a chosen line. Its
    /// segments stay whole. A file with nothing left is dropped.
    #[allow(clippy::type_complexity)]
    pub line: Option<&'a dyn Fn(&Path, u32) -> bool>,
}

impl Selection<'_> {
    /// Every line of every file.
    pub const ALL: Selection<'static> = Selection {
        file: &|_| true,
        line: None,
    };
}
