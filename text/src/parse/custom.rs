//! Parses the declaration of a user's op.
//!
//! ```text
//! op std.saturate {
//!   overload "<T: float, N>(vec<N, T>) -> vec<N, T>"
//!   snippet "$result = GLSL.FClamp $type $0 const($type, 0) const($type, 1)"
//! }
//! ```

use super::Parser;
use super::lexer::{Kind, Token};
use spirl_ir::ops::{OpDefinition, Overload};
use spirl_ir::{Effects, Error, Place};

const CLAUSES: [&str; 3] = ["effects", "overload", "snippet"];

impl<'t> Parser<'t> {
    /// All that follows `op`.
    pub fn custom_op(&mut self) -> Result<(), Error> {
        let name = self.expect_kind(Kind::Word, "the op's name")?;
        if self.module.cx.op_named(name.text).is_some_and(|kind| kind.is_custom()) {
            return Err(self.error(name, format!("`{}` is defined twice", name.text)));
        }
        let (mut effects, mut overloads) = (Effects::PURE, Vec::new());
        // Each line of the snippet, with the string that it stands in.
        let mut lines: Vec<(Token, String)> = Vec::new();
        self.expect(b'{')?;
        self.lexer.skip_breaks();
        while !self.eat(b'}') {
            let keyword = self.lexer.take();
            let string = self.peek();
            match keyword.text {
                "effects" => self.separated(|this| this.effect().map(|effect| effects = effects | effect))?,
                "overload" => {
                    let parsed = Overload::parse(&self.string()?);
                    overloads.push(parsed.map_err(|error| self.within(string, error))?);
                }
                "snippet" => lines.extend(self.string()?.split('\n').map(|line| (string, line.to_owned()))),
                word => {
                    return Err(self
                        .mismatch(keyword, "`effects`, `overload` or `snippet`")
                        .suggesting(word, CLAUSES));
                }
            }
            self.expect_end()?;
            self.lexer.skip_breaks();
        }
        let op =
            OpDefinition::with_overloads(name.text, overloads).map_err(|error| self.locate(name, error))?;
        let op = self.with_snippet(op.with_effects(effects), &lines)?;
        self.module.cx.register_op(&op).map(drop).map_err(|error| self.locate(name, error))
    }

    fn effect(&mut self) -> Result<Effects, Error> {
        let word = self.lexer.take();
        let found = Effects::NAMES.iter().find(|(name, _)| word.is_word(name)).map(|&(_, effect)| effect);
        let names = Effects::NAMES.map(|(name, _)| name);
        found.ok_or_else(|| self.mismatch(word, "an effect, such as `reads`").suggesting(word.text, names))
    }

    fn with_snippet(&self, op: OpDefinition, lines: &[(Token, String)]) -> Result<OpDefinition, Error> {
        let Some(last) = lines.last() else { return Ok(op) };
        let text = lines.iter().map(|(_, line)| &line[..]).collect::<Vec<_>>().join("\n");
        op.snippet(&text).map_err(|error| {
            let line = if let Some(&Place::Text { line, .. }) = error.place() { line as usize } else { 1 };
            self.within(lines.get(line - 1).unwrap_or(last).0, error)
        })
    }

    /// Moves an error from a line of its own into the string that holds it. Escapes would shift its column.
    fn within(&self, string: Token, error: Error) -> Error {
        match (self.place(string), error.place()) {
            (Place::Text { line, column: quote, .. }, Some(&Place::Text { column, length, .. }))
                if !string.text.contains('\\') =>
            {
                error.at(Place::Text { line, column: quote.saturating_add(column), length })
            }
            _ => self.locate(string, error),
        }
    }
}
