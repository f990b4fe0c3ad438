//! Exponentials, logarithms, powers and the hyperbolic functions, by range reduction and Taylor series.

use super::pair::{Constant, Pair, pieces};
use super::{INFINITY, NAN, Term, factorial};
use spirl_ir::{OpKind, Type};
use std::f64::consts::{self, FRAC_1_SQRT_2, LOG2_E};

const LN_2: Constant = [consts::LN_2, 2.319_046_813_846_299_6e-17, 0.0];
const LN_10: Constant = [consts::LN_10, -2.170_756_223_382_249_4e-16, 0.0];
const LOG10_E: Constant = [consts::LOG10_E, 1.098_319_650_216_765e-17, 0.0];
const TWO_THIRDS: Constant = [2.0 / 3.0, 3.700_743_415_417_188e-17, 0.0];
/// Beyond this, every exponential overflows or vanishes.
const FAR: f64 = 2000.0;

/// The number `(1 + excess) * 2^exponent`.
struct Exponential<'a, 's> {
    excess: Term<'a, 's>,
    exponent: Term<'a, 's>,
}

impl<'a, 's> Exponential<'a, 's> {
    /// `e^rest * 2^whole`, for a rest of at most `ln 2 / 2`.
    fn new(Pair { high, low }: Pair<'a, 's>, whole: Term<'a, 's>) -> Self {
        let tail = high.series(2..=high.by_width(8, 14), |n| factorial(n).recip());
        Self {
            excess: high + (low + high * high * tail),
            exponent: whole.convert(OpKind::ConvertFToS, Type::U32),
        }
    }

    fn of(x: Pair<'a, 's>) -> Self {
        let high = x.high.within(x.high.by_width(110.0, 760.0));
        let (low, whole) = (x.low.unless(!high.eq(x.high), 0.0), (high * LOG2_E).map(OpKind::RoundEven));
        let [first, second] = pieces(LN_2, high.precision() - 11);
        Self::new((high - whole * first).exact_sum(low - whole * second), whole)
    }

    fn value(self) -> Term<'a, 's> {
        (self.excess + 1.0).scaled::<2>(self.exponent)
    }
}

impl<'a, 's> Pair<'a, 's> {
    pub fn exp(self) -> Term<'a, 's> {
        Exponential::of(self).value()
    }

    pub fn ln(self) -> Self {
        self.high.fine_ln() + (self.low / self.high).pair()
    }
}

impl<'a, 's> Term<'a, 's> {
    pub fn exp(self) -> Self {
        self.pair().exp()
    }

    pub fn exp2(self) -> Self {
        let x = self.within(FAR);
        let whole = x.map(OpKind::RoundEven);
        Exponential::new(((x - whole) * consts::LN_2).pair(), whole).value()
    }

    pub fn exp10(self) -> Self {
        (self.within(FAR).pair() * self.constant(LN_10)).exp()
    }

    pub fn expm1(self) -> Self {
        let Exponential { excess, exponent } = Exponential::of(self.zip(OpKind::NMax, -50.0).pair());
        let power = self.number(1.0).scaled::<1>(exponent);
        let near = (power * excess + (power - 1.0)).unless(exponent.eq(0), excess.with_sign_of(self));
        near.unless(self.gt(50.0), Exponential { excess, exponent }.value())
    }

    /// It does not overflow before its result does.
    fn half_exp(self) -> Self {
        let whole = Exponential::of(self.pair());
        Exponential { exponent: whole.exponent - 1, ..whole }.value()
    }

    /// The `f` near zero and the `e` for which it is `(1 + f) * 2^e`.
    fn near_one(self) -> (Self, Self) {
        let (fraction, exponent) = self.split();
        let is_low = fraction.lt(FRAC_1_SQRT_2);
        (
            fraction.unless(is_low, fraction + fraction) - 1.0,
            self.float_of(exponent.unless(is_low, exponent - 1)),
        )
    }

    /// `f - ln(1 + f)`, by the series of `atanh`.
    fn ln_shortfall(self) -> Self {
        let (ratio, half_square) = (self / (self + 2.0), self * self * 0.5);
        let square = ratio * ratio;
        half_square - ratio * (half_square + square * square.series(1..=self.by_width(4, 10), atanh_term))
    }

    /// Its logarithm plus something small.
    fn ln_plus(self, small: Self) -> Self {
        let ((f, e), [first, second]) = (self.near_one(), pieces(LN_2, self.precision() - 11));
        e * first + (f - (f.ln_shortfall() - (e * second + small)))
    }

    /// The logarithm of a positive finite number, with a dozen more bits.
    pub fn fine_ln(self) -> Pair<'a, 's> {
        let (f, e) = self.near_one();
        let ratio = f.pair() / f.exact_sum(f.number(2.0));
        let square = ratio * ratio;
        let rest = square.high * square.high.series(2..=self.by_width(6, 12), atanh_term);
        let twice = Pair { high: ratio.high * 2.0, low: ratio.low * 2.0 };
        e.pair() * self.constant(LN_2) + (twice + ratio * square * (self.constant(TWO_THIRDS) + rest.pair()))
    }

    /// Itself where `x` is positive and finite, and elsewhere what any logarithm of `x` is.
    fn as_logarithm_of(self, x: Self) -> Self {
        self.unless(!x.is_finite(), x).unless(x.eq(0.0), -INFINITY).unless(x.lt(0.0), NAN)
    }

    pub fn ln(self) -> Self {
        self.ln_plus(self.number(0.0)).as_logarithm_of(self)
    }

    pub fn log2(self) -> Self {
        let (f, e) = self.near_one();
        (e + (f + (f * (LOG2_E - 1.0) - f.ln_shortfall() * LOG2_E))).as_logarithm_of(self)
    }

    pub fn log10(self) -> Self {
        (self.fine_ln() * self.constant(LOG10_E)).rounded().as_logarithm_of(self)
    }

    pub fn ln_1p(self) -> Self {
        let sum = self.exact_sum(self.number(1.0));
        let is_tiny = self.abs().lt(0.5f64.powi(self.precision() as i32));
        sum.high.ln_plus(sum.low / sum.high).as_logarithm_of(sum.high).unless(is_tiny, self)
    }

    /// Its size to a power, which `raise` applies to the logarithm. `sign` has that of the power.
    fn size_to(self, sign: Self, raise: impl FnOnce(Pair<'a, 's>) -> Pair<'a, 's>) -> Self {
        let size = self.abs();
        let limit = self.number(INFINITY).unless(size.gt(1.0) ^ !sign.is_negative(), 0.0);
        raise(size.fine_ln()).exp().unless(size.eq(0.0) | size.eq(INFINITY), limit)
    }

    fn size_to_float(self, y: Self) -> Self {
        let y = y.within(2f64.powi(self.precision() as i32 + 12));
        self.size_to(y, |ln| ln * y.pair())
    }

    /// A signed integer, exactly.
    fn pair_of(self, n: Self) -> Pair<'a, 's> {
        self.float_of(n & !0xfff).exact_sum(self.float_of(n & 0xfff))
    }

    pub fn pow(self, y: Self) -> Self {
        let is_odd = y.is_whole() & !(y * 0.5).is_whole();
        let is_complex = self.lt(0.0) & self.is_finite() & !y.is_whole();
        let signed = self.size_to_float(y).negated_if(is_odd & self.is_negative());
        signed.unless(is_complex | self.is_nan() | y.is_nan(), NAN).unless(y.eq(0.0) | self.eq(1.0), 1.0)
    }

    pub fn powr(self, y: Self) -> Self {
        let is_open = ((self.eq(0.0) | !self.is_finite()) & y.eq(0.0)) | (self.eq(1.0) & !y.is_finite());
        self.size_to_float(y).unless(is_open | self.lt(0.0) | self.is_nan() | y.is_nan(), NAN)
    }

    pub fn pown(self, n: Self) -> Self {
        let size = self.size_to(n, |ln| ln * self.pair_of(n));
        size.negated_if((n & 1).eq(1) & self.is_negative()).unless(self.is_nan(), NAN).unless(n.eq(0), 1.0)
    }

    pub fn rootn(self, n: Self) -> Self {
        let (size, is_odd) = (self.size_to(n, |ln| ln / self.pair_of(n)), (n & 1).eq(1));
        size.negated_if(is_odd & self.is_negative())
            .unless(self.is_nan() | n.eq(0) | (self.lt(0.0) & !is_odd), NAN)
    }

    /// By Newton's method, from what Vulkan's functions of `f32` give.
    pub fn cbrt(self) -> Self {
        let (fraction, exponent) = self.abs().split();
        let third = (exponent + 1200) / 3 - 400;
        let cube = fraction.zip(OpKind::NMax, 0.5).scaled::<1>(exponent - third * 3);
        let rough =
            (cube.convert(OpKind::FConvert, Type::F32).map(OpKind::Log2) * (1.0 / 3.0)).map(OpKind::Exp2);
        let better = |root: Self, _| root - (root - cube.over(root * root)) * (1.0 / 3.0);
        let root = (0..self.by_width(1, 2)).fold(rough.convert(OpKind::FConvert, self.lane()), better);
        root.scaled::<1>(third).with_sign_of(self).unless(self.eq(0.0) | !self.is_finite(), self)
    }

    pub fn sinh(self) -> Self {
        let (size, less) = (self.abs(), self.abs().expm1());
        ((less + less.over(less + 1.0)) * 0.5).unless(size.gt(20.0), size.half_exp()).with_sign_of(self)
    }

    pub fn cosh(self) -> Self {
        let half = self.abs().half_exp();
        half + self.number(0.25) / half.zip(OpKind::NMin, 1e30)
    }

    pub fn tanh(self) -> Self {
        let less = (self.abs() * -2.0).expm1();
        less.over(less + 2.0).with_sign_of(self)
    }

    /// `ln(2 * self)`, which is what `asinh` and `acosh` come to far from zero.
    fn ln_of_twice(self) -> Self {
        self.ln_plus(self.number(consts::LN_2)).as_logarithm_of(self)
    }

    pub fn asinh(self) -> Self {
        let (size, square) = (self.abs(), self * self);
        let near = (size + square.over((square + 1.0).map(OpKind::Sqrt) + 1.0)).ln_1p();
        near.unless(size.gt(1e9), size.ln_of_twice()).with_sign_of(self)
    }

    pub fn acosh(self) -> Self {
        let less = self - 1.0;
        let near = (less + (less * less + less * 2.0).map(OpKind::Sqrt)).ln_1p();
        near.unless(self.gt(1e9), self.ln_of_twice()).unless(self.lt(1.0), NAN)
    }

    pub fn atanh(self) -> Self {
        let size = self.abs();
        let finite = (size * 2.0).over(-size + 1.0).ln_1p() * 0.5;
        finite.unless(size.eq(1.0), INFINITY).with_sign_of(self).unless(size.gt(1.0), NAN)
    }
}

/// The coefficient of `x^(2n + 1)` in `2 atanh x`.
fn atanh_term(n: u32) -> f64 {
    2.0 / f64::from(2 * n + 1)
}
