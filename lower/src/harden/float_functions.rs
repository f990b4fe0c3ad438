//! Gives the float functions of shaders a result outside their domains.
//!
//! ```text
//! sqrt %x    =>    select (funord_lt %x, 0), nan, (sqrt %x)
//! ```
//!
//! The result there is NaN, or the function's limit at a pole. Such an op gives an undefined value and
//! does no harm itself, so it is left to run and its value is replaced.

use super::arithmetic::{self, power_of_two};
use crate::Changed;
use crate::support::{Synth, expand_where};
use spirl_ir::{Error, KindSet, Module, OpData, OpKind, Type, TypeKind, Value};

/// The bits of some floats of one width.
#[derive(Clone, Copy)]
struct Floats {
    sign: u64,
    one: u64,
    infinity: u64,
    nan: u64,
}

pub fn define_float_functions(module: &mut Module) -> Result<Changed, Error> {
    expand_where(
        module,
        &KindSet::ALL,
        |_, _, op| op.kind.is_float_math(),
        |s, op| Ok(define(s.strictly(), op)),
    )
}

fn define(s: &Synth, op: &OpData) -> Option<Value> {
    let ty = s.ty(*op.operands.first()?);
    let lane = s.cx(|cx| cx.lanes(cx.part_type(ty, 0).unwrap_or(ty)).0);
    let TypeKind::Float { width } = s.kind_of(lane) else { return None };
    let infinity = power_of_two(width, u32::MAX);
    let floats = Floats {
        sign: 1 << (width - 1),
        one: power_of_two(width, 0),
        infinity,
        nan: infinity | infinity >> 1,
    };
    match op.kind {
        OpKind::FClamp | OpKind::NClamp => clamp(s, op.unpack(), floats),
        OpKind::Frexp | OpKind::FrexpStruct => frexp(s, op, floats),
        OpKind::Ldexp => ldexp(s, op.unpack(), floats),
        OpKind::MatrixInverse => inverse(s, op.unpack(), floats),
        _ => {
            let exceptions = exceptions(s, op, floats)?.into_iter();
            let value = s.again(&op.operands)?;
            Some(exceptions.fold(value, |value, (condition, bits)| s.replace_where(condition, bits, value)))
        }
    }
}

/// Where a function is undefined, and its value there. Later entries win.
fn exceptions(s: &Synth, op: &OpData, floats: Floats) -> Option<Vec<(Value, u64)>> {
    let (Floats { sign, one, infinity, nan }, x) = (floats, *op.operands.first()?);
    let y = op.operands.get(1).copied().unwrap_or(x);
    let test = |kind, value, bits| s.compare_to(kind, value, bits);
    Some(match op.kind {
        OpKind::Sqrt => vec![(test(OpKind::FUnordLessThan, x, 0), nan)],
        OpKind::InverseSqrt => {
            vec![(test(OpKind::FUnordLessThan, x, 0), nan), (test(OpKind::FOrdEqual, x, 0), infinity)]
        }
        OpKind::Log | OpKind::Log2 => {
            vec![(test(OpKind::FUnordLessThan, x, 0), nan), (test(OpKind::FOrdEqual, x, 0), sign | infinity)]
        }
        OpKind::Asin | OpKind::Acos => {
            vec![
                (test(OpKind::FUnordGreaterThan, x, one), nan),
                (test(OpKind::FOrdLessThan, x, sign | one), nan),
            ]
        }
        OpKind::Acosh => vec![(test(OpKind::FUnordLessThan, x, one), nan)],
        OpKind::Atanh => vec![
            (test(OpKind::FUnordGreaterThan, x, one), nan),
            (test(OpKind::FOrdLessThan, x, sign | one), nan),
            (test(OpKind::FOrdEqual, x, one), infinity),
            (test(OpKind::FOrdEqual, x, sign | one), sign | infinity),
        ],
        OpKind::FRem | OpKind::FMod => vec![(test(OpKind::FOrdEqual, y, 0), nan)],
        OpKind::Atan2 => {
            let zeros = [x, y].map(|value| test(OpKind::FOrdEqual, value, 0));
            vec![(s.same(OpKind::LogicalAnd, &zeros), 0)]
        }
        OpKind::Pow => {
            let (is_negative, is_zero) =
                (test(OpKind::FUnordLessThanEqual, x, 0), test(OpKind::FOrdEqual, x, 0));
            let at_zero =
                [(OpKind::FOrdGreaterThan, 0), (OpKind::FOrdEqual, one), (OpKind::FOrdLessThan, infinity)];
            let at_zero = at_zero.map(|(relation, bits)| (test(relation, y, 0), bits));
            let at_zero = at_zero.map(|(holds, bits)| (s.same(OpKind::LogicalAnd, &[is_zero, holds]), bits));
            [(is_negative, nan)].into_iter().chain(at_zero).collect()
        }
        OpKind::SmoothStep => vec![(s.compare(OpKind::FUnordGreaterThanEqual, x, y), nan)],
        OpKind::Normalize => {
            vec![(test(OpKind::FUnordLessThanEqual, s.op(OpKind::Length, s.lanes(s.ty(x)).0, &[x]), 0), nan)]
        }
        _ => return None,
    })
}

/// A limit that is NaN is no limit.
fn clamp(s: &Synth, [x, mut low, mut high]: [Value; 3], floats: Floats) -> Option<Value> {
    if !s.cx(|cx| cx.is_constant(low) && cx.is_constant(high)) {
        [low, high] = [(low, floats.sign), (high, 0)].map(|(limit, sign)| {
            s.replace_where(s.compare(OpKind::FUnordNotEqual, limit, limit), sign | floats.infinity, limit)
        });
    }
    arithmetic::clamp(s, [x, low, high], OpKind::FOrdLessThan)
}

fn is_finite(s: &Synth, x: Value, floats: Floats) -> Value {
    s.compare_to(OpKind::FOrdLessThan, s.same(OpKind::FAbs, &[x]), floats.infinity)
}

/// An infinity or a NaN is its own significand, with the exponent zero.
fn frexp(s: &Synth, op: &OpData, floats: Floats) -> Option<Value> {
    let (&x, rest) = op.operands.split_first()?;
    let is_finite = is_finite(s, x, floats);
    let result = s.again(&[&[s.select(is_finite, x, s.int(s.ty(x), 0))], rest].concat())?;
    if op.kind == OpKind::Frexp {
        return Some(s.select(is_finite, result, x));
    }
    let significand = s.select(is_finite, s.part(result, 0), x);
    Some(s.op_with(OpKind::CompositeInsert, s.ty(result), &[significand, result], &[0]))
}

/// Scales up by products, which overflow to infinity. Three of them span the range of any float.
fn ldexp(s: &Synth, [x, mut exponent]: [Value; 2], floats: Floats) -> Option<Value> {
    if s.width(s.ty(exponent)) < 32 {
        exponent = s.sign_extend(exponent, s.like(s.ty(x), Type::I32));
    }
    let bias = floats.one >> floats.one.trailing_zeros();
    let [down, mut up] = [OpKind::SMin, OpKind::SMax].map(|kind| s.with_int(kind, exponent, 0));
    let mut value = s.select(is_finite(s, x, floats), s.again(&[x, down])?, x);
    for _ in 0..3 {
        let step = s.with_int(OpKind::SMin, up, bias);
        let factor = s.same(OpKind::Ldexp, &[s.int(s.ty(x), floats.one), step]);
        (value, up) = (s.same(OpKind::FMul, &[value, factor]), s.same(OpKind::ISub, &[up, step]));
    }
    Some(value)
}

/// A singular matrix has an inverse of NaNs.
fn inverse(s: &Synth, [matrix]: [Value; 1], floats: Floats) -> Option<Value> {
    let (ty, column) = (s.ty(matrix), s.part_type(s.ty(matrix), 0));
    let is_singular =
        s.compare_to(OpKind::FOrdEqual, s.op(OpKind::Determinant, s.lanes(column).0, &[matrix]), 0);
    let columns = vec![s.int(column, floats.nan); s.cx(|cx| cx.part_count(ty))? as usize];
    Some(s.select(is_singular, s.cx(|cx| cx.composite(ty, &columns)), s.again(&[matrix])?))
}
