//! Gives the float functions of shaders a result outside their domains.
//!
//! ```text
//! sqrt %x    =>    select (funord_lt %x, 0), nan, (sqrt %x)
//! ```
//!
//! The result there is NaN, or the function's limit at a pole. Such an op gives an undefined value and
//! does no harm itself, so it is left to run and its value is replaced.

use super::lanes::{again, combine, compare, compare_to, power_of_two, replace_where};
use crate::support::branches::select;
use crate::support::{lane_width, splat};
use crate::{Changed, FuncContext};
use spirl_builder::rewrite::Cursor;
use spirl_ir::{Op, OpKind, Type, TypeKind, Value};

/// The bits of some floats of one width.
#[derive(Clone, Copy)]
struct Floats {
    sign: u64,
    one: u64,
    infinity: u64,
    nan: u64,
}

pub fn define_float_functions(cx: &mut FuncContext) -> Changed {
    cx.rewrite(|cursor, op| {
        let data = &cursor.func[op];
        let ty = cursor.type_of(*data.operands.first().filter(|_| data.kind.is_float_math())?);
        let lane = cursor.cx.lanes(cursor.cx.part_type(ty, 0).unwrap_or(ty)).0;
        let TypeKind::Float { width } = *cursor.cx.type_kind(lane) else { return None };
        let infinity = power_of_two(width, u32::MAX);
        let floats = Floats {
            sign: 1 << (width - 1),
            one: power_of_two(width, 0),
            infinity,
            nan: infinity | infinity >> 1,
        };
        let operands = data.operands.clone();
        match data.kind {
            OpKind::FClamp | OpKind::NClamp => return clamp(cursor, op, &operands, floats),
            OpKind::Frexp | OpKind::FrexpStruct => return frexp(cursor, op, &operands, floats),
            OpKind::Ldexp => return ldexp(cursor, op, &operands, floats),
            OpKind::MatrixInverse => return inverse(cursor, op, operands[0], floats),
            _ => {}
        }
        let exceptions = exceptions(cursor, data.kind, &operands, floats)?;
        let value = again(cursor, op, &operands)?;
        Some(
            exceptions
                .into_iter()
                .fold(value, |value, (condition, bits)| replace_where(cursor, condition, bits, value)),
        )
    })
}

/// Where a function is undefined, and its value there. Later entries win.
fn exceptions(
    cursor: &mut Cursor,
    kind: OpKind,
    operands: &[Value],
    floats: Floats,
) -> Option<Vec<(Value, u64)>> {
    use OpKind as K;
    let (Floats { sign, one, infinity, nan }, x, y) = (floats, *operands.first()?, *operands.last()?);
    let mut test = |kind, value, bits| compare_to(cursor, kind, value, bits);
    Some(match kind {
        K::Sqrt => vec![(test(K::FUnordLessThan, x, 0), nan)],
        K::InverseSqrt => vec![(test(K::FUnordLessThan, x, 0), nan), (test(K::FOrdEqual, x, 0), infinity)],
        K::Log | K::Log2 => {
            vec![(test(K::FUnordLessThan, x, 0), nan), (test(K::FOrdEqual, x, 0), sign | infinity)]
        }
        K::Asin | K::Acos => {
            vec![(test(K::FUnordGreaterThan, x, one), nan), (test(K::FOrdLessThan, x, sign | one), nan)]
        }
        K::Acosh => vec![(test(K::FUnordLessThan, x, one), nan)],
        K::Atanh => vec![
            (test(K::FUnordGreaterThan, x, one), nan),
            (test(K::FOrdLessThan, x, sign | one), nan),
            (test(K::FOrdEqual, x, one), infinity),
            (test(K::FOrdEqual, x, sign | one), sign | infinity),
        ],
        K::FRem | K::FMod => vec![(test(K::FOrdEqual, y, 0), nan)],
        K::Atan2 => {
            let zeros = [x, y].map(|value| test(K::FOrdEqual, value, 0));
            vec![(combine(cursor, K::LogicalAnd, zeros[0], zeros[1]), 0)]
        }
        K::Pow => {
            let (is_negative, is_zero) = (test(K::FUnordLessThanEqual, x, 0), test(K::FOrdEqual, x, 0));
            let at_zero = [(K::FOrdGreaterThan, 0), (K::FOrdEqual, one), (K::FOrdLessThan, infinity)];
            let at_zero = at_zero.map(|(relation, bits)| (test(relation, y, 0), bits));
            let at_zero = at_zero.map(|(holds, bits)| (combine(cursor, K::LogicalAnd, is_zero, holds), bits));
            [(is_negative, nan)].into_iter().chain(at_zero).collect()
        }
        K::SmoothStep => vec![(compare(cursor, K::FUnordGreaterThanEqual, x, operands[1]), nan)],
        K::Normalize => vec![(has_no_length(cursor, x), nan)],
        _ => return None,
    })
}

/// Whether a vector's length is zero or NaN, in each lane.
fn has_no_length(cursor: &mut Cursor, x: Value) -> Value {
    let (element, count) = cursor.cx.lanes(cursor.type_of(x));
    let length = cursor.op(OpKind::Length, element, &[x], &[]);
    let is_none = compare_to(cursor, OpKind::FUnordLessThanEqual, length, 0);
    let ty = cursor.cx.vector_type(Type::BOOL, count);
    if count == 1 {
        is_none
    } else {
        cursor.op(OpKind::CompositeConstruct, ty, &vec![is_none; count as usize], &[])
    }
}

/// A limit that is NaN is no limit.
fn clamp(cursor: &mut Cursor, op: Op, operands: &[Value], floats: Floats) -> Option<Value> {
    let &[x, low, high] = operands else { return None };
    if !cursor.cx.is_constant(low) || !cursor.cx.is_constant(high) {
        let [low, high] = [(low, floats.sign), (high, 0)].map(|(limit, sign)| {
            let is_nan = compare(cursor, OpKind::FUnordNotEqual, limit, limit);
            let none = splat(cursor.cx, cursor.type_of(limit), sign | floats.infinity);
            select(cursor, is_nan, none, limit)
        });
        cursor.func[op].operands = [x, low, high][..].into();
    }
    super::arithmetic::clamp(cursor, op, OpKind::FOrdLessThan)
}

fn is_finite(cursor: &mut Cursor, x: Value, floats: Floats) -> Value {
    let size = cursor.op(OpKind::FAbs, cursor.type_of(x), &[x], &[]);
    compare_to(cursor, OpKind::FOrdLessThan, size, floats.infinity)
}

/// An infinity or a NaN is its own significand, with the exponent zero.
fn frexp(cursor: &mut Cursor, op: Op, operands: &[Value], floats: Floats) -> Option<Value> {
    let (x, ty) = (operands[0], cursor.type_of(operands[0]));
    let (is_finite, zero) = (is_finite(cursor, x, floats), splat(cursor.cx, ty, 0));
    let safe = select(cursor, is_finite, x, zero);
    let result = again(cursor, op, &[&[safe], &operands[1..]].concat())?;
    if cursor.func[op].kind == OpKind::Frexp {
        return Some(select(cursor, is_finite, result, x));
    }
    let significand = cursor.op(OpKind::CompositeExtract, ty, &[result], &[0]);
    let significand = select(cursor, is_finite, significand, x);
    Some(cursor.op(OpKind::CompositeInsert, cursor.type_of(result), &[significand, result], &[0]))
}

/// Scales up by products, which overflow to infinity. Three of them span the range of any float.
fn ldexp(cursor: &mut Cursor, op: Op, operands: &[Value], floats: Floats) -> Option<Value> {
    let &[x, mut exponent] = operands else { return None };
    let ty = cursor.type_of(x);
    if lane_width(cursor.cx, cursor.type_of(exponent))? < 32 {
        let wide = cursor.cx.vector_type(Type::I32, cursor.cx.lanes(ty).1);
        exponent = cursor.op(OpKind::SConvert, wide, &[exponent], &[]);
    }
    let bias = floats.one >> floats.one.trailing_zeros();
    let [zero, most] = [0, bias].map(|number| splat(cursor.cx, cursor.type_of(exponent), number));
    let [down, mut up] = [OpKind::SMin, OpKind::SMax].map(|kind| combine(cursor, kind, exponent, zero));
    let (is_finite, one) = (is_finite(cursor, x, floats), splat(cursor.cx, ty, floats.one));
    let lowered = again(cursor, op, &[x, down])?;
    let mut value = select(cursor, is_finite, lowered, x);
    for _ in 0..3 {
        let step = combine(cursor, OpKind::SMin, up, most);
        let factor = combine(cursor, OpKind::Ldexp, one, step);
        (value, up) = (combine(cursor, OpKind::FMul, value, factor), combine(cursor, OpKind::ISub, up, step));
    }
    Some(value)
}

/// A singular matrix has an inverse of NaNs.
fn inverse(cursor: &mut Cursor, op: Op, matrix: Value, floats: Floats) -> Option<Value> {
    let ty = cursor.type_of(matrix);
    let (column, count) = (cursor.cx.part_type(ty, 0)?, cursor.cx.part_count(ty)?);
    let determinant = cursor.op(OpKind::Determinant, cursor.cx.lanes(column).0, &[matrix], &[]);
    let is_singular = compare_to(cursor, OpKind::FOrdEqual, determinant, 0);
    let column = splat(cursor.cx, column, floats.nan);
    let nans = cursor.cx.composite(ty, &vec![column; count as usize]);
    let inverse = again(cursor, op, &[matrix])?;
    Some(select(cursor, is_singular, nans, inverse))
}
