//! Places in the text, and the errors that stand at them.

use super::Parser;
use super::lexer::{Kind, Token};
use super::strings::Key;
use spirl_ir::{Error, ErrorKind, Place};

impl<'t> Parser<'t> {
    pub fn place(&self, token: Token) -> Place {
        Place::in_text(self.text, token.start..token.end())
    }

    #[cold]
    pub fn locate(&self, token: Token, error: Error) -> Error {
        error.at(self.place(token))
    }

    #[cold]
    pub fn error(&self, token: Token, message: impl Into<String>) -> Error {
        self.locate(token, Error::new(ErrorKind::Syntax, message))
    }

    /// One token for all from `first` to the last one taken.
    pub fn since(&self, first: Token<'t>) -> Token<'t> {
        Token { text: &self.text[first.start..self.lexer.last_end.max(first.start)], ..first }
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        self.mismatch(self.peek(), what)
    }

    #[cold]
    pub fn mismatch(&self, token: Token, what: &str) -> Error {
        let found = match token.kind {
            Kind::OpenString => return self.error(token, "this string is not closed on its line"),
            Kind::End => "the end of the text".into(),
            Kind::Break if token.text != ";" => "the end of the line".into(),
            _ => shown(token),
        };
        self.error(token, format!("expected {what}, found {found}"))
    }

    #[cold]
    pub fn defined_twice(&self, symbol: Token, first: Token) -> Error {
        self.error(symbol, format!("{} is defined twice", shown(symbol)))
            .with_note(format!("it is first defined at {}", self.place(first)))
    }

    #[cold]
    pub fn undefined<'k>(&self, symbol: Token, known: impl Iterator<Item = &'k Key<'t>>) -> Error
    where
        't: 'k,
    {
        // Any number is one edit from another.
        let named = known.map(|key| &**key).filter(|key| !spirl_ir::spell::is_number(&key[1..]));
        self.error(symbol, format!("{} is not defined", shown(symbol))).suggesting(symbol.text, named)
    }

    #[cold]
    pub fn too_early(&self, symbol: Token, definition: Token) -> Error {
        self.error(symbol, format!("{} is used before it is defined", shown(symbol)))
            .with_note(format!("it is defined at {}", self.place(definition)))
    }
}

/// A token in backquotes, cut short if it is long.
pub(super) fn shown(token: Token) -> String {
    match token.text.char_indices().nth(60) {
        Some((end, _)) => format!("`{}…`", &token.text[..end]),
        None => format!("`{}`", token.text),
    }
}

/// Turns offsets into lines and columns, in linear time as long as they mostly grow.
#[derive(Default)]
pub(super) struct LineCounter {
    offset: usize,
    line: u32,
    column: u32,
}

impl LineCounter {
    /// Both count from 1.
    pub fn line_and_column(&mut self, text: &str, offset: usize) -> (u32, u32) {
        if offset < self.offset {
            *self = Self::default();
        }
        for &byte in &text.as_bytes()[self.offset..offset] {
            match byte {
                b'\n' => (self.line, self.column) = (self.line.saturating_add(1), 0),
                0x80..0xc0 => {}
                _ => self.column = self.column.saturating_add(1),
            }
        }
        self.offset = offset;
        (self.line.saturating_add(1), self.column.saturating_add(1))
    }
}
