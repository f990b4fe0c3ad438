//! Turning what a call was given into values: each literal gets the type that its place asks for.

use super::args::{Arg, Number};
use super::state::State;
use super::{Result, ensure, misuse};
use spirl_ir::grammar::NumberType;
use spirl_ir::{Error, Operands, Type, TypeKind, Value};
use std::fmt;

impl Number {
    pub(super) fn is_float(self) -> bool {
        self.natural == Type::F32
    }

    /// Its value, if it is an integer.
    pub(super) fn integer(self) -> Option<i128> {
        match self.natural {
            Type::BOOL | Type::F32 => None,
            Type::I8 | Type::I16 | Type::I32 | Type::I64 => Some((self.bits as i64).into()),
            _ => Some(self.bits.into()),
        }
    }

    /// Its bits as a literal of a numeric type, which must hold it. A float is rounded, an integer never.
    pub(super) fn encode(self, ty: NumberType) -> Option<u64> {
        match (self.integer(), ty) {
            (Some(integer), NumberType::Int { .. }) => ty.encode_integer(integer).ok(),
            (Some(integer), NumberType::Float { width, encoding }) => {
                let magnitude = integer.unsigned_abs();
                let digits = magnitude.checked_ilog2().map_or(0, |top| top + 1 - magnitude.trailing_zeros());
                let precision = match width {
                    16 if encoding.is_some() => 8,
                    16 => 11,
                    32 => f32::MANTISSA_DIGITS,
                    _ => f64::MANTISSA_DIGITS,
                };
                ty.encode_float(integer as f64).ok().filter(|_| digits <= precision)
            }
            (None, _) => ty.encode_float(f64::from_bits(self.bits)).ok().filter(|_| self.is_float()),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.integer() {
            Some(integer) => write!(f, "{integer}"),
            None if self.is_float() => write!(f, "{:?}", f64::from_bits(self.bits)),
            None => write!(f, "{}", self.bits != 0),
        }
    }
}

impl State<'_> {
    /// The bits of a literal as a scalar of type `ty`.
    pub fn literal_bits(&self, number: Number, ty: Type) -> Result<u64> {
        let bits = match *self.cx().type_kind(ty) {
            TypeKind::Bool => Some(number.bits).filter(|_| number.natural == Type::BOOL),
            TypeKind::Int { width, signed } => {
                number.encode(NumberType::Int { width, signed }).map(|bits| bits & u64::MAX >> (64 - width))
            }
            TypeKind::Float { width } => number.encode(NumberType::Float { width, encoding: None }),
            _ if ty == Type::BF16 => self.cx().number_type(ty).and_then(|ty| number.encode(ty)),
            _ => None,
        };
        bits.ok_or_else(|| misuse(format!("the literal {number} is not a value of {}", self.show(ty))))
    }

    /// A literal as a constant of type `ty`. In a vector it fills every lane.
    pub fn literal(&mut self, number: Number, ty: Type) -> Result<Value> {
        self.check_room()?;
        let (lane, count) = self.cx().lanes(ty);
        let bits = self.literal_bits(number, lane)?;
        let scalar = self.cx_mut().scalar(lane, bits);
        Ok(if count == 1 { scalar } else { self.cx_mut().composite(ty, &vec![scalar; count as usize]) })
    }

    /// An operand of any type. A literal becomes a `preferred`.
    #[inline]
    pub fn operand_or(&mut self, arg: Arg, preferred: Type) -> Result<Value> {
        match arg {
            Arg::Value(value) => self.check(value).map(|_| value),
            Arg::Number(number) => self.literal(number, preferred),
            _ => Err(not_a_value(arg)),
        }
    }

    /// An operand of any type. A literal keeps its own.
    #[inline]
    pub fn operand(&mut self, arg: Arg) -> Result<Value> {
        self.operand_or(arg, if let Arg::Number(number) = arg { number.natural } else { Type::VOID })
    }

    /// An operand, which is `what`, of exactly this type.
    #[inline]
    pub fn operand_of(&mut self, arg: Arg, ty: Type, what: &str) -> Result<Value> {
        let value = self.operand_or(arg, ty)?;
        self.expect(what, ty, self.ty(value))?;
        Ok(value)
    }

    /// One operand for each of `types`. `what` names them all, as in "the arguments".
    pub fn operands_of(&mut self, args: &[Arg], types: &[Type], what: &str) -> Result<Operands> {
        expect_count(what, types.len(), args.len())?;
        let mut values = Operands::new();
        for (index, (&arg, &ty)) in args.iter().zip(types).enumerate() {
            let value = self.operand_or(arg, ty)?;
            if self.ty(value) != ty {
                self.expect(&format!("number {} of {what}", index + 1), ty, self.ty(value))?;
            }
            values.push(value);
        }
        Ok(values)
    }

    /// An integer operand, which is `what`. A literal becomes a `u32`.
    #[inline]
    pub fn index(&mut self, arg: Arg, what: &str) -> Result<Value> {
        let value = self.operand_or(arg, Type::U32)?;
        let ty = self.ty(value);
        let is_integer = matches!(self.cx().type_kind(ty), TypeKind::Int { .. });
        ensure(is_integer, || format!("{what} must be an integer, not {}", self.show(ty)))?;
        Ok(value)
    }

    /// The type that a literal takes beside `args`: that of the first value of its sort, else of the literals.
    pub fn peer_type(&self, number: Number, args: &[Arg]) -> Result<Type> {
        let is_bool = number.natural == Type::BOOL;
        let mut natural = number.natural;
        for &arg in args {
            match arg {
                Arg::Value(value) => {
                    let ty = self.check(value)?;
                    let ty = self.cx().as_pointer(ty).map_or(ty, |(_, pointee)| pointee);
                    let suits = match self.cx().type_kind(self.scalar_of(ty)) {
                        TypeKind::Bool => is_bool,
                        TypeKind::Int { .. } => number.integer().is_some(),
                        TypeKind::Float { .. } => !is_bool,
                        _ => false,
                    };
                    if suits {
                        return Ok(ty);
                    }
                }
                // Rust makes an `i32` of an integer without a suffix, so that says the least.
                Arg::Number(other) if is_bool || other.natural == Type::BOOL => {}
                Arg::Number(other) if natural == Type::I32 || other.is_float() => natural = other.natural,
                _ => {}
            }
        }
        Ok(natural)
    }
}

pub(super) fn expect_count(what: &str, wanted: usize, found: usize) -> Result {
    ensure(wanted == found, || format!("{what} must number {wanted}, not {found}"))
}

#[cold]
pub(super) fn not_a_value(arg: Arg) -> Error {
    let found = match arg {
        Arg::Text(text) => format!("the string {text:?}"),
        Arg::Enumerant(kind, _) => format!("a {kind}"),
        _ => "a type".to_owned(),
    };
    misuse(format!("expected a value or a number, not {found}"))
}
