//! Gives integer arithmetic a result for all operands.
//!
//! ```text
//! udiv %a, %b    =>    udiv %a, (select (ieq %b, 0), 1, %b)
//! ```
//!
//! A division that is undefined is by one instead, a shift is modulo the width, a bit field ends with its
//! integer, and a conversion from a float saturates and takes NaN to zero. These are WGSL's rules. An op
//! whose constant operands show it to be defined stays as it is.

use super::lanes::{again, combine, compare, compare_to, lane_bits, power_of_two, replace_where};
use crate::support::branches::select;
use crate::support::{filtered, lane_width, splat};
use crate::{Changed, FuncContext};
use spirl_builder::rewrite::Cursor;
use spirl_ir::spv::Decoration;
use spirl_ir::{Op, OpKind, Type, Value};

pub fn define_arithmetic(cx: &mut FuncContext) -> Changed {
    use OpKind as K;
    let mut lost_promise = false;
    let changed = cx.rewrite(|cursor, op| {
        let result = cursor.func[op].result()?;
        lost_promise |= allow_wrapping(cursor, result);
        let width = lane_width(cursor.cx, cursor.func[result].ty)?;
        match cursor.func[op].kind {
            K::UDiv | K::UMod => divide(cursor, op, None),
            K::SDiv | K::SRem | K::SMod => divide(cursor, op, Some(width)),
            K::ShiftLeftLogical | K::ShiftRightLogical | K::ShiftRightArithmetic => shift(cursor, op, width),
            K::BitFieldInsert | K::BitFieldSExtract | K::BitFieldUExtract => bit_field(cursor, op, width),
            K::ConvertFToU => convert(cursor, op, width, false),
            K::ConvertFToS => convert(cursor, op, width, true),
            K::SDotAccSat => saturating_dot(cursor, op, K::SDot, width),
            K::UDotAccSat => saturating_dot(cursor, op, K::UDot, width),
            K::SUDotAccSat => saturating_dot(cursor, op, K::SUDot, width),
            K::UClamp | K::ClUClamp => clamp(cursor, op, K::ULessThan),
            K::SClamp | K::ClSClamp => clamp(cursor, op, K::SLessThan),
            _ => None,
        }
    });
    changed || lost_promise
}

/// Takes back a promise that an op does not overflow.
fn allow_wrapping(cursor: &mut Cursor, result: Value) -> Changed {
    let old = cursor.func[result].decorations;
    let is_promise = |kind| matches!(kind, Decoration::NoSignedWrap | Decoration::NoUnsignedWrap);
    cursor.func[result].decorations = filtered(cursor.cx, old, |kind| !is_promise(kind));
    cursor.func[result].decorations != old
}

fn divide(cursor: &mut Cursor, op: Op, signed_width: Option<u32>) -> Option<Value> {
    let [a, b] = cursor.func[op].operands[..] else { return None };
    let minus_one = signed_width.map(|width| u64::MAX >> (64 - width));
    if lane_bits(cursor, b)
        .is_some_and(|lanes| lanes.iter().all(|&bits| bits != 0 && Some(bits) != minus_one))
    {
        return None;
    }
    let mut is_undefined = compare_to(cursor, OpKind::IEqual, b, 0);
    if let Some(width) = signed_width {
        let is_least = compare_to(cursor, OpKind::IEqual, a, 1 << (width - 1));
        let negates = compare_to(cursor, OpKind::IEqual, b, u64::MAX);
        let overflows = combine(cursor, OpKind::LogicalAnd, is_least, negates);
        is_undefined = combine(cursor, OpKind::LogicalOr, is_undefined, overflows);
    }
    let divisor = replace_where(cursor, is_undefined, 1, b);
    again(cursor, op, &[a, divisor])
}

fn shift(cursor: &mut Cursor, op: Op, width: u32) -> Option<Value> {
    let [base, amount] = cursor.func[op].operands[..] else { return None };
    if lane_bits(cursor, amount).is_some_and(|lanes| lanes.iter().all(|&bits| bits < width.into())) {
        return None;
    }
    let mask = splat(cursor.cx, cursor.type_of(amount), (width - 1).into());
    let amount = combine(cursor, OpKind::BitwiseAnd, amount, mask);
    again(cursor, op, &[base, amount])
}

fn bit_field(cursor: &mut Cursor, op: Op, width: u32) -> Option<Value> {
    let mut operands = cursor.func[op].operands.clone();
    let [.., offset, count] = &mut operands[..] else { return None };
    let end = cursor.cx.as_bits(*offset).zip(cursor.cx.as_bits(*count)).map(|(a, b)| a.saturating_add(b));
    if end.is_some_and(|end| end <= width.into()) {
        return None;
    }
    for number in [&mut *offset, &mut *count] {
        let is_beyond = compare_to(cursor, OpKind::UGreaterThan, *number, width.into());
        let limited = replace_where(cursor, is_beyond, width.into(), *number);
        *number = crate::support::branches::as_integer(cursor, limited, Type::U32);
    }
    let all = cursor.cx.u32(width);
    let room = combine(cursor, OpKind::ISub, all, *offset);
    let fits = compare(cursor, OpKind::ULessThan, *count, room);
    *count = select(cursor, fits, *count, room);
    again(cursor, op, &operands)
}

fn convert(cursor: &mut Cursor, op: Op, width: u32, is_signed: bool) -> Option<Value> {
    let x = cursor.func[op].operands[0];
    let float_width = lane_width(cursor.cx, cursor.type_of(x))?;
    // Both ends are powers of two, and so exact. Where one is beyond the float's range, it is infinity.
    let high = power_of_two(float_width, width - u32::from(is_signed));
    let low = if is_signed { high | 1 << (float_width - 1) } else { 0 };
    let is_above_low = compare_to(cursor, OpKind::FOrdGreaterThan, x, low);
    let is_below_high = compare_to(cursor, OpKind::FOrdLessThan, x, high);
    let fits = combine(cursor, OpKind::LogicalAnd, is_above_low, is_below_high);
    let zero = splat(cursor.cx, cursor.type_of(x), 0);
    let safe = select(cursor, fits, x, zero);
    let converted = again(cursor, op, &[safe])?;

    let most = u64::MAX >> (64 - width + u32::from(is_signed));
    let is_high = compare_to(cursor, OpKind::FOrdGreaterThanEqual, x, high);
    let result = replace_where(cursor, is_high, most, converted);
    if !is_signed {
        return Some(result);
    }
    let is_low = compare_to(cursor, OpKind::FOrdLessThanEqual, x, low);
    Some(replace_where(cursor, is_low, !most, result))
}

/// A dot product that overflows before its last addition wraps, and only that addition saturates.
fn saturating_dot(cursor: &mut Cursor, op: Op, plain: OpKind, width: u32) -> Option<Value> {
    let [a, b, accumulator] = cursor.func[op].operands[..] else { return None };
    let (factor_width, count) = match cursor.cx.lanes(cursor.type_of(a)) {
        (_, 1) => (8, 4),
        (lane, count) => (cursor.cx.width(lane)?, count),
    };
    if 2 * factor_width + count.next_power_of_two().ilog2() <= width {
        return None;
    }
    let (ty, literals) = (cursor.type_of(accumulator), cursor.cx.literals(cursor.func[op].literals).to_vec());
    let dot = cursor.op(plain, ty, &[a, b], &literals);
    let sum = combine(cursor, OpKind::IAdd, dot, accumulator);
    if plain == OpKind::UDot {
        let overflows = compare(cursor, OpKind::ULessThan, sum, dot);
        return Some(replace_where(cursor, overflows, u64::MAX, sum));
    }
    // A signed sum has overflowed if its sign is that of neither term.
    let [first, second] = [dot, accumulator].map(|term| combine(cursor, OpKind::BitwiseXor, term, sum));
    let flips = combine(cursor, OpKind::BitwiseAnd, first, second);
    let [overflows, is_negative] = [flips, dot].map(|value| compare_to(cursor, OpKind::SLessThan, value, 0));
    let most = splat(cursor.cx, ty, u64::MAX >> (65 - width));
    let limit = replace_where(cursor, is_negative, 1 << (width - 1), most);
    Some(select(cursor, overflows, limit, sum))
}

/// Where the limits are the wrong way round, the upper one wins.
pub(super) fn clamp(cursor: &mut Cursor, op: Op, less: OpKind) -> Option<Value> {
    let [x, low, high] = cursor.func[op].operands[..] else { return None };
    let ty = cursor.cx.vector_type(Type::BOOL, cursor.cx.lanes(cursor.type_of(x)).1);
    let known = spirl_ir::ops::fold(cursor.cx, less, &[high, low], &[], ty);
    if known.and_then(|known| lane_bits(cursor, known)).is_some_and(|lanes| !lanes.contains(&1)) {
        return None;
    }
    let is_reversed = compare(cursor, less, high, low);
    let own = cursor.type_of(low);
    let limit =
        if cursor.type_of(high) == own { high } else { cursor.op(OpKind::Bitcast, own, &[high], &[]) };
    let low = select(cursor, is_reversed, limit, low);
    again(cursor, op, &[x, low, high])
}
