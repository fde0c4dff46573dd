//! GoogleTest's filter: patterns with `?` and `*` between colons, and after a `-` those to leave out.

use std::collections::BTreeSet;

use super::{
    CARGOS, Choice, Kind, LONGEST_ARGUMENT, cut, fit, is_line_end, join, list, note_stand_ins,
    warn_of,
};
use crate::message;

pub fn filter(choice: &Choice) -> Option<Vec<u8>> {
    choice.leave_out(&CARGOS, "GoogleTest");
    // A test of ctest's runs what its own filter selects, as those of gtest_discover_tests do.
    let is_plain = |filter: &[u8]| {
        !filter.is_empty() && !filter.iter().any(|it| *it == b'-' || is_line_end(it))
    };
    let (filtered, whole): (Vec<_>, Vec<_>) =
        (choice.of(&[Kind::Ctest])).partition(|entry| is_plain(&entry.detail));
    if let Some(names) = list(whole.iter().map(|entry| &entry.subject)) {
        message::note(format_args!(
            "ctest's {names} may run any of GoogleTest's tests or none, so the filter selects them all"
        ));
        return None;
    }
    // Every name is `SUITE.TEST`.
    let names = &choice.unknown;
    warn_of(
        names.iter().filter(|name| !name.contains(&b'.')),
        "GoogleTest",
    );
    note_stand_ins(names.iter().filter(|name| name.iter().any(is_special)));

    let stand_in = |byte: &u8| if is_special(byte) { b'?' } else { *byte };
    let mut patterns = Vec::from_iter(names.iter().map(|it| it.iter().map(stand_in).collect()));
    for entry in filtered {
        patterns.extend(entry.detail.split(|&byte| byte == b':').map(Vec::from));
    }
    if patterns.is_empty() {
        return Some(b"-*".into());
    }
    fit(|length| {
        let starts = patterns.iter().map(|pattern| match cut(pattern, length) {
            (start, true) => [start, b"*"].concat(),
            (whole, false) => whole.into(),
        });
        Some(join(BTreeSet::from_iter(starts), b':')).filter(|it| it.len() <= LONGEST_ARGUMENT)
    })
}

/// There is no way to escape these.
fn is_special(byte: &u8) -> bool {
    b":-*?".contains(byte) || is_line_end(byte)
}
