//! Reads strings, and the names in symbols, which may be quoted.

use super::Parser;
use super::lexer::{Kind, Token};
use spirl_ir::spell::{is_number, write_name};
use spirl_ir::{Error, Name};
use std::borrow::Cow;

/// A symbol with its sigil, spelled in the one way that the printer would.
pub(super) type Key<'t> = Cow<'t, str>;

impl<'t> Parser<'t> {
    pub fn string(&mut self) -> Result<Cow<'t, str>, Error> {
        let token = self.expect_kind(Kind::String, "a string")?;
        self.unquote(token, token.text)
    }

    /// What a quoted part of a token says.
    pub fn unquote(&self, token: Token, quoted: &'t str) -> Result<Cow<'t, str>, Error> {
        let mut rest = &quoted[1..quoted.len() - 1];
        if !rest.contains('\\') {
            return Ok(rest.into());
        }
        let mut text = String::with_capacity(rest.len());
        while let Some((plain, escape)) = rest.split_once('\\') {
            let (letter, after) = unescape(escape).ok_or_else(|| {
                let error = self.error(token, "this string has an unknown escape");
                error.with_note(r#"the escapes are \", \\, \n, \r, \t and \u{hex}"#)
            })?;
            text.push_str(plain);
            text.push(letter);
            rest = after;
        }
        Ok((text + rest).into())
    }

    pub fn key(&self, symbol: Token<'t>) -> Result<Key<'t>, Error> {
        // After `##`, the number alone tells the symbol.
        let digits = symbol.text.trim_end_matches(|it: char| it.is_ascii_digit()).len();
        if symbol.text[..digits].ends_with("##") {
            return Ok([&symbol.text[..1], &symbol.text[digits - 2..]].concat().into());
        }
        let Some(close) = symbol.text.rfind('"') else { return Ok(symbol.text.into()) };
        let mut key = symbol.text[..1].to_owned();
        write_name(&self.unquote(symbol, &symbol.text[1..=close])?, &mut key);
        Ok((key + &symbol.text[close + 1..]).into())
    }

    /// The name that a symbol gives: nothing for a number, and never its `#` suffix.
    pub fn name(&mut self, symbol: Token<'t>) -> Result<Option<Name>, Error> {
        let text = match symbol.text.rfind('"') {
            Some(close) => Some(self.unquote(symbol, &symbol.text[1..=close])?),
            None => symbol.text[1..].split('#').next().filter(|name| !is_number(name)).map(Cow::from),
        };
        Ok(text.map(|text| self.module.cx.add_name(&text)))
    }
}

fn unescape(escape: &str) -> Option<(char, &str)> {
    let letter = match escape.chars().next()? {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        same @ ('"' | '\\') => same,
        _ => {
            let (hex, after) = escape.strip_prefix("u{")?.split_once('}')?;
            return Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, after));
        }
    };
    Some((letter, &escape[1..]))
}
