//! Putting ops under a condition, for the passes that must.

use rustc_hash::FxHashMap;
use spirl_builder::rewrite::Cursor;
use spirl_ir::{At, Case, Contents, OpData, OpKind, Type, TypeKind, Value};

/// The longest array of addresses whose zero is spelled out.
const MAX_PARTS: u32 = 4096;

/// Inserts an `if` on a boolean `selector`, or a `switch` on a number below `arms`, and gives its result.
///
/// `fill` makes the code of an arm and returns its value, or `None` for zero. A type that the module
/// can only store can't go through a phi, so it leaves the arms widened and is narrowed again.
pub(crate) fn branch(
    cursor: &mut Cursor,
    (selector, arms): (Value, usize),
    (ty, only_stored): (Option<Type>, Contents),
    mut fill: impl FnMut(&mut Cursor, usize) -> Option<Value>,
) -> Option<Value> {
    let kind = if cursor.type_of(selector) == Type::BOOL { OpKind::If } else { OpKind::Switch };
    let widening = ty.filter(|&ty| cursor.cx.holds(ty, only_stored)).and_then(|ty| widening(cursor, ty));
    let carried = widening.map(|(_, wide)| wide).or(ty);
    let (op, after) = (cursor.insert(OpData::new(kind, &[selector])), cursor.at);
    for arm in 0..arms {
        let block = cursor.func.add_body(op);
        let body = cursor.func[block].body();
        match kind {
            OpKind::Switch if arm + 1 == arms => cursor.func[body].set_case(Case::DEFAULT),
            OpKind::Switch => {
                cursor.func[body].set_case(Case { labels: vec![arm as u64], is_default: false })
            }
            _ => {}
        }
        cursor.at = At::End(block);
        let value = match (fill(cursor, arm), widening) {
            (Some(value), Some((convert, wide))) => Some(cursor.op(convert, wide, &[value], &[])),
            (value, _) => value.or_else(|| carried.map(|ty| zero(cursor, ty, &mut FxHashMap::default()))),
        };
        cursor.insert(OpData::jump(OpKind::Exit, op, value.as_slice()));
    }
    cursor.at = after;
    let result = cursor.func.add_result(op, carried?);
    Some(widening.zip(ty).map_or(result, |((convert, _), ty)| cursor.op(convert, ty, &[result], &[])))
}

/// An address has no null constant, so that is made of bits. `known` has what is made already.
fn zero(cursor: &mut Cursor, ty: Type, known: &mut FxHashMap<Type, Value>) -> Value {
    if !cursor.cx.holds(ty, Contents::ADDRESS) {
        return cursor.cx.null(ty);
    } else if let Some(&value) = known.get(&ty) {
        return value;
    }
    let value = match cursor.cx.part_count(ty).filter(|&count| count <= MAX_PARTS) {
        Some(count) => {
            let part = |index| zero(cursor, cursor.cx.part_type(ty, index).unwrap_or(Type::VOID), known);
            let parts: Vec<Value> = (0..count).map(part).collect();
            cursor.op(OpKind::CompositeConstruct, ty, &parts, &[])
        }
        None if cursor.cx.storage_class(ty).is_none() => cursor.cx.undef(ty),
        None => {
            let words = cursor.cx.vector_type(Type::U32, 2);
            let bits = cursor.cx.null(words);
            cursor.op(OpKind::Bitcast, ty, &[bits], &[])
        }
    };
    *known.entry(ty).or_insert(value)
}

fn widening(cursor: &mut Cursor, ty: Type) -> Option<(OpKind, Type)> {
    let (element, count) = cursor.cx.lanes(ty);
    let (convert, wide) = match cursor.cx.type_kind(element) {
        TypeKind::Float { .. } => (OpKind::FConvert, Type::F32),
        TypeKind::Int { signed: true, .. } => (OpKind::SConvert, Type::I32),
        TypeKind::Int { .. } => (OpKind::UConvert, Type::U32),
        _ => return None,
    };
    Some((convert, cursor.cx.vector_type(wide, count)))
}

/// `a` if the condition holds, else `b`.
pub(crate) fn select(cursor: &mut Cursor, condition: Value, a: Value, b: Value) -> Value {
    if a == b { a } else { cursor.op(OpKind::Select, cursor.type_of(a), &[condition, a, b], &[]) }
}

/// Whether all conditions hold. `None` if there are none.
pub(crate) fn all_of(cursor: &mut Cursor, conditions: &[Value]) -> Option<Value> {
    let conditions = conditions.iter().copied();
    conditions.reduce(|a, b| cursor.op(OpKind::LogicalAnd, cursor.type_of(a), &[a, b], &[]))
}

/// An integer as one of another type. It is sign-extended, as an index is.
pub(crate) fn as_integer(cursor: &mut Cursor, value: Value, ty: Type) -> Value {
    let own = cursor.type_of(value);
    let is_same_width = cursor.cx.width(own) == cursor.cx.width(ty);
    match cursor.cx.as_bits(value) {
        _ if own == ty => value,
        Some(bits) => {
            let unused = 64 - cursor.cx.width(own).unwrap_or(64);
            cursor.cx.scalar(ty, ((bits << unused) as i64 >> unused) as u64)
        }
        None => cursor.op(if is_same_width { OpKind::Bitcast } else { OpKind::SConvert }, ty, &[value], &[]),
    }
}

/// An op once more, with other operands, before the cursor.
pub(crate) fn again(cursor: &mut Cursor, op: spirl_ir::Op, operands: &[Value]) -> Option<Value> {
    let copy = cursor.func.insert_copy(cursor.at, op);
    *cursor.func.operands_mut(copy) = operands.into();
    cursor.func[copy].result()
}
