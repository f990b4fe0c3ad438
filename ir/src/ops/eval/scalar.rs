//! One scalar going into an op, and one coming out.

use crate::grammar::{from_half, to_half};

/// How far the specification pins a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// It is the result, up to the op's precision.
    #[default]
    Exact,
    /// It is one of several that a device may give, as for `round(0.5)`.
    Chosen,
    /// The op is not defined for these operands. If its effects have `GUARDED`, the program's behaviour
    /// is undefined; otherwise only this value is.
    Undefined,
}

/// A scalar operand. The op decides how its bits are read, by the letter that SPIR-V gives such ops:
/// [`u`](Self::u) as in `UDiv`, [`s`](Self::s) as in `SDiv`, [`f`](Self::f) as in `FDiv`, or [`b`](Self::b).
#[derive(Clone, Copy, Debug)]
pub struct Scalar {
    pub(super) bits: u64,
    pub(super) width: u32,
}

impl Scalar {
    /// A scalar from its zero-extended bits. A boolean is 1 bit wide.
    pub fn new(bits: u64, width: u32) -> Self {
        Self { bits, width: width.clamp(1, 64) }
    }

    /// Its width in bits.
    #[inline(always)]
    pub fn width(self) -> u32 {
        self.width
    }

    /// As an unsigned integer.
    #[inline(always)]
    pub fn u(self) -> u64 {
        self.bits
    }

    /// As a signed integer.
    #[inline(always)]
    pub fn s(self) -> i64 {
        (self.bits << (64 - self.width)) as i64 >> (64 - self.width)
    }

    /// As a boolean.
    #[inline(always)]
    pub fn b(self) -> bool {
        self.bits != 0
    }

    /// As a float, which an `f64` holds exactly.
    #[inline(always)]
    pub fn f(self) -> f64 {
        match self.width {
            32 => f32::from_bits(self.bits as u32).into(),
            16 => from_half(self.bits as u16),
            _ => f64::from_bits(self.bits),
        }
    }

    /// Whether it is a float that is neither zero, denormal, infinite nor NaN.
    pub fn is_normal(self) -> bool {
        let least = match self.width {
            16 => from_half(0x0400),
            32 => f32::MIN_POSITIVE.into(),
            _ => f64::MIN_POSITIVE,
        };
        self.f().is_finite() && self.f().abs() >= least
    }

    pub(in crate::ops) fn is_denormal(self) -> bool {
        self.f().is_finite() && self.f() != 0.0 && !self.is_normal()
    }
}

/// What computing one scalar can give. Integers are cut, and floats rounded, to the result's width.
pub trait Answer {
    /// Its bits at this width, zero-extended, and its outcome.
    fn encode(self, width: u32) -> (u64, Outcome);
}

/// An answer with an outcome that may not be exact.
#[derive(Clone, Copy, Debug)]
pub struct Marked<T>(pub T, pub Outcome);

impl<T> Marked<T> {
    /// `value`, which is undefined unless `condition` holds.
    #[inline(always)]
    pub fn defined_if(condition: bool, value: T) -> Self {
        Self(value, if condition { Outcome::Exact } else { Outcome::Undefined })
    }

    /// `value`, which is one of several right answers if `condition` holds.
    #[inline(always)]
    pub fn chosen_if(condition: bool, value: T) -> Self {
        Self(value, if condition { Outcome::Chosen } else { Outcome::Exact })
    }
}

impl<T: Answer> Answer for Marked<T> {
    #[inline(always)]
    fn encode(self, width: u32) -> (u64, Outcome) {
        let (bits, outcome) = self.0.encode(width);
        (bits, outcome.max(self.1))
    }
}

impl Answer for u64 {
    #[inline(always)]
    fn encode(self, width: u32) -> (u64, Outcome) {
        (self & u64::MAX >> (64 - width), Outcome::Exact)
    }
}

impl Answer for i64 {
    #[inline(always)]
    fn encode(self, width: u32) -> (u64, Outcome) {
        (self as u64).encode(width)
    }
}

impl Answer for bool {
    #[inline(always)]
    fn encode(self, _: u32) -> (u64, Outcome) {
        (self.into(), Outcome::Exact)
    }
}

/// An `f64` has over twice the digits of the narrower floats, so rounding its sum, product, quotient or
/// root again gives the correctly rounded result.
impl Answer for f64 {
    #[inline(always)]
    fn encode(self, width: u32) -> (u64, Outcome) {
        let bits = match width {
            32 => (self as f32).to_bits().into(),
            16 => to_half(self).into(),
            _ => self.to_bits(),
        };
        (bits, Outcome::Exact)
    }
}
