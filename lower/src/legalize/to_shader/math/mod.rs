//! The float functions of `OpenCL.std`, within the error bounds of OpenCL's full profile.
//!
//! Vulkan's own functions are too rough for that, and lack `f64`. So only the `native_` ones use them, and the rest
//! are made of additions, multiplications, divisions and square roots. Halves are computed as singles.

mod exact;
mod exponentials;
mod pair;
mod special;
mod trigonometry;

use super::formula::Term;
use crate::support::Synth;
use spirl_ir::spv::{Opcode, OpenCl as Cl};
use spirl_ir::{Error, OpData, OpKind, Type, Value};
use std::f64::consts::{LOG2_10, LOG10_2, PI};
use trigonometry::{Angle, Direction};

const INFINITY: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

fn factorial(n: u32) -> f64 {
    (1..=n).map(f64::from).product()
}

fn alternating(n: u32) -> f64 {
    if n.is_multiple_of(2) { 1.0 } else { -1.0 }
}

/// `can_fuse` says that the target has an `fma` that is sure to round once.
pub fn lower(s: &Synth, op: &OpData, function: Cl, can_fuse: bool) -> Result<Value, Error> {
    let (ty, mut terms) =
        (s.result_type(), op.operands.iter().map(|&it| Term::new(s, it)).collect::<Vec<_>>());
    let lacking = || s.refuse("Vulkan has nothing like this function");
    if !terms.first().is_some_and(|x| x.width() > 0 && (x.is_float() || function == Cl::nan)) {
        return lacking();
    } else if let Some(term) = by_bits(function, &terms, ty) {
        return Ok(term.value);
    } else if function == Cl::fma && can_fuse {
        return Ok(s.op(OpKind::core(Opcode::FmaKHR), ty, &op.operands));
    }
    let pointer = terms.pop_if(|last| s.storage(last.value).is_some()).map(|it| it.value);
    for term in terms.iter_mut().filter(|it| it.is_float() && it.width() == 16) {
        *term = term.convert(OpKind::FConvert, Type::F32);
    }
    let found = match pointer {
        Some(pointer) => with_second(s.strictly(), function, &terms).map(|(first, second)| {
            s.effect(OpKind::Store, &[pointer, narrowed(second, s.pointee(pointer))], &[]);
            first
        }),
        None => as_the_device_likes(function, &terms).or_else(|| {
            s.strictly();
            let of_one = || transcendental(function, terms[0]).map(|it| it.unless(terms[0].is_nan(), NAN));
            algebraic(function, &terms).or_else(of_one)
        }),
    };
    found.map_or_else(lacking, |term| Ok(narrowed(term, ty)))
}

fn narrowed(term: Term, ty: Type) -> Value {
    if term.is_float() { term.convert(OpKind::FConvert, term.s.lanes(ty).0) } else { term.cast(ty) }.value
}

fn by_bits<'a, 's>(function: Cl, terms: &[Term<'a, 's>], ty: Type) -> Option<Term<'a, 's>> {
    Some(match (function, terms) {
        (Cl::fabs, &[x]) => x.abs(),
        (Cl::copysign, &[x, y]) => x.with_sign_of(y),
        (Cl::nan, &[code]) => code.number(code.top_bit() - 1).cast(ty),
        (Cl::nextafter, &[x, y]) => {
            let (bits, is_zero) = (x.bits(), x.magnitude().0.eq(0));
            let next = (bits - 1).unless(x.lt(y) ^ x.is_negative(), bits + 1);
            let next = next.unless(is_zero, (y.bits() & x.top_bit()) | 1).cast(ty);
            next.unless(x.eq(y) | y.is_nan(), y).unless(x.is_nan(), x)
        }
        _ => return None,
    })
}

/// Those that one op of Vulkan's is good enough for, and those whose precision OpenCL leaves open.
fn as_the_device_likes<'a, 's>(function: Cl, terms: &[Term<'a, 's>]) -> Option<Term<'a, 's>> {
    let (s, is_single) = (terms[0].s, terms[0].width() == 32);
    let all = |kind| terms[0].with(s.same(kind, &terms.iter().map(|it| it.value).collect::<Vec<_>>()));
    Some(match (function, terms) {
        (Cl::floor, _) => all(OpKind::Floor),
        (Cl::ceil, _) => all(OpKind::Ceil),
        (Cl::trunc, _) => all(OpKind::Trunc),
        (Cl::rint, _) => all(OpKind::RoundEven),
        (Cl::fmin | Cl::fmin_common, _) => all(OpKind::NMin),
        (Cl::fmax | Cl::fmax_common, _) => all(OpKind::NMax),
        (Cl::mad, _) => all(OpKind::Fma),
        (Cl::step, _) => all(OpKind::Step),
        (Cl::smoothstep, _) => all(OpKind::SmoothStep),
        (Cl::mix, &[x, y, a]) => x + (y - x) * a,
        (Cl::half_recip | Cl::native_recip, &[x]) => x.number(1.0) / x,
        (Cl::half_divide | Cl::native_divide, &[x, y]) => x / y,
        (Cl::native_sqrt, _) => all(OpKind::Sqrt),
        (Cl::native_rsqrt, _) => all(OpKind::InverseSqrt),
        _ if !is_single => return None,
        (Cl::native_sin, _) => all(OpKind::Sin),
        (Cl::native_cos, _) => all(OpKind::Cos),
        (Cl::native_tan, _) => all(OpKind::Tan),
        (Cl::native_exp | Cl::half_exp, _) => all(OpKind::Exp),
        (Cl::native_exp2 | Cl::half_exp2, _) => all(OpKind::Exp2),
        (Cl::native_exp10 | Cl::half_exp10, &[x]) => (x * LOG2_10).map(OpKind::Exp2),
        (Cl::native_log, _) => all(OpKind::Log),
        (Cl::native_log2, _) => all(OpKind::Log2),
        (Cl::native_log10, _) => all(OpKind::Log2) * LOG10_2,
        (Cl::native_powr, _) => all(OpKind::Pow),
        _ => return None,
    })
}

/// Those that need no series, and those of several operands.
fn algebraic<'a, 's>(function: Cl, terms: &[Term<'a, 's>]) -> Option<Term<'a, 's>> {
    let s = terms[0].s;
    let for_each_lane = |n: Term<'a, 's>| n.with(s.splat(n.value, s.lanes(terms[0].ty()).1)).bits();
    Some(match (function, terms) {
        (Cl::round, &[x]) => {
            let whole = x.map(OpKind::Trunc);
            whole.unless(
                (x - whole).abs().is(OpKind::FOrdGreaterThanEqual, 0.5),
                whole + x.number(1.0).with_sign_of(x),
            )
        }
        (Cl::sign, &[x]) => x.number(1.0).with_sign_of(x).unless(x.eq(0.0), x).unless(x.is_nan(), 0.0),
        (Cl::radians, &[x]) => x * (PI / 180.0),
        (Cl::degrees, &[x]) => x * (180.0 / PI),
        (Cl::sqrt | Cl::half_sqrt, &[x]) => x.map(OpKind::Sqrt).unless(x.lt(0.0), NAN),
        (Cl::rsqrt | Cl::half_rsqrt, &[x]) => x
            .map(OpKind::InverseSqrt)
            .unless(x.eq(0.0), x.number(INFINITY).with_sign_of(x))
            .unless(x.lt(0.0), NAN),
        (Cl::fclamp, &[x, low, high]) => x.zip(OpKind::NMax, low).zip(OpKind::NMin, high),
        (Cl::fdim, &[x, y]) => (x - y).unless(x.is(OpKind::FOrdLessThanEqual, y), 0.0),
        (Cl::maxmag, &[x, y]) => {
            x.zip(OpKind::NMax, y).unless(x.abs().gt(y.abs()), x).unless(y.abs().gt(x.abs()), y)
        }
        (Cl::minmag, &[x, y]) => {
            x.zip(OpKind::NMin, y).unless(x.abs().lt(y.abs()), x).unless(y.abs().lt(x.abs()), y)
        }
        (Cl::fma, &[a, b, c]) => a.fma(b, c),
        (Cl::hypot, &[x, y]) => x.hypot(y),
        (Cl::ldexp, &[x, n]) => x.scaled::<3>(for_each_lane(n)),
        (Cl::logb, &[x]) => {
            x.float_of(x.split().1 - 1).unless(x.eq(0.0), -INFINITY).unless(!x.is_finite(), x.abs())
        }
        (Cl::ilogb, &[x]) => {
            (x.split().1 - 1).unless(x.eq(0.0), 1 << 31).unless(!x.is_finite(), (1 << 31) - 1)
        }
        (Cl::fmod, &[x, y]) => x.fmod(y),
        (Cl::remainder, &[x, y]) => x.remquo(y).0,
        (Cl::pow, &[x, y]) => x.pow(y),
        (Cl::powr | Cl::half_powr | Cl::native_powr, &[x, y]) => x.powr(y),
        (Cl::pown, &[x, n]) => x.pown(for_each_lane(n)),
        (Cl::rootn, &[x, n]) => x.rootn(for_each_lane(n)),
        (Cl::atan2, &[y, x]) => Direction::to(y, x).radians(),
        (Cl::atan2pi, &[y, x]) => Direction::to(y, x).half_turns(),
        (Cl::length | Cl::fast_length, &[x]) => x.length(),
        (Cl::distance | Cl::fast_distance, &[a, b]) => (a - b).length(),
        (Cl::normalize | Cl::fast_normalize, &[x]) => x.normalize(),
        (Cl::cross, &[a, b]) => {
            let (left, right) = (a.lanes(), b.lanes());
            let product = |i: usize, j: usize| left[i % 3] * right[j % 3];
            let lane =
                |i| if i < 3 { product(i + 1, i + 2) - product(i + 2, i + 1) } else { left[0].number(0.0) };
            (left.len() >= 3).then(|| Term::of_lanes(&(0..left.len()).map(lane).collect::<Vec<_>>()))?
        }
        _ => return None,
    })
}

/// What it gives for NaN does not matter.
fn transcendental<'a, 's>(function: Cl, x: Term<'a, 's>) -> Option<Term<'a, 's>> {
    Some(match function {
        Cl::sin | Cl::half_sin | Cl::native_sin => Angle::of_radians(x).sin(),
        Cl::cos | Cl::half_cos | Cl::native_cos => Angle::of_radians(x).cos(),
        Cl::tan | Cl::half_tan | Cl::native_tan => Angle::of_radians(x).tan(),
        Cl::sinpi => Angle::of_half_turns(x).sin(),
        Cl::cospi => Angle::of_half_turns(x).cos(),
        Cl::tanpi => Angle::of_half_turns(x).tan(),
        Cl::asin => Direction::to(x, x.other_leg()).radians(),
        Cl::acos => Direction::to(x.other_leg(), x).radians(),
        Cl::atan => Direction::to(x, x.number(1.0)).radians(),
        Cl::asinpi => Direction::to(x, x.other_leg()).half_turns(),
        Cl::acospi => Direction::to(x.other_leg(), x).half_turns(),
        Cl::atanpi => Direction::to(x, x.number(1.0)).half_turns(),
        Cl::exp | Cl::native_exp => x.exp(),
        Cl::exp2 | Cl::native_exp2 => x.exp2(),
        Cl::exp10 | Cl::native_exp10 => x.exp10(),
        Cl::expm1 => x.expm1(),
        Cl::log | Cl::half_log | Cl::native_log => x.ln(),
        Cl::log2 | Cl::half_log2 | Cl::native_log2 => x.log2(),
        Cl::log10 | Cl::half_log10 | Cl::native_log10 => x.log10(),
        Cl::log1p => x.ln_1p(),
        Cl::cbrt => x.cbrt(),
        Cl::sinh => x.sinh(),
        Cl::cosh => x.cosh(),
        Cl::tanh => x.tanh(),
        Cl::asinh => x.asinh(),
        Cl::acosh => x.acosh(),
        Cl::atanh => x.atanh(),
        Cl::erf => x.erf(),
        Cl::erfc => x.erfc(),
        Cl::tgamma => x.tgamma(),
        Cl::lgamma => x.lgamma().0,
        _ => return None,
    })
}

/// Those that give a second result through a pointer.
fn with_second<'a, 's>(
    s: &Synth,
    function: Cl,
    terms: &[Term<'a, 's>],
) -> Option<(Term<'a, 's>, Term<'a, 's>)> {
    Some(match (function, terms) {
        (Cl::fract, &[x]) => {
            let (floor, width) = (x.map(OpKind::Floor), s.width(s.result_type()));
            let below_one = 1.0 - 0.5f64.powi([11, 24, 53][width.ilog2() as usize - 4]);
            let part = (x - floor)
                .zip(OpKind::NMin, below_one)
                .unless(!x.is_finite(), x.number(0.0).with_sign_of(x));
            (part.unless(x.is_nan() | x.eq(0.0), x), floor)
        }
        (Cl::modf, &[x]) => (
            (x - x.map(OpKind::Trunc)).unless(x.abs().eq(INFINITY), 0.0).with_sign_of(x),
            x.map(OpKind::Trunc),
        ),
        (Cl::frexp, &[x]) => {
            let (fraction, exponent) = x.split();
            (fraction.unless(!x.is_finite(), x), exponent.unless(!x.is_finite(), 0))
        }
        (Cl::sincos, &[x]) => {
            let angle = Angle::of_radians(x);
            (angle.sin(), angle.cos())
        }
        (Cl::remquo, &[x, y]) => x.remquo(y),
        (Cl::lgamma_r, &[x]) => x.lgamma(),
        _ => return None,
    })
}
