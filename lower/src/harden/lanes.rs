//! Comparisons and choices that work alike on scalars and on each lane of a vector.
//!
//! Unlike those of `Synth`, they take no fast-math permissions from the op that they guard.

use crate::support::splat;
use spirl_builder::rewrite::Cursor;
use spirl_ir::{OpKind, Type, Value};

/// The bits of each lane of a constant.
pub(super) fn lane_bits(cursor: &mut Cursor, value: Value) -> Option<Vec<u64>> {
    match cursor.cx.lanes(cursor.type_of(value)).1 {
        1 => cursor.cx.as_bits(value).map(|bits| vec![bits]),
        count => (0..count)
            .map(|lane| cursor.cx.constant_part(value, lane).and_then(|it| cursor.cx.as_bits(it)))
            .collect(),
    }
}

pub(super) fn compare(cursor: &mut Cursor, kind: OpKind, a: Value, b: Value) -> Value {
    let ty = cursor.cx.vector_type(Type::BOOL, cursor.cx.lanes(cursor.type_of(a)).1);
    cursor.op(kind, ty, &[a, b], &[])
}

/// Compares each lane with the number that has these bits.
pub(super) fn compare_to(cursor: &mut Cursor, kind: OpKind, a: Value, bits: u64) -> Value {
    let b = splat(cursor.cx, cursor.type_of(a), bits);
    compare(cursor, kind, a, b)
}

/// An op on two values whose result has the type of the first.
pub(super) fn combine(cursor: &mut Cursor, kind: OpKind, a: Value, b: Value) -> Value {
    cursor.op(kind, cursor.type_of(a), &[a, b], &[])
}

/// The number with these bits in the lanes where the condition holds, and `otherwise` in the rest.
pub(super) fn replace_where(cursor: &mut Cursor, condition: Value, bits: u64, otherwise: Value) -> Value {
    let ty = cursor.type_of(otherwise);
    let replacement = splat(cursor.cx, ty, bits);
    cursor.op(OpKind::Select, ty, &[condition, replacement, otherwise], &[])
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

/// The op again, with other operands, before the cursor.
pub(super) fn again(cursor: &mut Cursor, op: spirl_ir::Op, operands: &[Value]) -> Option<Value> {
    let copy = cursor.func.insert_copy(cursor.at, op);
    cursor.func[copy].operands = operands.into();
    cursor.func[copy].result()
}
