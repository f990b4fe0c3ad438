//! The first look at a text: its format version, its brackets, and where its items start.

use super::Parser;
use super::errors::shown;
use super::lexer::{Kind, Lexer, Token};
use crate::FORMAT_VERSION;
use spirl_ir::{Error, ErrorKind};

const ITEMS: [&str; 16] = [
    "target",
    "version",
    "model",
    "provenance",
    "capability",
    "extension",
    "entry",
    "note",
    "op",
    "struct",
    "type",
    "const",
    "var",
    "spec",
    "global",
    "func",
];

/// What may start a line between a function's signature and its code.
pub(super) const CLAUSES: [&str; 4] = ["control", "mode", "defines", "loc"];

/// Something at the top level.
#[derive(Clone, Copy)]
pub(super) struct Item<'t> {
    pub keyword: Token<'t>,
    /// Just after the keyword.
    pub rest: Lexer<'t>,
    /// Whether it has the word `const` after the keyword.
    pub is_constant: bool,
}

impl<'t> Parser<'t> {
    pub fn outline(&mut self) -> Result<Vec<Item<'t>>, Error> {
        self.format_version()?;
        let mut items = Vec::<Item>::new();
        loop {
            self.lexer.skip_breaks();
            let (first, before) = (self.peek(), items.last().map_or("", |item| item.keyword.text));
            let goes_on = match before {
                "func" => first.is(b'{') || CLAUSES.contains(&first.text),
                "struct" => first.is(b'{'),
                _ => false,
            };
            if first.kind == Kind::End {
                return Ok(items);
            } else if goes_on {
                self.skip_statement()?;
            } else if ITEMS.contains(&first.text) {
                self.lexer.take();
                items.push(Item { keyword: first, rest: self.lexer, is_constant: self.skip_statement()? });
            } else {
                let error = self.expected("an item, such as `func`, `var` or `struct`");
                return Err(error.suggesting(first.text, ITEMS.into_iter().chain(CLAUSES)));
            }
        }
    }

    fn format_version(&mut self) -> Result<(), Error> {
        self.lexer.skip_breaks();
        if !self.eat_word("spirl") {
            return Err(self.expected(&format!("`spirl {FORMAT_VERSION}` as the first line")));
        }
        let token = self.peek();
        let version = token.text.parse::<u64>().ok().filter(|&version| version > 0);
        if version.ok_or_else(|| self.expected("the version of the format, as in `spirl 1`"))?
            > FORMAT_VERSION.into()
        {
            let message =
                format!("the text is in format {}, and this spirl reads up to {FORMAT_VERSION}", token.text);
            return Err(self
                .locate(token, Error::new(ErrorKind::Unsupported, message))
                .with_help("use a newer spirl"));
        }
        self.lexer.take();
        self.expect_end()
    }

    /// Goes to the end of a line that is outside all brackets. Says whether it met the word `const`.
    fn skip_statement(&mut self) -> Result<bool, Error> {
        let (mut open, mut has_const) = (Vec::<Token>::new(), false);
        loop {
            let (token, innermost) = (self.peek(), open.last().copied());
            let unclosed =
                |opener: Token| self.error(opener, format!("this {} is not closed", shown(opener)));
            match (token.kind, innermost) {
                (Kind::Break | Kind::End, None) => return Ok(has_const),
                (Kind::End, Some(opener)) => return Err(unclosed(opener)),
                (Kind::Punctuation(b'{'), Some(opener)) if !opener.is(b'{') => return Err(unclosed(opener)),
                (Kind::Punctuation(b'{' | b'(' | b'[' | b'<'), _) => open.push(token),
                (Kind::Punctuation(close @ (b'}' | b')' | b']' | b'>')), _) => match open.pop() {
                    Some(opener) if opener.is(if close == b')' { b'(' } else { close - 2 }) => {}
                    Some(opener) if !opener.is(b'{') => return Err(unclosed(opener)),
                    _ => return Err(self.error(token, format!("this {} closes nothing", shown(token)))),
                },
                (Kind::OpenString, _) => return Err(self.expected("a string")),
                (Kind::Stray, _) => {
                    return Err(self.error(token, format!("unexpected character {:?}", token.text)));
                }
                _ => has_const |= token.is_word("const"),
            }
            self.lexer.take();
        }
    }
}
