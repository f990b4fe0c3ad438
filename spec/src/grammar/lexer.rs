//! The tokens of SPIR-V assembly, in the syntax of SPIRV-Tools.
//!
//! Line breaks mean nothing to the syntax, except that they end a `;` comment.

use std::borrow::Cow;
use std::ops::Range;

use crate::{Error, ErrorKind, Place};

/// What a token is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TokenKind<'a> {
    /// `%name`, without the `%`.
    Id(&'a str),
    /// An opcode, an enumerant or a number: which one depends on where it stands.
    Word(&'a str),
    /// A quoted string, with its escapes undone.
    String(Cow<'a, str>),
    /// `!number`, a word to copy into the binary unchecked, without the `!`.
    Raw(&'a str),
    /// One of `=`, `|`, `(`, `)` and `,`.
    Mark(char),
}

/// A token and where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// What it is.
    pub kind: TokenKind<'a>,
    /// Its bytes in the text, for [`Place::in_text`].
    pub span: Range<usize>,
}

impl Token<'_> {
    /// Whether it is spelled as opcodes are, which `OpenCL` and `OpaqueKHR` are not.
    pub fn is_opcode(&self) -> bool {
        matches!(self.kind, TokenKind::Word(word) if matches!(word.as_bytes(), [b'O', b'p', b'A'..=b'Z', ..]))
    }
}

/// An iterator over the tokens of a text. An error is the last item.
#[derive(Clone, Debug)]
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// Every line ends in CRLF, so a CR before a line break in a string is the editor's doing.
    /// In any other file it belongs to the string.
    crlf: bool,
}

impl<'a> Lexer<'a> {
    /// Starts at the beginning of `text`, after its byte order mark if it has one.
    pub fn new(text: &'a str) -> Self {
        let crlf = text.match_indices('\n').all(|(at, _)| text[..at].ends_with('\r'));
        Self { text, at: if text.starts_with('\u{feff}') { 3 } else { 0 }, crlf }
    }

    #[inline]
    fn skip_blanks(&mut self) {
        let bytes = self.text.as_bytes();
        while let Some(&byte) = bytes.get(self.at) {
            match byte {
                // Disassemblers indent each line by many spaces.
                b' ' if bytes[self.at..].starts_with(b"    ") => self.at += 4,
                b';' => self.at += self.text[self.at..].find('\n').unwrap_or(bytes.len() - self.at),
                _ if byte.is_ascii_whitespace() => self.at += 1,
                _ => break,
            }
        }
    }

    /// The word that starts here, and whether it is all ASCII letters, digits and underscores.
    #[inline]
    fn word(&mut self) -> (&'a str, bool) {
        let (start, mut seen) = (self.at, PLAIN);
        for &byte in &self.text.as_bytes()[start..] {
            match CLASSES[usize::from(byte)] {
                ENDS_WORD => break,
                class => (seen, self.at) = (seen | class, self.at + 1),
            }
        }
        (&self.text[start..self.at], seen == PLAIN)
    }

    fn id(&mut self, start: usize) -> Result<&'a str, Error> {
        let (name, is_plain) = self.word();
        if !name.is_empty()
            && (is_plain || name.chars().all(|letter| letter == '_' || letter.is_alphanumeric()))
        {
            return Ok(name);
        }
        let help = "an id is `%` and then letters, digits and underscores";
        Err(self.error(start..self.at, "this is not an id").with_help(help))
    }

    fn string(&mut self, start: usize) -> Result<Cow<'a, str>, Error> {
        let (rest, mut escaped) = (&self.text[self.at..], false);
        let closes = |byte| {
            let closing = byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            closing
        };
        let Some(length) = rest.bytes().position(closes) else {
            return Err(self.error(start..start + 1, "this string has no closing quote"));
        };
        self.at += length + 1;
        let mut text = Cow::Borrowed(&rest[..length]);
        if self.crlf && text.contains('\n') {
            text = text.replace("\r\n", "\n").into();
        }
        Ok(if text.contains('\\') { unescape(&text).into() } else { text })
    }

    fn error(&mut self, span: Range<usize>, message: &str) -> Error {
        self.at = self.text.len();
        Error::new(ErrorKind::Syntax, message).at(Place::in_text(self.text, span))
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Result<Token<'a>, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.skip_blanks();
        let start = self.at;
        let first = *self.text.as_bytes().get(start)?;
        self.at += usize::from(is_mark(first) || matches!(first, b'%' | b'"' | b'!'));
        let kind = match first {
            b'%' => self.id(start).map(TokenKind::Id),
            b'"' => self.string(start).map(TokenKind::String),
            b'!' => Ok(TokenKind::Raw(self.word().0)),
            _ if is_mark(first) => Ok(TokenKind::Mark(first.into())),
            _ => Ok(TokenKind::Word(self.word().0)),
        };
        Some(kind.map(|kind| Token { kind, span: start..self.at }))
    }
}

const PLAIN: u8 = 0;
const UNUSUAL: u8 = 1;
const ENDS_WORD: u8 = 2;

/// What each byte is to a word.
static CLASSES: [u8; 256] = {
    let (mut classes, mut index) = ([UNUSUAL; 256], 0);
    while index < classes.len() {
        let byte = index as u8;
        if byte.is_ascii_alphanumeric() || byte == b'_' {
            classes[index] = PLAIN;
        } else if byte.is_ascii_whitespace() || is_mark(byte) || byte == b';' || byte == b'"' {
            classes[index] = ENDS_WORD;
        }
        index += 1;
    }
    classes
};

const fn is_mark(byte: u8) -> bool {
    matches!(byte, b'=' | b'|' | b'(' | b')' | b',')
}

/// A backslash makes the next character stand for itself: `\n` is an `n`.
fn unescape(text: &str) -> String {
    let mut letters = text.chars();
    std::iter::from_fn(|| {
        letters.next().and_then(|letter| if letter == '\\' { letters.next() } else { Some(letter) })
    })
    .collect()
}
