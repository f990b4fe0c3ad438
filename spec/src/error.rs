//! The one error type of spirl: what is wrong, where, and what would mend it.

use std::fmt;

/// Why an input or a call was refused.
///
/// ```
/// use spirl::{ErrorKind, Place};
///
/// let error = spirl::text::parse("spirl 1\nfunc @f() { %x = iad 1, 2 }").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Syntax);
/// assert!(matches!(error.place(), Some(Place::Text { line: 2, .. })));
/// assert_eq!(error.help(), Some("did you mean `iadd`?"));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Facts>);

#[derive(Clone, PartialEq, Eq)]
struct Facts {
    kind: ErrorKind,
    message: String,
    place: Option<Place>,
    notes: Vec<String>,
    help: Option<String>,
}

/// The sort of thing that went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Text that can't be parsed.
    Syntax,
    /// Words that don't follow the physical layout or the grammar of SPIR-V.
    Binary,
    /// A module that breaks a rule of the IR or of SPIR-V.
    Invalid,
    /// A call that the API doesn't allow, or not with these arguments.
    Misuse,
    /// Something that the target, or spirl, can't do.
    Unsupported,
    /// Something too large or too deep.
    Limit,
    /// A failure of a driver or a device.
    Device,
    /// A failure to read or write a file.
    Io,
}

/// Where an error is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// In the text being parsed.
    Text {
        /// Counted from 1.
        line: u32,
        /// In characters, counted from 1.
        column: u32,
        /// In characters.
        length: u32,
    },
    /// In a binary.
    Word {
        /// In words from the start of the module.
        offset: usize,
        /// The name of the instruction there, if it has a known one.
        instruction: Option<&'static str>,
    },
    /// In a front end's source, or in the Rust code that made the call.
    Source {
        /// The file's name.
        file: String,
        /// Counted from 1.
        line: u32,
        /// Counted from 1; 0 if unknown.
        column: u32,
    },
    /// Somewhere in a function.
    Function {
        /// The function's name.
        name: String,
    },
}

impl Error {
    /// An error without a place. The message starts in lower case and has no full stop.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Facts { kind, message: message.into(), place: None, notes: Vec::new(), help: None }))
    }

    /// Sets the place.
    #[must_use]
    pub fn at(mut self, place: Place) -> Self {
        self.0.place = Some(place);
        self
    }

    /// The same error, as one of another kind.
    #[doc(hidden)]
    #[must_use]
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Says what would mend it.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Adds a fact that helps to understand it.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    /// Adds "did you mean" as the help, if one of the candidates is close to `word`.
    #[must_use]
    pub fn suggesting<'a>(self, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match did_you_mean(word, candidates) {
            Some(near) => self.with_help(format!("did you mean `{near}`?")),
            None => self,
        }
    }

    /// The sort of thing that went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong, without the place, the notes or the help.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where it is wrong.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// Further facts.
    pub fn notes(&self) -> &[String] {
        &self.0.notes
    }

    /// What would mend it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        if let Some(place) = self.place() {
            write!(f, "\n  --> {place}")?;
        }
        for note in self.notes() {
            write!(f, "\n   = note: {note}")?;
        }
        self.help().map_or(Ok(()), |help| write!(f, "\n   = help: {help}"))
    }
}

// `unwrap` and `main` show the debug form, and whoever reads that wants the message.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}

impl Place {
    /// The place of a range of bytes in `text`. Takes time in proportion to the text before it.
    pub fn in_text(text: &str, bytes: std::ops::Range<usize>) -> Self {
        let narrow = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        let characters = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
        let (before, rest) = text.as_bytes().split_at(bytes.start.min(text.len()));
        let line_start = before.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        Self::Text {
            line: narrow(before.iter().filter(|&&byte| byte == b'\n').count() + 1),
            column: narrow(characters(&before[line_start..]) + 1),
            length: narrow(characters(&rest[..bytes.len().min(rest.len())])),
        }
    }
}

impl From<&std::panic::Location<'_>> for Place {
    fn from(location: &std::panic::Location<'_>) -> Self {
        Self::Source { file: location.file().to_owned(), line: location.line(), column: location.column() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text { line, column, .. } => write!(f, "line {line}, column {column}"),
            Self::Word { offset, instruction: Some(name) } => write!(f, "word {offset}, in {name}"),
            Self::Word { offset, instruction: None } => write!(f, "word {offset}"),
            Self::Source { file, line, column: 0 } => write!(f, "{file}:{line}"),
            Self::Source { file, line, column } => write!(f, "{file}:{line}:{column}"),
            Self::Function { name } => write!(f, "function `{name}`"),
        }
    }
}

/// The candidate nearest to `word`, if one is near enough to be what was meant: within an edit for
/// every three characters, case aside. Ties go to the first in alphabetical order.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    nearest(word, &mut candidates.into_iter())
}

/// Not generic, so that it is compiled once for its many callers.
fn nearest<'a>(word: &str, candidates: &mut dyn Iterator<Item = &'a str>) -> Option<&'a str> {
    // The distance is quadratic in the length, and nobody mistypes a name this long.
    if word.len() > 100 {
        return None;
    }
    let (folded, limit) = (word.to_ascii_lowercase(), (word.len() / 3).max(1));
    candidates
        .filter(|&candidate| candidate != word && candidate.len().abs_diff(word.len()) <= limit)
        .map(|candidate| (strsim::osa_distance(&folded, &candidate.to_ascii_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= limit && distance < word.len())
        .min()
        .map(|(_, candidate)| candidate)
}
