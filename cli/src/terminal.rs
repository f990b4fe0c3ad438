//! Standard error, which may be a terminal.

use std::io::{self, IsTerminal, Write};

use spirl_tasks::inert;

/// Writes to standard error. Unlike `eprint!` it does not panic if that is closed: there is nobody to tell.
pub fn eprint(text: &str) {
    let text = if io::stderr().is_terminal() { &inert(text) } else { text };
    let _ = io::stderr().write_all(text.as_bytes());
}
