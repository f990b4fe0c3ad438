//! The numbers that the host gives to a kernel and gets back.

use spirl_ir::ops::{Answer, Scalar};
use spirl_ir::{Context, Error, Type, TypeKind};
use std::fmt;

/// A boolean, an integer or a float, without a width: it takes that of the place where it is put.
///
/// Two floats are equal if their bits are, or if both are NaN.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Number {
    Bool(bool),
    Int(i128),
    Float(f64),
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan()),
            _ => false,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            // Most floats came from an f32, and 0.1 reads better than 0.10000000149011612.
            Self::Float(value) if f64::from(value as f32) == value => fmt::Debug::fmt(&(value as f32), f),
            Self::Float(value) => fmt::Debug::fmt(&value, f),
        }
    }
}

impl From<bool> for Number {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<usize> for Number {
    fn from(value: usize) -> Self {
        Self::Int(value as i128)
    }
}

/// The type of a number in a kernel's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum NumberType {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

impl NumberType {
    pub(crate) fn of(cx: &Context, ty: Type) -> Option<Self> {
        Some(match ty {
            Type::BOOL => Self::Bool,
            Type::U8 => Self::U8,
            Type::I8 => Self::I8,
            Type::U16 => Self::U16,
            Type::I16 => Self::I16,
            Type::U32 => Self::U32,
            Type::I32 => Self::I32,
            Type::U64 => Self::U64,
            Type::I64 => Self::I64,
            Type::F16 => Self::F16,
            Type::F32 => Self::F32,
            Type::F64 => Self::F64,
            _ if matches!(cx.type_kind(ty), TypeKind::Pointer { .. }) => Self::U64,
            _ => return None,
        })
    }

    /// How many bytes it takes.
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub(crate) fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// The integer type of this width and sign. Other types stay.
    pub(crate) fn with_sign(self, is_signed: bool) -> Self {
        let pairs =
            [[Self::U8, Self::I8], [Self::U16, Self::I16], [Self::U32, Self::I32], [Self::U64, Self::I64]];
        pairs.into_iter().find(|pair| pair.contains(&self)).map_or(self, |pair| pair[usize::from(is_signed)])
    }

    /// Whether memory of this type may be given or taken as `other`. Unsigned integers pass as raw bits.
    pub(crate) fn passes_as(self, other: Self) -> bool {
        other.is_unsigned() || self.is_float() == other.is_float() && self.size() == other.size()
    }

    /// The bits of `number`. A float is rounded, but not to infinity. Ops give integers their sign, so either range fits.
    pub fn encode(self, number: Number) -> Result<u64, Error> {
        let width = 8 * self.size() as u32;
        let float = |value: f64| {
            let bits = value.encode(width).0;
            (Scalar::new(bits, width).f().is_finite() || !value.is_finite()).then_some(bits)
        };
        match (number, self) {
            (Number::Bool(value), _) => return self.encode(Number::Int(value.into())),
            (Number::Int(value), Self::Bool) => matches!(value, 0 | 1).then_some(value as u64),
            // By way of an f64 it would be rounded twice. An f16 holds only integers that an f64 has exactly.
            (Number::Int(value), Self::F32) => Some((value as f32).to_bits().into()),
            (Number::Int(value), _) if self.is_float() => float(value as f64),
            (Number::Float(value), _) if self.is_float() => float(value),
            (Number::Int(value), _) if (-(1 << (width - 1))..1 << width).contains(&value) => {
                Some(value as u64 & (u64::MAX >> (64 - width)))
            }
            _ => None,
        }
        .ok_or_else(|| self.lacks(number))
    }

    /// How many packed numbers of this type the bytes hold.
    pub(crate) fn count_in(self, bytes: &[u8]) -> Result<usize, String> {
        match bytes.len() {
            size if size.is_multiple_of(self.size()) => Ok(size / self.size()),
            size => Err(format!("{size} bytes are no whole number of {self}")),
        }
    }

    pub(crate) fn lacks(self, number: Number) -> Error {
        crate::misuse(format!("{number} is not a value of the type {self}"))
    }

    /// The number that has these bits, which are zero-extended.
    pub fn decode(self, bits: u64) -> Number {
        match self {
            Self::Bool => Number::Bool(bits != 0),
            _ if self.is_float() => Number::Float(Scalar::new(bits, 8 * self.size() as u32).f()),
            _ if self.is_signed() => Number::Int(self.sign_extend(bits).into()),
            _ => Number::Int(bits.into()),
        }
    }

    #[inline]
    pub(crate) fn sign_extend(self, bits: u64) -> i64 {
        let spare = 64 - 8 * self.size();
        (bits << spare) as i64 >> spare
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The nearest value that a 16-bit float has.
pub(crate) fn as_half(value: f64) -> f64 {
    Scalar::new(value.encode(16).0, 16).f()
}

/// The little-endian number in one, two, four or eight bytes.
#[inline]
pub(crate) fn read_bits(bytes: &[u8]) -> u64 {
    let mut all = [0; 8];
    all[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(all)
}

/// The reverse of [`read_bits`].
#[inline]
pub(crate) fn write_bits(bytes: &mut [u8], bits: u64) {
    bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
}
