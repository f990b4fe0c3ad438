//! The encodings of `OpTypeFloat`, to and from numbers and assembly text.
//!
//! Text follows SPIRV-Tools, so that both give the same words: digits that don't fit are cut off,
//! except that a decimal first rounds to the nearest 32 or 64-bit float. Infinities and NaNs are hex
//! floats with the exponent that their bits hold: `0x1p+128` and `0x1.8p+128` in 32 bits.

use crate::spv::FPEncoding;

/// `mantissa * 2^exponent`, with a sign.
#[derive(Clone, Copy)]
pub(super) struct Real {
    negative: bool,
    mantissa: u64,
    exponent: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rounding {
    Nearest,
    TowardZero,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    /// A sign, an exponent and a fraction, with subnormals.
    Binary { exponent: u32, fraction: u32, top: Top },
    /// Eight bits of exponent and nothing else; 255 is NaN.
    PowerOfTwo,
    /// A signed byte that counts sixty-fourths.
    Fixed,
}

/// What the largest magnitudes of a format stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Top {
    InfinityAndNans,
    OneNan,
    Numbers,
}

const SINGLE: Format = Format::Binary { exponent: 8, fraction: 23, top: Top::InfinityAndNans };
const DOUBLE: Format = Format::Binary { exponent: 11, fraction: 52, top: Top::InfinityAndNans };

const HALF: Format = Format::Binary { exponent: 5, fraction: 10, top: Top::InfinityAndNans };

/// The number that the bits of a 16-bit float stand for.
#[inline]
pub fn from_half(bits: u16) -> f64 {
    let magnitude = f32::from_bits(u32::from(bits & 0x7fff) << 13);
    let magnitude = match bits & 0x7c00 {
        0x7c00 => f32::from_bits(magnitude.to_bits() | f32::INFINITY.to_bits()),
        // The two formats' exponents are biased by 15 and 127.
        _ => magnitude * f32::from_bits((127 + 127 - 15) << 23),
    };
    f64::from(if bits >> 15 == 0 { magnitude } else { -magnitude })
}

/// The bits of the 16-bit float that is nearest to a number.
pub fn to_half(value: f64) -> u16 {
    let finite = value.is_finite().then(|| HALF.finite(value.into(), Rounding::Nearest)).flatten();
    finite.or_else(|| HALF.not_finite(value)).unwrap_or(0) as u16
}

impl Format {
    pub fn of(width: u32, encoding: Option<FPEncoding>) -> Option<Self> {
        let binary = |exponent, top| Self::Binary { exponent, fraction: width - exponent - 1, top };
        Some(match (width, encoding) {
            (64, None) => DOUBLE,
            (32, None) => SINGLE,
            (16, None) | (8, Some(FPEncoding::Float8E5M2EXT)) => binary(5, Top::InfinityAndNans),
            (16, Some(FPEncoding::BFloat16KHR)) => binary(8, Top::InfinityAndNans),
            (8, Some(FPEncoding::Float8E4M3EXT)) => binary(4, Top::OneNan),
            (6, Some(FPEncoding::Float6E3M2EXT)) => binary(3, Top::Numbers),
            (6, Some(FPEncoding::Float6E2M3EXT)) | (4, Some(FPEncoding::Float4E2M1EXT)) => {
                binary(2, Top::Numbers)
            }
            (8, Some(FPEncoding::Float8UnsignedE8M0EXT)) => Self::PowerOfTwo,
            (8, Some(FPEncoding::MXInt8EXT)) => Self::Fixed,
            _ => return None,
        })
    }

    /// The bits of a finite value, unless it is out of range.
    pub fn finite(self, value: Real, rounding: Rounding) -> Option<u64> {
        match self {
            Self::Binary { exponent, fraction, top } => {
                let reserved = match top {
                    Top::InfinityAndNans => 1 << fraction,
                    Top::OneNan => 1,
                    Top::Numbers => 0,
                };
                let sign = 1 << (exponent + fraction);
                let magnitude =
                    value.magnitude(exponent, fraction, rounding).filter(|&bits| bits < sign - reserved)?;
                Some(if value.negative { sign | magnitude } else { magnitude })
            }
            Self::PowerOfTwo => {
                let power = value.leading_power().filter(|_| !value.negative)?;
                let bits = power + 126 + value.in_units(power, rounding)? as i64;
                (0..255).contains(&bits).then_some(bits as u64)
            }
            Self::Fixed => {
                let count = i128::from(value.in_units(-6, rounding)?);
                Some((i8::try_from(if value.negative { -count } else { count }).ok()? as u8).into())
            }
        }
    }

    /// The bits of an infinity or a quiet NaN, if the format has one.
    pub fn not_finite(self, value: f64) -> Option<u64> {
        let Self::Binary { exponent, fraction, top } = self else {
            return (self == Self::PowerOfTwo && value.is_nan()).then_some(255);
        };
        let tail = match (top, value.is_nan()) {
            (Top::InfinityAndNans, nan) => u64::from(nan) << (fraction - 1),
            (Top::OneNan, true) => ones(fraction),
            _ => return None,
        };
        Some((u64::from(value.is_sign_negative()) << exponent | ones(exponent)) << fraction | tail)
    }

    /// The bits that a hex float stands for.
    pub fn spelled(self, value: Real) -> Option<u64> {
        let Self::Binary { exponent, fraction, top } = self else {
            return self.finite(value, Rounding::TowardZero);
        };
        let infinity = if value.negative { f64::NEG_INFINITY } else { f64::INFINITY };
        let as_numbers = Self::Binary { exponent, fraction, top: Top::Numbers };
        let beyond = || self.not_finite(infinity).filter(|_| top == Top::InfinityAndNans);
        as_numbers.finite(value, Rounding::TowardZero).or_else(beyond)
    }

    pub fn parse_decimal(self, negative: bool, digits: &str) -> Option<f64> {
        // Rust would also take `inf`, `nan` and a second sign.
        digits.starts_with(|first: char| first.is_ascii_digit() || first == '.').then_some(())?;
        let value =
            if self == DOUBLE { digits.parse().ok()? } else { f64::from(digits.parse::<f32>().ok()?) };
        Some(if negative { -value } else { value })
    }

    pub fn spell(self, bits: u64) -> Option<String> {
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        Some(match self {
            SINGLE if single.is_normal() || single == 0.0 => decimal(single.into(), 9),
            DOUBLE if double.is_normal() || double == 0.0 => decimal(double, 17),
            Self::Binary { exponent, fraction, .. } => Real::from_fields(bits, exponent, fraction).hex(),
            Self::PowerOfTwo if bits == 255 => return None,
            Self::PowerOfTwo => Real { negative: false, mantissa: 1, exponent: bits as i64 - 127 }.hex(),
            Self::Fixed => Real::from(f64::from(bits as i8) / 64.0).hex(),
        })
    }
}

impl From<f64> for Real {
    fn from(value: f64) -> Self {
        Self::from_fields(value.to_bits(), 11, 52)
    }
}

impl Real {
    fn from_fields(bits: u64, exponent: u32, fraction: u32) -> Self {
        let field = bits >> fraction & ones(exponent);
        Self {
            negative: bits >> (exponent + fraction) & 1 == 1,
            mantissa: u64::from(field != 0) << fraction | bits & ones(fraction),
            exponent: field.max(1) as i64 - ones(exponent - 1) as i64 - i64::from(fraction),
        }
    }

    /// Reads what follows `0x`, such as `1.8p+3`.
    pub fn parse_hex(negative: bool, text: &str) -> Option<Self> {
        let (digits, power) = text.split_once(['p', 'P'])?;
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let exponent = i64::from(power.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
        let mut value = Self { negative, mantissa: 0, exponent };
        for digit in whole.chars().chain(fraction.chars()) {
            let digit = u64::from(digit.to_digit(16)?);
            match value.mantissa.checked_mul(16) {
                Some(shifted) => value.mantissa = shifted + digit,
                None => value.exponent += 4,
            }
        }
        (whole.len() + fraction.len() > 0).then_some(value)
    }

    /// The power of two of the highest set bit.
    fn leading_power(self) -> Option<i64> {
        Some(self.exponent + i64::from(self.mantissa.checked_ilog2()?))
    }

    /// How many times `2^unit` goes into the magnitude, unless that overflows.
    fn in_units(self, unit: i64, rounding: Rounding) -> Option<u64> {
        let shift = (self.exponent - unit).clamp(-65, 64);
        let mantissa = u128::from(self.mantissa);
        if shift >= 0 {
            return (mantissa << shift).try_into().ok();
        }
        let (kept, half) = (mantissa >> -shift, 1 << (-shift - 1));
        let dropped = mantissa - (kept << -shift);
        let up = rounding == Rounding::Nearest && (dropped > half || dropped == half && kept & 1 == 1);
        Some(kept as u64 + u64::from(up))
    }

    /// The exponent and fraction fields, as if the exponent's had no upper end.
    fn magnitude(self, exponent: u32, fraction: u32, rounding: Rounding) -> Option<u64> {
        let lowest = 1 - ones(exponent - 1) as i64;
        let power = self.leading_power().unwrap_or(lowest).max(lowest);
        // The leading bit of a normal number carries into the exponent, and so does rounding up.
        let significand = self.in_units(power - i64::from(fraction), rounding)?;
        ((power - lowest) as u64).checked_mul(1 << fraction)?.checked_add(significand)
    }

    fn hex(self) -> String {
        let sign = if self.negative { "-" } else { "" };
        let Some(power) = self.leading_power() else { return format!("{sign}0x0p+0") };
        let digits = format!("0x1.{:016x}", self.mantissa << self.mantissa.leading_zeros() << 1);
        format!("{sign}{}p{power:+}", without_trailing_zeros(&digits))
    }
}

fn ones(count: u32) -> u64 {
    (1 << count) - 1
}

/// As C's `%g` prints it with this many significant digits.
fn decimal(value: f64, digits: i32) -> String {
    let scientific = format!("{value:.*e}", digits as usize - 1);
    let (mantissa, power) = scientific.split_once('e').expect("the `e` format has an exponent");
    let power: i32 = power.parse().expect("an exponent is an integer");
    if (-4..digits).contains(&power) {
        without_trailing_zeros(&format!("{value:.*}", (digits - 1 - power) as usize)).to_owned()
    } else {
        format!("{}e{power:+03}", without_trailing_zeros(mantissa))
    }
}

fn without_trailing_zeros(digits: &str) -> &str {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
}
