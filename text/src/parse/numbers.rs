//! Reads numbers.

use super::Parser;
use super::errors::shown;
use super::lexer::{Kind, Token};
use crate::SCALAR_NAMES;
use spirl_ir::grammar::NumberType;
use spirl_ir::{Error, Type};

/// Whether a token is meant as a number.
pub(super) fn is_numeric(token: Token) -> bool {
    let starts_so = token.text.starts_with(|first: char| first.is_ascii_digit() || first == '-');
    token.kind == Kind::Word && (starts_so || matches!(token.text, "inf" | "nan"))
}

impl Parser<'_> {
    /// A number's type and bits. Without a suffix it has the `expected` type, if that is a number.
    pub fn number(&mut self, expected: Option<Type>) -> Result<(Type, u64), Error> {
        if !is_numeric(self.peek()) {
            return Err(self.expected("a number"));
        }
        let (token, cx) = (self.lexer.take(), &self.module.cx);
        let is_hex = token.text.trim_start_matches('-').starts_with("0x");
        let mut suffixes = SCALAR_NAMES[2..].iter().filter(|(name, _)| !(is_hex && name.starts_with('f')));
        let suffixed = suffixes.find_map(|&(name, ty)| Some((token.text.strip_suffix(name)?, ty)));
        let (digits, ty) = suffixed.unwrap_or_else(|| {
            let default = match token.text {
                text if !is_hex && text.contains(['.', 'e', 'E', 'n']) => Type::F32,
                text if text.starts_with('-') => Type::I32,
                _ => Type::U32,
            };
            (token.text, expected.filter(|&ty| cx.number_type(ty).is_some()).unwrap_or(default))
        });
        let number = cx.number_type(ty).unwrap_or(NumberType::U32);
        let bits = if digits.contains('_') {
            encode(&digits.replace('_', ""), number)
        } else {
            encode(digits, number)
        };
        // Of a type that only the grammar knows, any bits are kept.
        let is_raw = is_hex && cx.width(ty).is_none();
        let bits = if is_raw { encode(digits, NumberType::Int { width: 64, signed: false }) } else { bits };
        let Some(bits) = bits else {
            let error =
                self.error(token, format!("{} is not a number of type `{}`", shown(token), cx.type_name(ty)));
            let is_guessed = suffixed.is_none() && expected.is_none();
            return Err(if is_guessed {
                error.with_help("a suffix gives another type, as in `1u64` or `1.0f64`")
            } else {
                error
            });
        };
        Ok((ty, bits & u64::MAX >> (64 - cx.width(ty).unwrap_or(64))))
    }

    /// The bits of a number that must be of this type.
    pub fn number_of(&mut self, ty: Type) -> Result<u64, Error> {
        let token = self.peek();
        match self.number(Some(ty))? {
            (found, bits) if found == ty => Ok(bits),
            _ => Err(self.mismatch(token, &format!("a number of type `{}`", self.module.cx.type_name(ty)))),
        }
    }

    pub fn word(&mut self) -> Result<u32, Error> {
        self.number_of(Type::U32).map(|bits| bits as u32)
    }
}

/// Hexadecimal digits are the bits themselves, for any type.
fn encode(text: &str, ty: NumberType) -> Option<u64> {
    if let Some(hex) = text.strip_prefix("0x") {
        return ty.encode_bits(u64::from_str_radix(hex, 16).ok()?).ok();
    }
    let NumberType::Float { width, encoding } = ty else { return ty.encode_integer(text.parse().ok()?).ok() };
    // Rounding to `f64` first could round twice.
    let value = if width == 32 && encoding.is_none() {
        text.parse::<f32>().ok()?.into()
    } else {
        text.parse::<f64>().ok()?
    };
    (value.is_finite() || matches!(text, "inf" | "-inf" | "nan")).then(|| ty.encode_float(value).ok())?
}
