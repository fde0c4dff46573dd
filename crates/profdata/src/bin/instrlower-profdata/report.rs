//! Messages to the user.

use std::fmt::Display;
use std::io::Write;

/// Prints a message. With standard error closed there is nobody left to tell.
pub fn report(level: &str, message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{level}: {message:#}");
}
