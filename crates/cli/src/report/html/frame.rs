//! What surrounds every page.

use std::fmt::Display;
use std::io::{self, Write};

use super::Page;
use super::text::Text;

/// Only our own script and style sheet may load. Browsers differ on whether `'self'` covers `file:`.
/// Bars have their lengths in `style` attributes.
const POLICY: &str = "default-src 'none'; script-src 'self' file:; style-src 'self' file:; \
    style-src-attr 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' \
    viewBox='0 0 16 16' stroke-width='3' stroke-linecap='round' stroke='%232a9d68'%3E\
    %3Cpath d='M2 3h12M2 13h9'/%3E%3Cpath d='M2 8h6' stroke='%23e5534b'/%3E%3C/svg%3E";

/// Writes all before the breadcrumbs. `up` leads from the page to the report's directory.
pub fn begin(out: &mut impl Write, title: impl Display, up: &str, class: &str) -> io::Result<()> {
    writeln!(
        out,
        "<html lang=en><head><meta charset=utf-8>\n\
         <meta http-equiv=Content-Security-Policy content=\"{POLICY}\">\n\
         <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
         <title>{title} · Coverage</title>\n\
         <link rel=icon href=\"{ICON}\">\n\
         <link rel=stylesheet href={up}report.css><script src={up}report.js></script>\n\
         </head><body class={class}><header>"
    )
}

/// Ends the bar at the top, and begins the page's contents.
pub fn end_header(out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "<button type=button id=theme class=scripted aria-keyshortcuts=t \
         title=\"Switch between light and dark\">Theme <kbd>t</kbd></button></header><main>"
    )
}

pub fn end(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "</main></body></html>")
}

pub fn write_note(out: &mut impl Write, note: &str) -> io::Result<()> {
    writeln!(out, "<p class=note role=note>{}</p>", Text(note))
}

/// Says what the figures are of, if that is not everything.
pub fn write_scope(out: &mut impl Write, page: &Page) -> io::Result<()> {
    let Some(revision) = page.changed_since.map(Text) else {
        return Ok(());
    };
    writeln!(
        out,
        "<p class=scope>Only lines changed since <code>{revision}</code> are counted.</p>"
    )
}
