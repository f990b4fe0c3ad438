//! Writes errors, warnings and status lines to standard error, for people or as JSON.

use std::io::Write;
use std::sync::OnceLock;

use spirl_tasks::{Failure, is_order};

use crate::terminal;

/// How failures are written to standard error.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Human,
    Json,
}

static FORMAT: OnceLock<Format> = OnceLock::new();

pub fn set_format(format: Format) {
    FORMAT.get_or_init(|| format);
}

pub fn format() -> Format {
    FORMAT.get().copied().unwrap_or(Format::Human)
}

/// Says how the work goes, unless a program expects only JSON on standard error.
pub fn report_status(line: &str) {
    if format() == Format::Human {
        terminal::eprint(&format!("{line}\n"));
    }
}

pub fn report_wrong_usage(error: &clap::Error) {
    let plain = error.to_string();
    match format() {
        Format::Json => {
            let mut record = Failure::from_clap(error).json();
            record["rendered"] = plain.trim_end().into();
            write_json(&record)
        }
        // Clap's colours can't be told from the escapes of an argument that it quotes.
        Format::Human if error.context().any(|(_, quoted)| quoted.to_string().contains(is_order)) => {
            terminal::eprint(&plain)
        }
        Format::Human => _ = error.print(),
    }
}

pub fn report(failure: &Failure) {
    match format() {
        // This stream drops the colours where they can't be shown.
        Format::Human => _ = writeln!(anstream::stderr().lock(), "{}", failure.colored()),
        Format::Json => write_json(&failure.json()),
    }
}

/// JSON may leave DEL and the controls beyond ASCII as they are. Escaped, they are the same on a terminal.
fn write_json(record: &serde_json::Value) {
    let spell = |letter| if is_order(letter) { format!("\\u{:04x}", letter as u32) } else { letter.into() };
    terminal::eprint(&record.to_string().chars().chain(['\n']).map(spell).collect::<String>());
}
