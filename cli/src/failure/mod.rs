//! Why a command failed: an error, with its input and the line that it points at.

mod excerpt;
mod human;
mod json;

use std::io::Write;
use std::sync::OnceLock;

use spirl::Error;

use crate::terminal;
use excerpt::Excerpt;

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
        Format::Json => terminal::eprint(&json::line(&json::wrong_usage(&plain))),
        // Clap's colours can't be told from the escapes of an argument that it quotes.
        Format::Human
            if error.context().any(|(_, quoted)| quoted.to_string().contains(terminal::is_order)) =>
        {
            terminal::eprint(&plain)
        }
        Format::Human => _ = error.print(),
    }
}

pub struct Failure {
    error: Error,
    is_warning: bool,
    /// The name of the input that it is about.
    input: Option<String>,
    excerpt: Option<Excerpt>,
}

impl Failure {
    /// An error about the input `name`. `text` is what its line and column count in.
    pub fn in_file(error: Error, name: &str, text: Option<&str>) -> Self {
        let excerpt = text.zip(error.place()).and_then(|(text, place)| Excerpt::new(text, place));
        Self { input: Some(name.into()), excerpt, ..error.into() }
    }

    pub fn with_note(self, note: &str) -> Self {
        Self { error: self.error.with_note(note), ..self }
    }

    /// The same, as something that does not stop the command.
    pub fn into_warning(self) -> Self {
        Self { is_warning: true, ..self }
    }

    /// As a terminal shows it, without colours.
    pub fn plain(&self) -> String {
        human::render(self, false)
    }

    /// As [`Self::plain`], with another name for its input.
    pub fn plain_as(&mut self, name: &str) -> String {
        let own = self.input.take();
        self.input = own.as_ref().map(|_| name.into());
        let text = self.plain();
        self.input = own;
        text
    }

    pub fn report(&self) {
        match format() {
            // This stream drops the colours where they can't be shown.
            Format::Human => _ = writeln!(anstream::stderr().lock(), "{}", human::render(self, true)),
            Format::Json => terminal::eprint(&json::line(&json::record(self))),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, is_warning: false, input: None, excerpt: None }
    }
}
