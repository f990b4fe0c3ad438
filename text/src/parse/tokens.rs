//! Takes tokens, alone and in lists.

use super::Parser;
use super::lexer::{Kind, Token};
use spirl_ir::{Error, ErrorKind, MAX_TYPE_DEPTH};

impl<'t> Parser<'t> {
    pub fn peek(&self) -> Token<'t> {
        self.lexer.token
    }

    /// Takes the next token if it is this mark.
    pub fn eat(&mut self, punctuation: u8) -> bool {
        self.eat_if(self.peek().is(punctuation))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.eat_if(self.peek().is_word(word))
    }

    pub fn eat_kind(&mut self, kind: Kind) -> Option<Token<'t>> {
        (self.peek().kind == kind).then(|| self.lexer.take())
    }

    /// As [`Self::eat_word`], for a word that may stand on a later line.
    pub fn eat_word_below(&mut self, word: &str) -> bool {
        let before = self.lexer;
        self.lexer.skip_breaks();
        let found = self.eat_word(word);
        if !found {
            self.lexer = before;
        }
        found
    }

    fn eat_if(&mut self, condition: bool) -> bool {
        if condition {
            self.lexer.take();
        }
        condition
    }

    pub fn expect(&mut self, punctuation: u8) -> Result<(), Error> {
        if self.eat(punctuation) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{}`", char::from(punctuation))))
        }
    }

    pub fn expect_kind(&mut self, kind: Kind, what: &str) -> Result<Token<'t>, Error> {
        self.eat_kind(kind).ok_or_else(|| self.expected(what))
    }

    /// Checks that the statement is over, and leaves what ends it.
    pub fn expect_end(&self) -> Result<(), Error> {
        match self.peek().kind {
            Kind::Break | Kind::End | Kind::Punctuation(b'}') => Ok(()),
            _ => Err(self.expected("the end of the line")),
        }
    }

    /// Whether no value or literal starts here.
    pub fn is_at_list_end(&self) -> bool {
        let token = self.peek();
        match token.kind {
            Kind::Break | Kind::End => true,
            Kind::Punctuation(mark) => b")]>[{}".contains(&mark),
            _ => token.is_word("else") || token.is_word("hint"),
        }
    }

    /// One item or more, with commas between them.
    pub fn separated(&mut self, mut item: impl FnMut(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        loop {
            item(self)?;
            if !self.eat(b',') {
                return Ok(());
            }
        }
    }

    /// Any number of items up to and with `close`. A comma may follow the last.
    pub fn until(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        while !self.eat(close) {
            item(self)?;
            if !self.eat(b',') && !self.peek().is(close) {
                return Err(self.expected(&format!("`,` or `{}`", char::from(close))));
            }
        }
        Ok(())
    }

    /// Bounds the recursion over types and constants.
    pub fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.depth > MAX_TYPE_DEPTH {
            let message = format!("types and constants nest more than {MAX_TYPE_DEPTH} deep");
            return Err(self.locate(self.peek(), Error::new(ErrorKind::Limit, message)));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }
}
