//! The error function and the gamma function.

use super::pair::{Constant, Pair};
use super::trigonometry::Angle;
use super::{INFINITY, NAN, Term, alternating, factorial};
use spirl_ir::{OpKind, Type};
use std::f64::consts::{FRAC_2_SQRT_PI, PI};

const LN_PI: Constant = [1.144_729_885_849_400_2, 1.026_595_116_270_782_6e-17, 0.0];
const LN_ROOT_OF_TURN: Constant = [0.918_938_533_204_672_8, -3.878_294_158_067_241_4e-17, 0.0];
/// The coefficients of Stirling's series, as fractions.
const STIRLING: [[f64; 2]; 8] = [
    [1., 12.],
    [-1., 360.],
    [1., 1260.],
    [-1., 1680.],
    [1., 1188.],
    [-691., 360_360.],
    [1., 156.],
    [-3617., 122_400.],
];
/// Below this, `erf` is found by its Taylor series.
const NEAR: f64 = 0.75;

impl<'a, 's> Term<'a, 's> {
    pub fn erf(self) -> Self {
        (-self.erfc_of_size() + 1.0).with_sign_of(self).unless(self.abs().lt(NEAR), self.erf_near_zero())
    }

    pub fn erfc(self) -> Self {
        let far = self.erfc_of_size();
        far.unless(self.lt(0.0), -far + 2.0).unless(self.abs().lt(NEAR), -self.erf_near_zero() + 1.0)
    }

    fn erf_near_zero(self) -> Self {
        let term = |n| FRAC_2_SQRT_PI * alternating(n) / (factorial(n) * f64::from(2 * n + 1));
        self * (self * self).series(0..=self.by_width(8, 15), term)
    }

    /// By the trapezoid rule with a term for the pole, after Chiarella and Reichel. Its error is `exp(-π² / step²)`.
    fn erfc_of_size(self) -> Self {
        let (step, count) = self.by_width((0.6875, 6), (0.5, 12));
        let x = self.abs().zip(OpKind::NMax, NEAR).zip(OpKind::NMin, 30.0);
        let square = x.exact_product(x);
        let term = |n: u32| {
            let node = (f64::from(n) * step).powi(2);
            x.number((-node).exp() * step / PI * if n == 0 { 1.0 } else { 2.0 }) / (square.high + node)
        };
        let sum = (0..count).rev().fold(term(count), |sum, n| sum + term(n));
        let pole = x.number(2.0) / ((x.zip(OpKind::NMin, PI / step) * (2.0 * PI / step)).exp() - 1.0);
        (-square).exp() * (x * sum) - pole.unless(x.gt(PI / step), 0.0)
    }

    /// The logarithm of the size of Γ, and whether Γ is negative. A small argument is raised first.
    fn ln_gamma(self) -> (Pair<'a, 's>, Self) {
        let (size, steps) = (self.abs(), self.by_width(6, 10));
        let (is_large, near) = (size.gt(30.0), size.zip(OpKind::NMin, 30.0));
        let factor = |step: u32| near.exact_sum(self.number(f64::from(step)));
        let raised = (2..=steps)
            .fold(factor(1), |all, step| all * factor(step))
            .unless(is_large, self.number(1.0).pair());
        let z = size.exact_sum(self.number(f64::from(steps + 1)).unless(is_large, 1.0));
        let inverse = self.number(1.0) / z.high;
        let term = |n: u32| STIRLING[n as usize][0] / STIRLING[n as usize][1];
        let tail = inverse * (inverse * inverse).series(0..=self.by_width(3, 7), term);
        let stirling =
            (z - self.number(0.5).pair()) * z.ln() - z + self.constant(LN_ROOT_OF_TURN) + tail.pair();
        // That of Γ(size + 1). For a negative argument, Γ is π over that and over the sine.
        let (factorial, sine, is_reflected) =
            (stirling - raised.ln(), Angle::of_half_turns(self).sin(), self.lt(0.0));
        let divisor = size.unless(is_reflected, sine.abs()).fine_ln();
        (
            factorial.unless(is_reflected, self.constant(LN_PI) - factorial) - divisor,
            is_reflected & sine.lt(0.0),
        )
    }

    fn is_pole_of_gamma(self) -> Self {
        !self.gt(0.0) & self.is_whole()
    }

    pub fn tgamma(self) -> Self {
        let (ln, is_negative) = self.zip(OpKind::NMin, 200.0).ln_gamma();
        let at_zero = self.number(INFINITY).with_sign_of(self);
        ln.exp().negated_if(is_negative).unless(self.is_pole_of_gamma(), NAN).unless(self.eq(0.0), at_zero)
    }

    /// It gives the sign of Γ too, which is 0 at a pole.
    pub fn lgamma(self) -> (Self, Self) {
        let ((ln, is_negative), is_pole) = (self.ln_gamma(), self.is_pole_of_gamma());
        let finite = ln.high.unless(self.eq(1.0) | self.eq(2.0), 0.0);
        let one = self.with(self.s.int(self.s.like(self.ty(), Type::U32), 1));
        let size = finite.unless(is_pole | !finite.is_finite(), INFINITY).unless(self.is_nan(), NAN);
        (size, one.negated_if(is_negative).unless(is_pole, 0))
    }
}
