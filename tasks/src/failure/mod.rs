//! Why a task failed: an error, with its input and the line that it points at.

mod excerpt;
mod human;
mod json;

use std::panic::{AssertUnwindSafe, catch_unwind};

use spirl::{Error, ErrorKind};

use excerpt::Excerpt;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Severity {
    Warning,
    Error,
    /// The options are at fault, and not the input.
    Usage,
    /// spirl is at fault.
    Bug,
}

#[derive(Debug)]
pub struct Failure {
    error: Error,
    severity: Severity,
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

    /// An error in the options or the arguments of a call.
    pub fn usage(error: Error) -> Self {
        Self { severity: Severity::Usage, ..error.into() }
    }

    /// Clap's text is the message, any tips and the usage, with blank lines between them.
    pub fn from_clap(error: &clap::Error) -> Self {
        let text = error.to_string();
        let message = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        let tip = text.lines().find_map(|line| line.strip_prefix("  tip: "));
        Self::usage(tip.into_iter().fold(Error::new(ErrorKind::Misuse, message.trim_end()), Error::with_help))
    }

    /// Does work, and turns a panic into a failure, which a binding can hand to its host.
    pub fn catching<T>(work: impl FnOnce() -> Result<T, Self>) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            let error =
                Error::new(ErrorKind::Unsupported, format!("a bug in spirl: {}", text.unwrap_or("a panic")));
            Err(Self { severity: Severity::Bug, ..error.into() })
        })
    }

    pub fn is_bug(&self) -> bool {
        self.severity == Severity::Bug
    }

    pub fn message(&self) -> &str {
        self.error.message()
    }

    pub fn is_warning(&self) -> bool {
        self.severity == Severity::Warning
    }

    pub fn is_usage(&self) -> bool {
        self.severity == Severity::Usage
    }

    pub fn with_note(self, note: &str) -> Self {
        Self { error: self.error.with_note(note), ..self }
    }

    /// The same, as something that does not stop the task.
    pub fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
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

    pub fn colored(&self) -> String {
        human::render(self, true)
    }

    /// For programs. `docs/command-line.md` lists its fields.
    pub fn json(&self) -> serde_json::Value {
        json::record(self)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, severity: Severity::Error, input: None, excerpt: None }
    }
}
