//! The functions whose results are exact, or rounded once: scaling, remainders and `fma`.

use super::{NAN, Term};
use spirl_ir::{OpKind, Type};

impl Term<'_, '_> {
    /// The bits of a float's significand, the hidden one too.
    pub fn precision(self) -> u64 {
        self.by_width(24, 53)
    }

    pub fn bias(self) -> u64 {
        self.by_width(127, 1023)
    }

    pub fn by_width<T>(self, single: T, double: T) -> T {
        if self.width() == 64 { double } else { single }
    }

    /// Itself, but no further from zero than `limit`. NaN becomes a number.
    pub fn within(self, limit: f64) -> Self {
        self.zip(OpKind::NMax, -limit).zip(OpKind::NMin, limit)
    }

    pub fn is_whole(self) -> Self {
        self.map(OpKind::Trunc).eq(self)
    }

    /// The fraction, from a half to one, and the exponent of a finite number.
    pub fn split(self) -> (Self, Self) {
        let (place, half, (size, infinity)) = (self.precision() - 1, self.bias() - 1, self.magnitude());
        let is_tiny = size.lt(1 << place);
        let normal = self.unless(is_tiny, self * 2f64.powi(64));
        let field = (normal.magnitude().0 >> place).convert(OpKind::UConvert, Type::U32);
        let fraction = ((normal.bits() & !infinity) | half << place).cast(self.ty());
        let exponent = (field - half).unless(is_tiny, field - (half + 64));
        (fraction.unless(field.eq(0), normal), exponent.unless(field.eq(0), 0))
    }

    /// Itself times 2 to the `n`, by `STEPS` factors that are each a normal number. Only the last can round.
    pub fn scaled<const STEPS: usize>(self, mut n: Self) -> Self {
        let most = self.bias() - 1;
        let factors = [(); STEPS].map(|()| {
            let now = n.zip(OpKind::SMax, most.wrapping_neg()).zip(OpKind::SMin, most);
            n = n - now;
            let field = self.with(self.s.zero_extend((now + self.bias()).value, self.bits().ty()));
            (field << (self.precision() - 1)).cast(self.ty())
        });
        factors.into_iter().rev().fold(self, |product, factor| product * factor)
    }

    /// What is left of its size by that of `y`, and the low bits of the quotient. It is a long division.
    fn divided(self, y: Self) -> [Self; 2] {
        Self::by_lanes([self.abs(), y.abs()], |[x, y]| {
            let (s, gap) = (x.s, x.split().1 - y.split().1);
            let rounds = (gap + 1).unless(x.has_no_remainder(y) | x.lt(y), 0);
            let (left, quotient) = (x.variable(), gap.number(0).variable());
            s.each_index(rounds.value, |round| {
                let (now, twice, multiple) =
                    (left.get(), quotient.get() << 1, y.scaled::<3>(gap - x.with(round)));
                left.set((now - multiple).unless(now.lt(multiple), now));
                quotient.set((twice | 1).unless(now.lt(multiple), twice));
            });
            [left.get(), quotient.get()]
        })
    }

    fn has_no_remainder(self, y: Self) -> Self {
        !self.is_finite() | y.is_nan() | y.eq(0.0)
    }

    pub fn fmod(self, y: Self) -> Self {
        self.divided(y)[0].with_sign_of(self).unless(self.has_no_remainder(y), NAN)
    }

    /// The remainder of the nearest quotient, and seven bits of that with its sign.
    pub fn remquo(self, y: Self) -> (Self, Self) {
        let [left, quotient] = self.divided(y);
        let lacking = y.abs() - left;
        let goes_up = lacking.lt(left) | (lacking.eq(left) & (quotient & 1).eq(1));
        let (left, quotient) = (left.unless(goes_up, -lacking), quotient.unless(goes_up, quotient + 1) & 127);
        let has_none = self.has_no_remainder(y);
        (
            left.negated_if(self.is_negative()).unless(has_none, NAN),
            quotient.negated_if(self.is_negative() ^ y.is_negative()).unless(has_none, 0),
        )
    }

    /// Vulkan's own may round twice. This one rounds the low parts to odd, as Boldo and Melquiond do.
    pub fn fma(self, b: Self, c: Self) -> Self {
        let [(left, first), (right, second), (addend, own)] = [self, b, c].map(Self::split);
        // The product is taken near 1. An addend far below it only breaks ties, and one far above is the result.
        let (exponent, far) = (first + second, 2 * self.precision() + 4);
        let gap = own - exponent;
        let addend = addend.scaled::<1>(gap.zip(OpKind::SMax, far.wrapping_neg()).zip(OpKind::SMin, far));
        let product = left.exact_product(right);
        let sum = addend.exact_sum(product.high);
        let rest = sum.low.exact_sum(product.low);
        let bits = rest.high.bits();
        let is_above = rest.low.is_negative() ^ rest.high.is_negative();
        let odd = (bits.unless(is_above, bits - 1) | 1).unless(rest.low.eq(0.0), bits).cast(self.ty());
        let is_lost = (gap.is(OpKind::SGreaterThan, far) & !c.eq(0.0)) | !c.is_finite();
        let is_plain = self.eq(0.0) | b.eq(0.0) | !self.is_finite() | !b.is_finite();
        (sum.high + odd).scaled::<3>(exponent).unless(is_lost, c).unless(is_plain, self * b + c)
    }

    pub fn hypot(self, y: Self) -> Self {
        let exponent = self.abs().zip(OpKind::NMax, y.abs()).split().1;
        let [a, b] = [self, y].map(|it| it.scaled::<2>(-exponent));
        let is_infinite = self.abs().eq(f64::INFINITY) | y.abs().eq(f64::INFINITY);
        let finite = (a * a + b * b).map(OpKind::Sqrt).scaled::<2>(exponent);
        finite.unless(self.is_nan() | y.is_nan(), NAN).unless(is_infinite, f64::INFINITY)
    }

    /// A power of two, and the vector times it, whose squares neither overflow nor vanish.
    fn moderated(self) -> (Self, Self) {
        let (s, count, far) = (self.s, self.s.lanes(self.ty()).1, 2f64.powi(self.by_width(80, 600)));
        let most = self.with(s.reduce(OpKind::NMax, self.abs().lanes().into_iter().map(|it| it.value)));
        let scale = most
            .number(1.0)
            .unless(most.gt(far.sqrt()), far.recip())
            .unless(most.lt(far.sqrt().recip()), far);
        (scale, self * self.with(s.splat(scale.value, count)))
    }

    fn plain_length(self) -> Self {
        let squares = (self * self).lanes().into_iter().map(|it| it.value);
        self.with(self.s.reduce(OpKind::FAdd, squares)).map(OpKind::Sqrt)
    }

    pub fn length(self) -> Self {
        let (scale, moderate) = self.moderated();
        moderate.plain_length() / scale
    }

    pub fn normalize(self) -> Self {
        let (s, is_infinite) = (self.s, self.abs().eq(f64::INFINITY));
        let all = |one: Self| one.with(s.splat(one.value, s.lanes(self.ty()).1));
        let any = self.with(s.reduce(OpKind::LogicalOr, is_infinite.lanes().into_iter().map(|it| it.value)));
        let direction = (self * 0.0).unless(is_infinite, self.number(1.0).with_sign_of(self));
        let moderate = self.unless(any, direction).moderated().1;
        let length = all(moderate.plain_length());
        (moderate / length).unless(length.eq(0.0), self)
    }
}
