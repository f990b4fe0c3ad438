//! Converts between `f32` and the bits of a smaller float, rounding to nearest even.

use crate::support::Synth;
use spirl_ir::spv::FPEncoding;
use spirl_ir::{OpKind, Type, Value};

const MANTISSA: u64 = 23;
const BIAS: u64 = 127;
const INFINITY: u64 = 0x7F80_0000;

/// How many bits a float has after its sign.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Format {
    exponent: u64,
    mantissa: u64,
    /// Without one, the highest exponent has numbers too, and only all ones are NaN.
    has_infinity: bool,
}

impl Format {
    const HALF: Self = Self { exponent: 5, mantissa: 10, has_infinity: true };

    pub fn of(s: &Synth, ty: Type) -> Option<Self> {
        Some(match s.cx(|cx| cx.float_encoding(ty)) {
            None if ty == Type::F16 => Self::HALF,
            Some(FPEncoding::BFloat16KHR) => Self { exponent: 8, mantissa: 7, has_infinity: true },
            Some(FPEncoding::Float8E5M2EXT) => Self { exponent: 5, mantissa: 2, has_infinity: true },
            Some(FPEncoding::Float8E4M3EXT) => Self { exponent: 4, mantissa: 3, has_infinity: false },
            _ => return None,
        })
    }

    fn bias(self) -> u64 {
        (1 << (self.exponent - 1)) - 1
    }

    fn nan(self) -> u64 {
        (1 << (self.exponent + self.mantissa)) - 1
    }

    /// The least magnitude that is not finite.
    fn overflow(self) -> u64 {
        if self.has_infinity { self.nan() >> self.mantissa << self.mantissa } else { self.nan() }
    }

    /// The value of the least denormal.
    fn quantum(self) -> f64 {
        2f64.powi(1 - (self.bias() + self.mantissa) as i32)
    }

    /// Unless it must be `exact`, a half is left to the device's own op.
    pub fn decode(self, s: &Synth, bits: Value, exact: bool) -> Value {
        if self == Self::HALF && !exact {
            return s.part(s.op(OpKind::UnpackHalf2x16, s.vector(Type::F32, 2), &[bits]), 0);
        }
        let (size, spare) = (self.exponent + self.mantissa, MANTISSA - self.mantissa);
        if self.bias() == BIAS {
            return s.cast(s.with_int(OpKind::ShiftLeftLogical, bits, spare), Type::F32);
        }
        let magnitude = s.with_int(OpKind::BitwiseAnd, bits, self.nan());
        let moved = s.with_int(OpKind::ShiftLeftLogical, magnitude, spare);
        let normal = s.with_int(OpKind::IAdd, moved, (BIAS - self.bias()) << MANTISSA);
        let count = s.op(OpKind::ConvertUToF, Type::F32, &[magnitude]);
        let denormal = s.cast(s.same(OpKind::FMul, &[count, s.float(Type::F32, self.quantum())]), Type::U32);
        let finite =
            s.select(s.compare_to(OpKind::ULessThan, magnitude, 1 << self.mantissa), denormal, normal);
        let is_finite = s.compare_to(OpKind::ULessThan, magnitude, self.overflow());
        let unsigned = s.select(is_finite, finite, s.with_int(OpKind::BitwiseOr, moved, INFINITY));
        let sign =
            s.with_int(OpKind::ShiftLeftLogical, s.with_int(OpKind::ShiftRightLogical, bits, size), 31);
        s.cast(s.same(OpKind::BitwiseOr, &[unsigned, sign]), Type::F32)
    }

    /// Where it `saturates`, what is too large becomes the largest finite number.
    pub fn encode(self, s: &Synth, number: Value, exact: bool, saturates: bool) -> Value {
        if self == Self::HALF && !exact {
            let pair = s.construct(s.vector(Type::F32, 2), &[number, s.int(Type::F32, 0)]);
            return s.op(OpKind::PackHalf2x16, Type::U32, &[pair]);
        }
        let (bits, spare) = (s.cast(number, Type::U32), MANTISSA - self.mantissa);
        let magnitude = s.with_int(OpKind::BitwiseAnd, bits, u64::from(u32::MAX >> 1));
        let rebased = s.with_int(OpKind::ISub, magnitude, (BIAS - self.bias()) << MANTISSA);
        let is_odd = s.with_int(OpKind::BitwiseAnd, s.with_int(OpKind::ShiftRightLogical, rebased, spare), 1);
        let rounded =
            s.same(OpKind::IAdd, &[s.with_int(OpKind::IAdd, rebased, (1 << (spare - 1)) - 1), is_odd]);
        let most = self.overflow() - u64::from(saturates);
        let mut unsigned =
            s.with_int(OpKind::UMin, s.with_int(OpKind::ShiftRightLogical, rounded, spare), most);
        if self.bias() != BIAS {
            let least_normal = (BIAS + 1 - self.bias()) << MANTISSA;
            let small = s.cast(s.with_int(OpKind::UMin, magnitude, least_normal), Type::F32);
            let count = s.same(OpKind::FMul, &[small, s.float(Type::F32, self.quantum().recip())]);
            let denormal = s.op(OpKind::ConvertFToU, Type::U32, &[s.same(OpKind::RoundEven, &[count])]);
            unsigned = s.select(s.compare_to(OpKind::ULessThan, magnitude, least_normal), denormal, unsigned);
        }
        let unsigned =
            s.replace_where(s.compare_to(OpKind::UGreaterThan, magnitude, INFINITY), self.nan(), unsigned);
        let sign = s.with_int(OpKind::ShiftRightLogical, bits, 31);
        s.same(
            OpKind::BitwiseOr,
            &[unsigned, s.with_int(OpKind::ShiftLeftLogical, sign, self.exponent + self.mantissa)],
        )
    }
}
