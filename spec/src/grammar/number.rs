//! Literal numbers, whose width and meaning come from a type.
//!
//! A literal's bits are what its words hold, the first word lowest. A signed integer narrower than
//! its words is sign-extended to fill them, and any other number is filled with zeros.

use std::fmt;

use super::float::{Format, Real, Rounding};
use crate::spv::FPEncoding;
use crate::{Error, ErrorKind};

/// The type of a literal number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum NumberType {
    /// As `OpTypeInt` declares it.
    Int { width: u32, signed: bool },
    /// As `OpTypeFloat` declares it.
    Float { width: u32, encoding: Option<FPEncoding> },
}

impl NumberType {
    /// The type of a `LiteralInteger`.
    pub const U32: Self = Self::Int { width: 32, signed: false };
    /// The type of a `LiteralFloat`.
    pub const F32: Self = Self::Float { width: 32, encoding: None };

    /// The width in bits.
    pub fn width(self) -> u32 {
        let (Self::Int { width, .. } | Self::Float { width, .. }) = self;
        width
    }

    /// How many words a literal takes.
    pub fn words(self) -> usize {
        self.width().div_ceil(32).max(1) as usize
    }

    /// The literal for a pattern of at most `width` bits.
    pub fn encode_bits(self, bits: u64) -> Result<u64, Error> {
        let spare = self.spare_bits()?;
        if bits.leading_zeros() < spare {
            return Err(self.misfit(format_args!("{bits:#x}")));
        }
        Ok(match self {
            Self::Int { signed: true, .. } => {
                ((bits << spare) as i64 >> spare) as u64 & u64::MAX >> (64 - 32 * self.words())
            }
            _ => bits,
        })
    }

    /// The literal for an integer, which this type must be able to hold.
    pub fn encode_integer(self, value: i128) -> Result<u64, Error> {
        let spare = self.spare_bits()?;
        let range = match self {
            Self::Int { signed: true, .. } => i128::from(i64::MIN >> spare)..=i128::from(i64::MAX >> spare),
            Self::Int { signed: false, .. } => 0..=i128::from(u64::MAX >> spare),
            Self::Float { .. } => return Err(refusal(format!("the integer {value} is not {self}"))),
        };
        if !range.contains(&value) {
            return Err(self.misfit(value));
        }
        self.encode_bits(value as u64 & u64::MAX >> spare)
    }

    /// The literal nearest to a float. One too large for the type is refused.
    pub fn encode_float(self, value: f64) -> Result<u64, Error> {
        if let Self::Int { .. } = self {
            return Err(refusal(format!("the float {value:?} is not {self}")));
        }
        let format = self.format()?;
        let bits = match value.is_finite() {
            true => format.finite(Real::from(value), Rounding::Nearest),
            false => format.not_finite(value),
        };
        bits.ok_or_else(|| self.misfit(format_args!("{value:?}")))
    }

    /// The literal that assembly text stands for. A hexadecimal integer gives a bit pattern, so
    /// `0xffff` is -1 to a signed 16-bit type.
    pub fn parse(self, text: &str) -> Result<u64, Error> {
        let malformed = || refusal(format!("`{text}` is not {self}"));
        let (negative, digits) = match text.strip_prefix('-') {
            Some(digits) => (true, digits),
            None => (false, text.strip_prefix('+').unwrap_or(text)),
        };
        let hex = digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X"));
        if let Self::Float { .. } = self {
            let format = self.format()?;
            let bits = match hex {
                Some(hex) => format.spelled(Real::parse_hex(negative, hex).ok_or_else(malformed)?),
                None => {
                    let value = format.parse_decimal(negative, digits).ok_or_else(malformed)?;
                    value
                        .is_finite()
                        .then(|| format.finite(Real::from(value), Rounding::TowardZero))
                        .flatten()
                }
            };
            return bits.ok_or_else(|| self.misfit(text));
        }
        let (digits, radix) =
            hex.map_or((digits, if digits.starts_with('0') { 8 } else { 10 }), |hex| (hex, 16));
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
            return Err(malformed());
        }
        match u64::from_str_radix(digits, radix).map_err(|_| self.misfit(text))? {
            magnitude if negative => self.encode_integer(-i128::from(magnitude)),
            bits if radix == 16 => self.encode_bits(bits),
            magnitude => self.encode_integer(magnitude.into()),
        }
    }

    /// Text that [`parse`](Self::parse) turns back into exactly this literal, if there is any.
    pub fn spell(self, literal: u64) -> Option<String> {
        let spare = self.spare_bits().ok()?;
        if self.encode_bits(literal & u64::MAX >> spare).ok()? != literal {
            return None;
        }
        match self {
            Self::Int { signed: true, .. } => Some(((literal << spare) as i64 >> spare).to_string()),
            Self::Int { signed: false, .. } => Some(literal.to_string()),
            Self::Float { .. } => self.format().ok()?.spell(literal),
        }
    }

    fn spare_bits(self) -> Result<u32, Error> {
        (1..=64).contains(&self.width()).then(|| 64 - self.width()).ok_or_else(|| self.unsupported())
    }

    fn format(self) -> Result<Format, Error> {
        match self {
            Self::Float { width, encoding } => Format::of(width, encoding),
            Self::Int { .. } => None,
        }
        .ok_or_else(|| self.unsupported())
    }

    fn unsupported(self) -> Error {
        Error::new(ErrorKind::Unsupported, format!("{self} can be given only as raw words"))
    }

    fn misfit(self, value: impl fmt::Display) -> Error {
        refusal(format!("{value} doesn't fit in {self}"))
    }
}

fn refusal(message: String) -> Error {
    Error::new(ErrorKind::Invalid, message)
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int { width, signed: true } => write!(f, "a signed integer of {width} bits"),
            Self::Int { width, signed: false } => write!(f, "an unsigned integer of {width} bits"),
            Self::Float { width, encoding: None } => write!(f, "a float of {width} bits"),
            Self::Float { width, encoding: Some(encoding) } => {
                write!(f, "a float of {width} bits ({encoding})")
            }
        }
    }
}
