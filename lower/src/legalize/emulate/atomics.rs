//! Changes a word, or a part of one, by comparing and exchanging until no other invocation has come between.

use super::lacks::Lacks;
use super::words::{from_bits, to_bits};
use crate::support::{Expansion, Synth};
use spirl_ir::spv::StorageClass;
use spirl_ir::{At, OpData, OpKind, Type, Value};

/// Does an atomic op on 32 bits of any type, with a pointer to them as a `u32`.
pub(super) fn on_word(s: &Synth, op: &OpData, pointer: Value, lacks: &Lacks) -> Option<Value> {
    let ty = s.result_type();
    if let (Type::F32, Some(combiner)) = (ty, op.kind.combiner()) {
        let (s, [_, scope, semantics, value]) = (s.strictly(), op.unpack());
        let change = |old| s.cast(s.same(combiner, &[s.cast(old, ty), value]), Type::U32);
        return Some(s.cast(update(s, lacks, [pointer, scope, semantics], change), ty));
    }
    // What follows the scope and the semantics are values.
    let first = if op.kind == OpKind::AtomicCompareExchange { 4 } else { 3 };
    let values = op.operands[first..].iter().map(|&it| s.cast(it, Type::U32));
    let operands: Vec<Value> =
        [pointer].into_iter().chain(op.operands[1..first].iter().copied()).chain(values).collect();
    match op.result() {
        Some(_) => Some(s.cast(s.op(op.kind, Type::U32, &operands), ty)),
        None => s.rewrite(op.kind, &operands, &[]),
    }
}

/// Does an atomic op on the half that starts at this bit of a word.
pub(super) fn on_half(
    s: &Synth,
    op: &OpData,
    (pointer, bit): (Value, Value),
    lacks: &Lacks,
) -> Option<Value> {
    let (s, scope, semantics) = (s.strictly(), op.operands[1], op.operands[2]);
    let own = |word| from_bits(s, s.same(OpKind::ShiftRightLogical, &[word, bit]), Type::F16, lacks);
    let Some(&value) = op.operands.get(3) else {
        return Some(own(s.op(OpKind::AtomicLoad, Type::U32, &[pointer, scope, semantics])));
    };
    let placed = |bits| s.same(OpKind::ShiftLeftLogical, &[bits, bit]);
    let old = update(s, lacks, [pointer, scope, semantics], |old| {
        let new = op.kind.combiner().map_or(value, |combiner| s.same(combiner, &[own(old), value]));
        merged(s, old, placed(s.int(Type::U32, 0xFFFF)), placed(to_bits(s, new, lacks)))
    });
    if op.result().is_some() { Some(own(old)) } else { s.erase() }
}

/// Does an atomic op on a float behind a device address, which may be cast.
pub(super) fn through_address(s: &Synth, op: &OpData, lacks: &Lacks) -> Expansion {
    let ty = s.cx(|cx| cx.pointer_type(StorageClass::PhysicalStorageBuffer, Type::U32));
    Ok(on_word(s, op, s.cast(op.operands[0], ty), lacks))
}

/// A word with other bits under a mask.
pub(super) fn merged(s: &Synth, word: Value, mask: Value, bits: Value) -> Value {
    s.same(OpKind::BitwiseOr, &[s.same(OpKind::BitwiseAnd, &[word, s.same(OpKind::Not, &[mask])]), bits])
}

/// Replaces a word by what `change` makes of it, and gives the word that was replaced.
pub(super) fn update(
    s: &Synth,
    lacks: &Lacks,
    [pointer, scope, semantics]: [Value; 3],
    change: impl FnOnce(Value) -> Value,
) -> Value {
    let (relaxed, is_helper) = (s.int(Type::U32, 0), lacks.helpers.test(s));
    let first = s.op(OpKind::AtomicLoad, Type::U32, &[pointer, scope, relaxed]);
    let (repeat, body, old) = s.edit(|cursor, _| {
        let repeat = cursor.insert(OpData::new(OpKind::Loop, &[first]));
        let blocks = [cursor.func.add_body(repeat), cursor.func.add_body(repeat)];
        let [old, seen] = blocks.map(|block| cursor.func.add_param(block, Type::U32));
        cursor.func.insert(At::End(blocks[1]), OpData::jump(OpKind::Repeat, repeat, &[seen]));
        (repeat, blocks[0], old)
    });
    s.at(At::End(body), || {
        let operands = [pointer, scope, semantics, relaxed, change(old), old];
        let seen = s.op(OpKind::AtomicCompareExchange, Type::U32, &operands);
        let holds = s.compare(OpKind::IEqual, seen, old);
        s.exit_if(s.reduce(OpKind::LogicalOr, is_helper.into_iter().chain([holds])), repeat, &[old]);
        s.edit(|cursor, _| {
            cursor.insert(OpData::jump(OpKind::Continue, repeat, &[seen]));
            cursor.func.add_result(repeat, Type::U32)
        })
    })
}
