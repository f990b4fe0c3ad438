//! Numbers of twice a float's precision, as the sum of two floats. The sum and the product are Knuth's and Dekker's.
//!
//! They need only that additions and multiplications are rounded to nearest and left alone, which Vulkan promises.

use super::Term;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A number to 150 bits, as a sum.
pub type Constant = [f64; 3];

#[derive(Clone, Copy)]
pub struct Pair<'a, 's> {
    pub high: Term<'a, 's>,
    pub low: Term<'a, 's>,
}

/// A constant as `N` numbers, of which all but the last have so few bits that small multiples of them are exact.
pub fn pieces<const N: usize>(mut constant: Constant, bits: u64) -> [f64; N] {
    std::array::from_fn(|index| {
        let [first, second, third] = constant;
        let piece = if index + 1 == N {
            first
        } else {
            f64::from_bits(first.to_bits() >> (53 - bits) << (53 - bits))
        };
        let rest = first - piece + second;
        constant = [rest, first - piece - rest + second + third, 0.0];
        piece
    })
}

impl<'a, 's> Term<'a, 's> {
    pub fn pair(self) -> Pair<'a, 's> {
        Pair { high: self, low: self.number(0.0) }
    }

    /// A constant, as a pair of its type.
    pub fn constant(self, constant: Constant) -> Pair<'a, 's> {
        let [high, low] = pieces(constant, self.precision()).map(|it| self.number(it));
        Pair { high, low }
    }

    pub fn exact_sum(self, other: Self) -> Pair<'a, 's> {
        let high = self + other;
        let added = high - self;
        Pair { high, low: (self - (high - added)) + (other - added) }
    }

    /// It is exact unless it comes near overflow or underflow.
    pub fn exact_product(self, other: Self) -> Pair<'a, 's> {
        let (high, [a, b], [c, d]) = (self * other, self.halves(), other.halves());
        Pair { high, low: a * c - high + a * d + b * c + b * d }
    }

    fn halves(self) -> [Self; 2] {
        let cut = self.precision().div_ceil(2);
        let high = ((self.bits() + (1 << (cut - 1))) >> cut << cut).cast(self.ty());
        [high, self - high]
    }

    /// A quotient that is better than the 2.5 ULP of Vulkan's.
    pub fn over(self, other: Self) -> Self {
        let better = (self.pair() / other.pair()).high;
        better.unless(self.abs().lt(2f64.powi(-60)) | !better.is_finite(), self / other)
    }
}

impl<'a, 's> Pair<'a, 's> {
    pub fn unless(self, condition: Term<'a, 's>, special: Self) -> Self {
        Self { high: self.high.unless(condition, special.high), low: self.low.unless(condition, special.low) }
    }

    pub fn rounded(self) -> Term<'a, 's> {
        self.high + self.low
    }
}

impl Add for Pair<'_, '_> {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        let sum = self.high.exact_sum(other.high);
        sum.high.exact_sum(sum.low + (self.low + other.low))
    }
}

impl Neg for Pair<'_, '_> {
    type Output = Self;
    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl Sub for Pair<'_, '_> {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Pair<'_, '_> {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        let product = self.high.exact_product(other.high);
        Self { low: product.low + (self.high * other.low + self.low * other.high), ..product }
    }
}

impl Div for Pair<'_, '_> {
    type Output = Self;
    fn div(self, other: Self) -> Self {
        let rough = self.high / other.high;
        let back = rough.exact_product(other.high);
        rough.exact_sum((self.high - back.high - back.low + self.low - rough * other.low) / other.high)
    }
}
