//! Sines, tangents and their inverses. Vulkan's own have only 11 or 12 bits, and its sine only within one turn.

use super::pair::{Constant, pieces};
use super::{INFINITY, NAN, Term, alternating, factorial};
use spirl_ir::{OpKind, Type};
use std::f64::consts::{FRAC_1_PI, FRAC_2_PI, FRAC_PI_2, PI, SQRT_2};

const QUARTER_TURN: Constant = [FRAC_PI_2, 6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];

/// The bits of 2 / π after the point.
#[rustfmt::skip]
const QUARTERS_IN_A_RADIAN: [u64; 19] = [
    0xa2f9_836e_4e44_1529, 0xfc27_57d1_f534_ddc0, 0xdb62_9599_3c43_9041, 0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0, 0x0649_2eea_09d1_921c, 0xfe1d_eb1c_b129_a73e, 0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41, 0x3991_d639_8353_39f4, 0x9c84_5f8b_bdf9_283b, 0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f, 0x6d36_7ecf_27cb_09b7, 0x4f46_3f66_9e5f_ea2d, 0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea, 0x6bfb_5fb1_1f8d_5d08, 0x5603_3046_fc7b_6bab
];

/// An angle as whole quarter turns, and at most an eighth of a turn more or less, in radians.
#[derive(Clone, Copy)]
pub struct Angle<'a, 's> {
    given: Term<'a, 's>,
    /// These two are of the size of what was given.
    quarters: Term<'a, 's>,
    rest: Term<'a, 's>,
}

impl<'a, 's> Angle<'a, 's> {
    pub fn of_radians(given: Term<'a, 's>) -> Self {
        let [quarters, rest] = Term::by_lanes([given.abs()], |[size]| {
            let found = size.zip(OpKind::NMin, 256.0).few_quarters().map(Term::variable);
            size.s.when((size.gt(256.0) & size.is_finite()).value, || {
                found.iter().zip(size.many_quarters()).for_each(|(variable, value)| variable.set(value));
            });
            found.map(|variable| variable.get())
        });
        Self { given, quarters, rest }
    }

    pub fn of_half_turns(given: Term<'a, 's>) -> Self {
        let size = given.abs().zip(OpKind::NMin, 2f64.powi(60));
        let within_turn = size - (size * 0.5).map(OpKind::Trunc) * 2.0;
        let whole = (within_turn * 2.0).map(OpKind::RoundEven);
        Self {
            given,
            quarters: whole.convert(OpKind::ConvertFToU, Type::U32),
            rest: (within_turn - whole * 0.5) * PI,
        }
    }

    /// The sine of its size plus some quarter turns. A zero is positive.
    fn sine_after(self, more: u64) -> Term<'a, 's> {
        let (rest, square, quarters) = (self.rest, self.rest * self.rest, self.quarters + more);
        let series =
            |first| square.series(1..=rest.by_width(5, 9), |n| alternating(n) / factorial(2 * n + first));
        let (sine, cosine) = (rest + rest * square * series(1), square * series(0) + 1.0);
        let signed = sine.unless((quarters & 1).eq(1), cosine).negated_if((quarters & 2).eq(2));
        signed.unless(signed.eq(0.0), 0.0).unless(!self.given.is_finite(), NAN)
    }

    pub fn sin(self) -> Term<'a, 's> {
        self.sine_after(0).negated_if(self.given.is_negative())
    }

    pub fn cos(self) -> Term<'a, 's> {
        self.sine_after(1)
    }

    pub fn tan(self) -> Term<'a, 's> {
        let (sine, cosine) = (self.sin(), self.cos());
        sine.over(cosine).unless(cosine.eq(0.0), sine.number(INFINITY).with_sign_of(sine))
    }
}

/// An angle as whole eighths of a turn, and some radians.
pub struct Direction<'a, 's> {
    eighths: Term<'a, 's>,
    rest: Term<'a, 's>,
    /// It has the sign, and is NaN where there is no angle.
    y: Term<'a, 's>,
}

impl<'a, 's> Direction<'a, 's> {
    pub fn to(y: Term<'a, 's>, x: Term<'a, 's>) -> Self {
        let (least, most) = (y.abs().zip(OpKind::NMin, x.abs()), y.abs().zip(OpKind::NMax, x.abs()));
        let (is_extreme, exponent) = (most.eq(0.0) | most.eq(INFINITY), -most.split().1);
        let least = least.scaled::<2>(exponent).unless(is_extreme, 0.0).unless(least.eq(INFINITY), 1.0);
        let most = most.scaled::<2>(exponent).unless(is_extreme, 1.0);
        let is_diagonal = least.gt(most * (SQRT_2 - 1.0));
        let slope = least.unless(is_diagonal, least - most).over(most.unless(is_diagonal, least + most));
        let square = slope * slope;
        let tail = square.series(1..=x.by_width(9, 20), |n| alternating(n) / f64::from(2 * n + 1));
        let (mut eighths, mut rest) = (x.number(0.0).unless(is_diagonal, 1.0), slope + slope * square * tail);
        for (is_mirrored, mirror) in [(y.abs().gt(x.abs()), 2.0), (x.is_negative(), 4.0)] {
            (eighths, rest) = (eighths.unless(is_mirrored, -eighths + mirror), rest.negated_if(is_mirrored));
        }
        Self { eighths, rest, y: y.unless(x.is_nan(), x) }
    }

    pub fn radians(self) -> Term<'a, 's> {
        let [first, second] = pieces(QUARTER_TURN, self.y.precision() - 3).map(|it| it / 2.0);
        self.signed(self.eighths * first + (self.rest + self.eighths * second))
    }

    pub fn half_turns(self) -> Term<'a, 's> {
        self.signed(self.eighths * 0.25 + self.rest * FRAC_1_PI)
    }

    fn signed(&self, size: Term<'a, 's>) -> Term<'a, 's> {
        size.with_sign_of(self.y).unless(self.y.is_nan(), NAN)
    }
}

impl Term<'_, '_> {
    /// The cosine of the angle that has this sine.
    pub fn other_leg(self) -> Self {
        ((-self + 1.0) * (self + 1.0)).map(OpKind::Sqrt).unless(self.abs().gt(1.0), NAN)
    }

    /// Cody and Waite's reduction, for fewer than 256 quarter turns.
    fn few_quarters(self) -> [Self; 2] {
        let whole = (self * FRAC_2_PI).map(OpKind::RoundEven);
        let [a, b, c, d] = pieces(QUARTER_TURN, self.precision() - 8).map(|piece| whole * -piece);
        let first = (self + a).exact_sum(b);
        let second = first.high.exact_sum(c);
        [whole.convert(OpKind::ConvertFToU, Type::U32), second.high + (first.low + second.low + d)]
    }

    /// Payne and Hanek's reduction: the significand times those three words of 2 / π that matter at its exponent.
    fn many_quarters(self) -> [Self; 2] {
        let (s, bits, width, place) = (self.s, self.bits(), self.width(), self.precision() - 1);
        // The table starts with a word from before the point.
        let words = QUARTERS_IN_A_RADIAN
            .iter()
            .flat_map(|&long| (1..=64 / width).map(move |n| long >> (64 - n * width)));
        let words: Vec<_> =
            [0].into_iter().chain(words).take(self.by_width(8, 20)).map(|it| bits.number(it).value).collect();
        let unit = bits.ty();
        let ty = s.cx(|cx| cx.array_type(unit, words.len() as u32));
        let table = s.local(ty, Some(s.cx(|cx| cx.composite(ty, &words))));
        let start = (bits >> place) - (self.bias() + place + 2 - width);
        let (index, shift) = ((start / width).convert(OpKind::UConvert, Type::U32), start & (width - 1));
        let word = |n: u64| self.with(s.load(s.chain(table, &[(index + n).value])));
        let [top, middle, bottom] =
            [0, 1, 2].map(|n| (word(n) << shift) | (word(n + 1) >> 1 >> (shift ^ (width - 1))));

        let significand = (bits & ((1 << place) - 1)) | 1 << place;
        let carried = significand.high_half(OpKind::UMulExtended, bottom);
        let low = significand * middle + carried;
        let high = significand * top + significand.high_half(OpKind::UMulExtended, middle);
        let high = high.unless(low.lt(carried), high + 1);
        // The top two bits count quarter turns. The rest becomes a float by half words, each of which is exact.
        let (quarters, half) = ((high + (1 << (width - 3))) >> (width - 2), width / 2);
        let high = high - (quarters << (width - 2));
        let halves = [
            high.zip(OpKind::ShiftRightArithmetic, half),
            high << half >> half,
            low >> half,
            low << half >> half,
        ];
        let parts = halves
            .into_iter()
            .zip(1..)
            .map(|(it, n)| (self.float_of(it) * 2f64.powi(2 - n * half as i32)).pair());
        let fraction = parts.reduce(|sum, part| sum + part).expect("there are four");
        [quarters.convert(OpKind::UConvert, Type::U32), (fraction * self.constant(QUARTER_TURN)).rounded()]
    }
}
