//! Gives integer arithmetic a result for all operands.
//!
//! ```text
//! udiv %a, %b    =>    udiv %a, (select (ieq %b, 0), 1, %b)
//! ```
//!
//! A division that is undefined is by one instead, a shift is modulo the width, a bit field ends with its
//! integer, and a conversion from a float saturates and takes NaN to zero. These are WGSL's rules. An op
//! whose constant operands show it to be defined stays as it is.

use crate::Changed;
use crate::support::{Synth, expand_in, lane_width};
use spirl_ir::{Decorations, Error, Module, OpData, OpKind, Type, Value, marks};

pub fn define_arithmetic(module: &mut Module) -> Result<Changed, Error> {
    let mut changed = false;
    for id in module.funcs().to_vec() {
        // Among an integer's promises is that it does not overflow.
        let (func, cx) = module.edit(id);
        for value in func.values_mut().filter(|value| value.decorations != Decorations::NONE) {
            let kept = marks::without_promises(cx, value.decorations);
            if lane_width(cx, value.ty).is_some() {
                changed |= std::mem::replace(&mut value.decorations, kept) != kept;
            }
        }
        changed |= expand_in(module, id, &|_, _, op| op.result().is_some(), &mut |s, op| {
            Ok(define(s.strictly(), op))
        })?;
    }
    Ok(changed)
}

fn define(s: &Synth, op: &OpData) -> Option<Value> {
    let width = Some(s.width(s.result_type())).filter(|&width| width > 0)?;
    match op.kind {
        OpKind::UDiv | OpKind::UMod => divide(s, op.unpack(), None),
        OpKind::SDiv | OpKind::SRem | OpKind::SMod => divide(s, op.unpack(), Some(width)),
        OpKind::ShiftLeftLogical | OpKind::ShiftRightLogical | OpKind::ShiftRightArithmetic => {
            shift(s, op.unpack(), width)
        }
        OpKind::BitFieldInsert | OpKind::BitFieldSExtract | OpKind::BitFieldUExtract => {
            bit_field(s, op, width)
        }
        OpKind::ConvertFToU => convert(s, op.unpack(), width, false),
        OpKind::ConvertFToS => convert(s, op.unpack(), width, true),
        OpKind::SDotAccSat => saturating_dot(s, op, OpKind::SDot, width),
        OpKind::UDotAccSat => saturating_dot(s, op, OpKind::UDot, width),
        OpKind::SUDotAccSat => saturating_dot(s, op, OpKind::SUDot, width),
        OpKind::UClamp | OpKind::ClUClamp => clamp(s, op.unpack(), OpKind::ULessThan),
        OpKind::SClamp | OpKind::ClSClamp => clamp(s, op.unpack(), OpKind::SLessThan),
        _ => None,
    }
}

fn divide(s: &Synth, [a, b]: [Value; 2], signed_width: Option<u32>) -> Option<Value> {
    let minus_one = signed_width.map(|width| u64::MAX >> (64 - width));
    if s.all_lanes(b, |bits| bits != 0 && Some(bits) != minus_one) {
        return None;
    }
    let mut is_undefined = s.is_zero(b);
    if let Some(width) = signed_width {
        let (is_least, negates) =
            (s.compare_to(OpKind::IEqual, a, 1 << (width - 1)), s.compare_to(OpKind::IEqual, b, u64::MAX));
        is_undefined =
            s.same(OpKind::LogicalOr, &[is_undefined, s.same(OpKind::LogicalAnd, &[is_least, negates])]);
    }
    s.again(&[a, s.replace_where(is_undefined, 1, b)])
}

fn shift(s: &Synth, [base, amount]: [Value; 2], width: u32) -> Option<Value> {
    if s.all_lanes(amount, |bits| bits < width.into()) {
        return None;
    }
    s.again(&[base, s.with_int(OpKind::BitwiseAnd, amount, (width - 1).into())])
}

fn bit_field(s: &Synth, op: &OpData, width: u32) -> Option<Value> {
    let (bases, &field) = op.operands.split_last_chunk::<2>()?;
    let width = u64::from(width);
    if field
        .iter()
        .try_fold(0, |end: u64, &it| Some(end.saturating_add(s.bits(it)?)))
        .is_some_and(|end| end <= width)
    {
        return None;
    }
    let limited = |number| s.replace_where(s.compare_to(OpKind::UGreaterThan, number, width), width, number);
    let [offset, count] = field.map(|number| s.index(limited(number), Type::U32));
    let room = s.same(OpKind::ISub, &[s.int(Type::U32, width), offset]);
    s.again(&[bases, &[offset, s.select(s.compare(OpKind::ULessThan, count, room), count, room)]].concat())
}

fn convert(s: &Synth, [x]: [Value; 1], width: u32, is_signed: bool) -> Option<Value> {
    let float_width = Some(s.width(s.ty(x))).filter(|&width| width > 0)?;
    // Both ends are powers of two, and so exact. Where one is beyond the float's range, it is infinity.
    let high = power_of_two(float_width, width - u32::from(is_signed));
    let low = if is_signed { high | 1 << (float_width - 1) } else { 0 };
    let fits = s.same(
        OpKind::LogicalAnd,
        &[s.compare_to(OpKind::FOrdGreaterThan, x, low), s.compare_to(OpKind::FOrdLessThan, x, high)],
    );
    let converted = s.again(&[s.select(fits, x, s.int(s.ty(x), 0))])?;

    let most = u64::MAX >> (64 - width + u32::from(is_signed));
    let result = s.replace_where(s.compare_to(OpKind::FOrdGreaterThanEqual, x, high), most, converted);
    Some(if is_signed {
        s.replace_where(s.compare_to(OpKind::FOrdLessThanEqual, x, low), !most, result)
    } else {
        result
    })
}

/// A dot product that overflows before its last addition wraps, and only that addition saturates.
fn saturating_dot(s: &Synth, op: &OpData, plain: OpKind, width: u32) -> Option<Value> {
    let [a, b, accumulator] = op.unpack();
    let (factor_width, count) = match s.lanes(s.ty(a)) {
        (_, 1) => (8, 4),
        (lane, count) => (s.width(lane), count),
    };
    if 2 * factor_width + count.next_power_of_two().ilog2() <= width {
        return None;
    }
    let dot = s.op_with(plain, s.ty(accumulator), &[a, b], &s.literals(op));
    let sum = s.same(OpKind::IAdd, &[dot, accumulator]);
    if plain == OpKind::UDot {
        return Some(s.replace_where(s.compare(OpKind::ULessThan, sum, dot), u64::MAX, sum));
    }
    // A signed sum has overflowed if its sign is that of neither term.
    let flips =
        s.same(OpKind::BitwiseAnd, &[dot, accumulator].map(|term| s.same(OpKind::BitwiseXor, &[term, sum])));
    let [overflows, is_negative] = [flips, dot].map(|value| s.compare_to(OpKind::SLessThan, value, 0));
    let limit = s.replace_where(is_negative, 1 << (width - 1), s.int(s.ty(sum), u64::MAX >> (65 - width)));
    Some(s.select(overflows, limit, sum))
}

/// Where the limits are the wrong way round, the upper one wins.
pub(super) fn clamp(s: &Synth, [x, low, high]: [Value; 3], less: OpKind) -> Option<Value> {
    let bools = s.like(s.ty(x), Type::BOOL);
    let known = s.cx(|cx| spirl_ir::ops::fold(cx, less, &[high, low], &[], bools));
    if known.is_some_and(|known| s.all_lanes(known, |bits| bits == 0)) {
        return None;
    }
    s.again(&[x, s.select(s.compare(less, high, low), s.cast(high, s.ty(low)), low), high])
}

/// The bits of two to the power of `exponent` in a float of this width, or of infinity if that is too large.
pub(super) fn power_of_two(width: u32, exponent: u32) -> u64 {
    let (fraction, bias) = match width {
        16 => (10, 15),
        32 => (23, 127),
        _ => (52, 1023),
    };
    u64::from(bias + exponent.min(bias + 1)) << fraction
}
