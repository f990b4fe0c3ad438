//! Builds counts, searches, reversals and fields of 8, 16 and 64 bits from those of 32.
//!
//! Vulkan has these ops for 32 bits alone, and no environment has the searches of `GLSL.std.450` for more.
//! Narrow numbers are extended, wide ones are taken in halves, and fields become shifts.

use crate::Changed;
use crate::support::{Synth, expand_where, lane_width};
use spirl_ir::{Api, Context, Error, Function, KindSet, Module, OpData, OpKind, Value};

pub fn emulate_bit_widths(module: &mut Module) -> Result<Changed, Error> {
    const SEARCHES: KindSet = KindSet::of(&[OpKind::FindSMsb, OpKind::FindUMsb]);
    const FIELDS: KindSet =
        KindSet::of(&[OpKind::BitFieldInsert, OpKind::BitFieldSExtract, OpKind::BitFieldUExtract]);
    const IN_VULKAN: KindSet =
        KindSet::of(&[OpKind::FindILsb, OpKind::BitCount, OpKind::BitReverse]).or(SEARCHES).or(FIELDS);
    let kinds = if module.env.api() == Api::Vulkan { &IN_VULKAN } else { &SEARCHES };
    let is_lacking = |cx: &Context, func: &Function, op: &OpData| {
        op.operands.first().is_some_and(|&x| lane_width(cx, func.type_of(cx, x)) != Some(32))
    };
    expand_where(module, kinds, is_lacking, |s, op| {
        let [x] = op.unpack();
        let result = match s.width(s.ty(x)) {
            _ if FIELDS.contains(op.kind) => return Ok(Some(bit_field(s, op))),
            64 => by_halves(s, op.kind, x),
            _ => by_extension(s, op.kind, x),
        };
        Ok(Some(s.sign_extend(result, s.result_type())))
    })
}

fn by_extension(s: &Synth, kind: OpKind, x: Value) -> Value {
    let (word, width) = (s.unsigned(s.ty(x), 32), s.width(s.ty(x)));
    let extended = if kind == OpKind::FindSMsb { s.sign_extend(x, word) } else { s.zero_extend(x, word) };
    let result = s.same(kind, &[extended]);
    if kind == OpKind::BitReverse {
        s.with_int(OpKind::ShiftRightLogical, result, (32 - width).into())
    } else {
        result
    }
}

fn by_halves(s: &Synth, kind: OpKind, x: Value) -> Value {
    if kind == OpKind::FindSMsb {
        let magnitude = s.same(OpKind::BitwiseXor, &[x, s.with_int(OpKind::ShiftRightArithmetic, x, 63)]);
        return by_halves(s, OpKind::FindUMsb, magnitude);
    }
    let word = s.unsigned(s.ty(x), 32);
    let halves = [x, s.with_int(OpKind::ShiftRightLogical, x, 32)].map(|half| s.zero_extend(half, word));
    let [low, high] = halves.map(|half| s.same(kind, &[half]));
    // A search that finds nothing gives all ones, which setting a bit leaves as it is.
    let in_high_half = || s.with_int(OpKind::BitwiseOr, high, 32);
    match kind {
        OpKind::BitCount => s.same(OpKind::IAdd, &[low, high]),
        OpKind::FindILsb => s.same(OpKind::UMin, &[low, in_high_half()]),
        OpKind::FindUMsb => s.same(OpKind::SMax, &[low, in_high_half()]),
        _ => {
            let [low, high] = [low, high].map(|half| s.zero_extend(half, s.ty(x)));
            s.same(OpKind::BitwiseOr, &[s.with_int(OpKind::ShiftLeftLogical, low, 32), high])
        }
    }
}

/// A bit field op as shifts, none of them by the whole width, which would be undefined.
pub fn bit_field(s: &Synth, op: &OpData) -> Value {
    let ([base, inserted], ty) = (op.unpack(), s.result_type());
    let ((lane, lanes), width) = (s.lanes(ty), u64::from(s.width(ty)));
    let field: &[Value; 2] = op.operands.last_chunk().expect("a field has an offset and a count");
    let [offset, count] = field.map(|number| s.zero_extend(number, lane));
    let shift = |kind, value, by| {
        s.same(kind, &[value, s.splat(s.with_int(OpKind::BitwiseAnd, by, width - 1), lanes)])
    };
    let spare = s.same(OpKind::SNegate, &[count]);
    let unless_empty = |value| s.select(s.is_zero(count), s.int(ty, 0), value);
    if op.kind == OpKind::BitFieldInsert {
        let ones = unless_empty(shift(OpKind::ShiftRightLogical, s.int(ty, u64::MAX), spare));
        let [mask, moved] = [ones, inserted].map(|value| shift(OpKind::ShiftLeftLogical, value, offset));
        let flips = s.same(OpKind::BitwiseAnd, &[s.same(OpKind::BitwiseXor, &[base, moved]), mask]);
        return s.same(OpKind::BitwiseXor, &[base, flips]);
    }
    let at_top = shift(OpKind::ShiftLeftLogical, base, s.same(OpKind::ISub, &[spare, offset]));
    let down = if op.kind == OpKind::BitFieldSExtract {
        OpKind::ShiftRightArithmetic
    } else {
        OpKind::ShiftRightLogical
    };
    unless_empty(shift(down, at_top, spare))
}
