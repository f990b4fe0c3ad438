//! Parses values: symbols, and constants that stand where they are used.

use super::Parser;
use super::lexer::Kind;
use super::numbers::is_numeric;
use spirl_ir::{Error, ErrorKind, MAX_VALUES, Operands, Type, Value};

/// The most values of one function, or at module level, that a text may have. The rest is for passes.
const MAX_TEXT_VALUES: usize = MAX_VALUES / 4;

impl<'t> Parser<'t> {
    /// A value. `expected` is the type of a number without a suffix, and of a constant that names none.
    pub fn value(&mut self, expected: Option<Type>) -> Result<Value, Error> {
        let token = self.peek();
        if token.kind == Kind::Symbol(b'%') {
            return self.use_local();
        }
        self.check_room(self.module.cx.global_count())?;
        match (token.kind, expected) {
            (Kind::Symbol(b'@'), _) => self.use_global(),
            (Kind::String, _) => self.string().map(|text| self.module.cx.string(&text)),
            (Kind::Punctuation(b'('), Some(ty)) => self.nested(|this| this.constant_of(ty)),
            (Kind::Word, _) if is_numeric(token) => {
                self.number(expected).map(|(ty, bits)| self.module.cx.scalar(ty, bits))
            }
            (Kind::Word, _) if matches!(token.text, "true" | "false" | "null" | "undef" | "set") => {
                self.keyword_value(expected)
            }
            _ => {
                let ty = self.type_or("a value")?;
                if self.peek().is(b'(') {
                    self.nested(|this| this.constant_of(ty))
                } else {
                    Ok(self.module.cx.type_value(ty))
                }
            }
        }
    }

    /// A module-level value.
    pub fn global_value(&mut self, expected: Option<Type>) -> Result<Value, Error> {
        if self.peek().kind == Kind::Symbol(b'%') {
            return Err(self.expected("a constant or a global"));
        }
        self.value(expected)
    }

    /// Any number of values, with commas between them.
    pub fn values(&mut self, values: &mut Operands) -> Result<(), Error> {
        if self.is_at_list_end() {
            return Ok(());
        }
        self.separated(|this| this.value(None).map(|value| values.push(value)))
    }

    /// `(a, b)`, or nothing.
    pub fn arguments(&mut self, values: &mut Operands) -> Result<(), Error> {
        if !self.eat(b'(') {
            return Ok(());
        }
        self.until(b')', |this| this.value(None).map(|value| values.push(value)))
    }

    fn keyword_value(&mut self, expected: Option<Type>) -> Result<Value, Error> {
        Ok(match self.lexer.take().text {
            "set" => {
                self.expect(b'(')?;
                let import = self.string()?;
                self.expect(b')')?;
                self.module.cx.ext_set(&import)
            }
            keyword @ ("null" | "undef") => {
                let ty = match expected {
                    Some(ty) if !self.peek().is(b'<') => ty,
                    _ => self.angled(Self::ty)?,
                };
                if keyword == "null" { self.module.cx.null(ty) } else { self.module.cx.undef(ty) }
            }
            truth => self.module.cx.bool(truth == "true"),
        })
    }

    /// The parentheses after a constant's type.
    fn constant_of(&mut self, ty: Type) -> Result<Value, Error> {
        self.expect(b'(')?;
        if self.module.cx.number_type(ty).is_some() {
            let bits = self.number_of(ty)?;
            return self.expect(b')').map(|()| self.module.cx.scalar(ty, bits));
        }
        let mut parts = Vec::new();
        self.until(b')', |this| {
            let expected = this.module.cx.part_type(ty, parts.len() as u32);
            this.global_value(expected).map(|part| parts.push(part))
        })?;
        Ok(self.module.cx.composite(ty, &parts))
    }

    pub fn use_global(&mut self) -> Result<Value, Error> {
        let symbol = self.expect_kind(Kind::Symbol(b'@'), "a name that starts with `@`")?;
        let named = self.globals.get(&self.key(symbol)?);
        let named =
            named.ok_or_else(|| self.undefined(symbol, self.globals.keys().chain(self.locals.keys())))?;
        named.meaning.ok_or_else(|| self.too_early(symbol, named.symbol))
    }

    pub fn check_room(&self, values: usize) -> Result<(), Error> {
        if values < MAX_TEXT_VALUES {
            return Ok(());
        }
        let message =
            format!("there are more than {MAX_TEXT_VALUES} values in one function or at module level");
        Err(self.locate(self.peek(), Error::new(ErrorKind::Limit, message)))
    }
}
