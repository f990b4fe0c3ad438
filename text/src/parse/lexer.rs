//! Cuts a text into tokens, one at a time and from any place.
//!
//! A line's end is a token, except within `()`, `[]` and `<>`, and after `,`, `=` and `|`.

use spirl_ir::spell::is_name_char;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword, a number, or the name of an op, type or enumerant.
    Word,
    /// With its quotes and escapes.
    String,
    /// `%local`, `@global`, `$type` or `^label`, by its sigil.
    Symbol(u8),
    Punctuation(u8),
    Arrow,
    /// The end of a line, or `;`.
    Break,
    End,
    /// A string that its line doesn't close.
    OpenString,
    Stray,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    /// In bytes.
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is(&self, punctuation: u8) -> bool {
        self.kind == Kind::Punctuation(punctuation)
    }

    pub fn is_word(&self, word: &str) -> bool {
        self.kind == Kind::Word && self.text == word
    }
}

/// A place in a text, to which a parser can return.
#[derive(Clone, Copy)]
pub(super) struct Lexer<'t> {
    text: &'t str,
    /// The next token.
    pub token: Token<'t>,
    /// Where the one before it ended.
    pub last_end: usize,
    open_brackets: usize,
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t str) -> Self {
        let token = Token {
            kind: Kind::Break,
            text: "",
            start: text.len() - text.trim_start_matches('\u{feff}').len(),
        };
        let mut lexer = Self { text, token, last_end: 0, open_brackets: 0 };
        lexer.take();
        lexer
    }

    /// Takes the next token.
    pub fn take(&mut self) -> Token<'t> {
        let taken = self.token;
        match taken.kind {
            Kind::Punctuation(b'(' | b'[' | b'<') => self.open_brackets += 1,
            Kind::Punctuation(b')' | b']' | b'>') => {
                self.open_brackets = self.open_brackets.saturating_sub(1)
            }
            _ => {}
        }
        let goes_on = self.open_brackets > 0 || matches!(taken.kind, Kind::Punctuation(b',' | b'=' | b'|'));
        self.last_end = taken.end();
        let start = self.skip_blanks(self.last_end, goes_on);
        let (kind, length) = measure(&self.text[start..]);
        self.token = Token { kind, text: &self.text[start..start + length], start };
        taken
    }

    /// The token after the next.
    pub fn second(mut self) -> Token<'t> {
        self.take();
        self.token
    }

    pub fn skip_breaks(&mut self) {
        while self.token.kind == Kind::Break {
            self.take();
        }
    }

    fn skip_blanks(&self, mut at: usize, skips_lines: bool) -> usize {
        loop {
            at += match self.text.as_bytes()[at..] {
                [b' ' | b'\t', ..] | [b'\r', b'\n', ..] => 1,
                [b'\n' | b'\r', ..] if skips_lines => 1,
                [b'/', b'/', ..] => self.text[at..].find(['\n', '\r']).unwrap_or(self.text.len() - at),
                // Text pasted from a page is often indented with no-break spaces.
                [0x80..=0xff, ..] => {
                    match self.text[at..].chars().next().filter(|letter| letter.is_whitespace()) {
                        Some(blank) => blank.len_utf8(),
                        None => return at,
                    }
                }
                _ => return at,
            };
        }
    }
}

/// The kind and the length of the token that `rest` starts with.
fn measure(rest: &str) -> (Kind, usize) {
    match *rest.as_bytes() {
        [] => (Kind::End, 0),
        [b'\n' | b'\r' | b';', ..] => (Kind::Break, 1),
        [b'-', b'>', ..] => (Kind::Arrow, 2),
        [b'"', ..] => string_length(rest).map_or((Kind::OpenString, 1), |length| (Kind::String, length)),
        [sigil @ (b'%' | b'@' | b'$' | b'^'), ..] => measure_symbol(sigil, rest),
        [
            mark @ (b'(' | b')' | b'[' | b']' | b'<' | b'>' | b'{' | b'}' | b',' | b':' | b'=' | b'|' | b'!'),
            ..,
        ] => (Kind::Punctuation(mark), 1),
        _ => measure_word(rest),
    }
}

fn measure_word(rest: &str) -> (Kind, usize) {
    let sign = usize::from(rest.starts_with('-'));
    let end = sign + name_length(&rest[sign..]);
    if end == sign {
        return (Kind::Stray, rest.chars().next().map_or(0, char::len_utf8));
    }
    let is_mantissa =
        rest[sign..].starts_with(|first: char| first.is_ascii_digit()) && rest[..end].ends_with(['e', 'E']);
    let has_signed_exponent = is_mantissa && rest[end..].starts_with(['-', '+']);
    (Kind::Word, if has_signed_exponent { end + 1 + name_length(&rest[end + 1..]) } else { end })
}

fn measure_symbol(sigil: u8, rest: &str) -> (Kind, usize) {
    let name =
        if rest[1..].starts_with('"') { string_length(&rest[1..]) } else { Some(name_length(&rest[1..])) };
    match name {
        None => (Kind::OpenString, 2),
        Some(0) => (Kind::Stray, 1),
        Some(name) => {
            let after = &rest[1 + name..];
            let signs = after.bytes().take(2).take_while(|&byte| byte == b'#').count();
            let digits = after.bytes().skip(signs).take_while(u8::is_ascii_digit).count();
            (Kind::Symbol(sigil), 1 + name + if signs == 0 || digits == 0 { 0 } else { signs + digits })
        }
    }
}

fn name_length(rest: &str) -> usize {
    rest.find(|letter| !is_name_char(letter)).unwrap_or(rest.len())
}

fn string_length(rest: &str) -> Option<usize> {
    let mut bytes = rest.bytes().enumerate().skip(1).take_while(|&(_, byte)| byte != b'\n');
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => return Some(at + 1),
            b'\\' => _ = bytes.next()?,
            _ => {}
        }
    }
    None
}
