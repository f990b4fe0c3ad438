//! Numbers as the words that hold their bits, lowest first.

use super::lacks::Lacks;
use crate::support::Synth;
use spirl_ir::{GlobalKind, OpKind, Type, Value};

/// The width of a scalar of any encoding, or of an address.
pub(super) fn width(s: &Synth, scalar: Type) -> u32 {
    s.cx(|cx| cx.number_type(scalar)).map_or(64, |number| number.width())
}

/// The lanes of a vector, or a scalar alone.
pub(super) fn lanes(s: &Synth, value: Value) -> Vec<Value> {
    let count = s.lanes(s.ty(value)).1;
    let lane = |index| {
        let known = value.is_global().then(|| s.cx(|cx| cx.constant_part(value, index)));
        known.flatten().unwrap_or_else(|| s.part(value, index))
    };
    if count == 1 { vec![value] } else { (0..count).map(lane).collect() }
}

pub(super) fn from_lanes(s: &Synth, ty: Type, lanes: &[Value]) -> Value {
    if let &[scalar] = lanes { scalar } else { s.construct(ty, lanes) }
}

/// The bits of a scalar narrower than a word, zero-extended.
pub(super) fn to_bits(s: &Synth, scalar: Value, lacks: &Lacks) -> Value {
    let ty = s.ty(scalar);
    if let Some(GlobalKind::Scalar(bits)) = s.cx(|cx| cx.global_kind(scalar).cloned()) {
        return s.int(Type::U32, bits);
    } else if lacks.lacks(ty) {
        return s.cast(scalar, Type::U32);
    }
    let mut lanes = vec![s.int(ty, 0); (32 / width(s, ty)) as usize];
    lanes[0] = scalar;
    s.cast(s.construct(s.vector(ty, lanes.len() as u32), &lanes), Type::U32)
}

/// The narrow scalar that has the low bits of a word.
pub(super) fn from_bits(s: &Synth, word: Value, ty: Type, lacks: &Lacks) -> Value {
    match lacks.lacks(ty) {
        true => s.cast(s.with_int(OpKind::BitwiseAnd, word, (1 << width(s, ty)) - 1), ty),
        false => s.part(s.cast(word, s.vector(ty, 32 / width(s, ty))), 0),
    }
}

/// The words of a scalar of 32 or 64 bits.
pub(super) fn to_words(s: &Synth, scalar: Value) -> Vec<Value> {
    lanes(s, s.cast(scalar, s.vector(Type::U32, width(s, s.ty(scalar)) / 32)))
}

pub(super) fn from_words(s: &Synth, words: &[Value], ty: Type) -> Value {
    s.cast(from_lanes(s, s.vector(Type::U32, words.len() as u32), words), ty)
}

/// A `bitcast` between scalars or vectors, by way of words.
pub(super) fn recast(s: &Synth, value: Value, ty: Type, lacks: &Lacks) -> Value {
    let (mut words, from) = (Vec::<Value>::new(), width(s, s.lanes(s.ty(value)).0));
    for (lane, at) in lanes(s, value).into_iter().zip((0..).step_by(from as usize)) {
        match words.last_mut() {
            Some(word) if at % 32 != 0 => {
                let moved = s.with_int(OpKind::ShiftLeftLogical, to_bits(s, lane, lacks), at % 32);
                *word = s.same(OpKind::BitwiseOr, &[*word, moved]);
            }
            _ if from < 32 => words.push(to_bits(s, lane, lacks)),
            _ => words.extend(to_words(s, lane)),
        }
    }
    let (lane, count) = s.lanes(ty);
    let to = width(s, lane) as usize;
    let make = |at: usize| match to {
        ..32 => {
            from_bits(s, s.with_int(OpKind::ShiftRightLogical, words[at / 32], at as u64 % 32), lane, lacks)
        }
        _ => from_words(s, &words[at / 32..(at + to) / 32], lane),
    };
    from_lanes(s, ty, &(0..count as usize).map(|index| make(index * to)).collect::<Vec<_>>())
}
