//! Keeps the indices of arrays, vectors and matrices within their lengths.
//!
//! ```text
//! clamp:  load (access_chain %a, %i)    =>    load (access_chain %a, (select (ult %i, n), %i, n - 1))
//! guard:  load (access_chain %a, %i)    =>    if (ult %i, n) { load (access_chain %a, %i) } else { 0 }
//! ```
//!
//! A runtime array may be empty, so its accesses are guarded against that even when they are clamped.
//! Where a pointer is used for anything but a plain access, and for a handle, its indices are clamped.

use super::lanes::{again, combine, compare, compare_to};
use crate::support::branches::{all_of, as_integer, branch, select};
use crate::support::type_at;
use crate::{Changed, FuncContext};
use rustc_hash::FxHashMap;
use spirl_builder::rewrite::Cursor;
use spirl_ir::analysis::Uses;
use spirl_ir::grammar::Class;
use spirl_ir::spv::{Opcode, StorageClass};
use spirl_ir::{Contents, Flags, Op, OpData, OpKind, Operands, Role, Type, TypeKind, Value, Walk};

pub fn clamp_indices(cx: &mut FuncContext) -> Changed {
    check_bounds(cx, false)
}

pub fn guard_accesses(cx: &mut FuncContext) -> Changed {
    check_bounds(cx, true)
}

/// A pointer as one chain from its root.
#[derive(Clone)]
struct Checked {
    /// The root, then indices that are in bounds if `is_valid` holds.
    chain: Operands,
    is_valid: Option<Value>,
    flags: Flags,
}

fn check_bounds(cx: &mut FuncContext, skips: bool) -> Changed {
    let (mut checked, mut chains) = (FxHashMap::default(), Vec::new());
    let (mut walk, mut changed) = (Walk::new(cx.func), false);
    let only_stored = cx.facts.only_stored;
    while let Some(op) = walk.next_op(cx.func) {
        cx.func.resolve_operands(op);
        let before = cx.func.op_count();
        let cursor = &mut cx.before(op);
        match (cursor.func[op].kind, cursor.func[op].result()) {
            (kind, Some(pointer)) if kind.is(Role::CHAIN) => {
                let facts = check_chain(cursor, op, &checked, skips, &mut changed);
                chains.extend(facts.is_valid.map(|_| op));
                checked.insert(pointer, facts);
            }
            (OpKind::CopyObject, Some(copy)) => {
                if let Some(facts) = checked.get(&cursor.func[op].operands[0]) {
                    checked.insert(
                        copy,
                        Checked { flags: facts.flags | cursor.func[op].flags, ..facts.clone() },
                    );
                }
            }
            (OpKind::VectorExtractDynamic | OpKind::VectorInsertDynamic, _) => {
                check_lane(cursor, op, skips).into_iter().for_each(|value| cursor.func.replace_op(op, value));
            }
            (kind, _) if is_plain_access(kind) => guard(cursor, op, &checked, only_stored),
            _ => {}
        }
        changed |= cx.func.op_count() != before;
    }
    // A chain is undefined on an empty array even if nothing uses it.
    if !chains.is_empty() {
        let uses = Uses::new(cx.func);
        for op in chains.into_iter().rev() {
            if cx.func[op].result().is_some_and(|it| uses.of(it).iter().all(|one| !cx.func.has_op(one.op))) {
                cx.func.erase(op);
            }
        }
    }
    changed
}

fn is_plain_access(kind: OpKind) -> bool {
    matches!(kind, OpKind::Load | OpKind::Store | OpKind::CopyMemory)
        || kind.opcode().is_some() && kind.instruction().is_some_and(|it| it.class == Class::Atomic)
}

/// Clamps the indices of a chain, and finds the condition for using it.
fn check_chain(
    cursor: &mut Cursor,
    op: Op,
    known: &FxHashMap<Value, Checked>,
    skips: bool,
    changed: &mut bool,
) -> Checked {
    let (base, flags) = (cursor.func[op].operands[0], cursor.func[op].flags);
    let mut facts =
        known.get(&base).cloned().unwrap_or(Checked { chain: [base][..].into(), is_valid: None, flags });
    facts.flags = facts.flags | flags;
    let mut conditions = Operands::from_slice(facts.is_valid.as_slice());
    let mut within = cursor.cx.as_pointer(cursor.type_of(base)).map(|(_, pointee)| pointee);
    for position in 1..cursor.func[op].operands.len() {
        let index = cursor.func[op].operands[position];
        let Some(ty) = within else { break };
        let length = length_of(cursor, ty, &facts);
        let limited = length.and_then(|length| limit(cursor, index, length));
        let (clamped, is_inside) =
            limited.map_or((index, None), |(clamped, is_inside)| (clamped, Some(is_inside)));
        match length.filter(|_| matches!(cursor.cx.type_kind(ty), TypeKind::RuntimeArray { .. })) {
            Some(length) if !skips => conditions.push(compare_to(cursor, OpKind::INotEqual, length, 0)),
            _ => conditions.extend(is_inside.filter(|_| skips)),
        }
        *changed |= clamped != index;
        cursor.func[op].operands[position] = clamped;
        within = cursor.cx.part_type(ty, cursor.cx.as_u32(index).unwrap_or(0));
        // Under its guard an access needs no clamp, but a later length is asked for outside of it.
        let needs_clamp = !skips
            || cursor.cx.is_constant(index)
            || within.is_some_and(|part| cursor.cx.holds(part, Contents::OPEN_LENGTH));
        facts.chain.push(if needs_clamp { clamped } else { index });
    }
    facts.is_valid = all_of(cursor, &conditions);
    facts
}

/// The length of the array, vector or matrix that a chain has come to, if it can be known.
fn length_of(cursor: &mut Cursor, ty: Type, so_far: &Checked) -> Option<Value> {
    match *cursor.cx.type_kind(ty) {
        TypeKind::Vector { count, .. } | TypeKind::Matrix { count, .. } => Some(cursor.cx.u32(count)),
        TypeKind::Array { length, .. } => Some(length),
        TypeKind::Generic { opcode: Opcode::TypeCooperativeMatrixKHR, .. } => {
            let matrix = cursor.cx.type_value(ty);
            Some(cursor.op(OpKind::CooperativeMatrixLengthKHR, Type::U32, &[matrix], &[]))
        }
        TypeKind::RuntimeArray { .. } => {
            let (&member, [root, indices @ ..]) = so_far.chain.split_last()? else { return None };
            let (storage, whole) = cursor.cx.as_pointer(cursor.type_of(*root))?;
            matches!(storage, StorageClass::StorageBuffer | StorageClass::Uniform).then_some(())?;
            let block = type_at(cursor.cx, whole, indices)?;
            let member = cursor
                .cx
                .as_u32(member)
                .filter(|_| matches!(cursor.cx.type_kind(block), TypeKind::Struct { .. }))?;
            let mut pointer = *root;
            if !indices.is_empty() {
                let chain = OpData::new(OpKind::AccessChain, &so_far.chain[..=indices.len()])
                    .with_flags(so_far.flags);
                let ty = cursor.cx.pointer_type(storage, block);
                pointer = cursor.insert_value(chain, ty);
            }
            Some(cursor.op(OpKind::ArrayLength, Type::U32, &[pointer], &[member]))
        }
        _ => None,
    }
}

/// The clamped index, and whether it was inside. `None` if it is known to be. A negative one is beyond the end.
fn limit(cursor: &mut Cursor, index: Value, length: Value) -> Option<(Value, Value)> {
    let is_wide = [index, length].iter().any(|&value| cursor.cx.width(cursor.type_of(value)) == Some(64));
    let ty = if is_wide { Type::U64 } else { Type::U32 };
    let index = as_integer(cursor, index, ty);
    let length = match cursor.cx.as_bits(length) {
        Some(count) => cursor.cx.scalar(ty, count),
        None if cursor.cx.width(cursor.type_of(length)) == cursor.cx.width(ty) => {
            as_integer(cursor, length, ty)
        }
        None => cursor.op(OpKind::UConvert, ty, &[length], &[]),
    };
    let last = match cursor.cx.as_bits(length) {
        Some(count) => cursor.cx.scalar(ty, count.saturating_sub(1)),
        None => {
            let one = cursor.cx.scalar(ty, 1);
            combine(cursor, OpKind::ISub, length, one)
        }
    };
    if let Some((index, count)) = cursor.cx.as_bits(index).zip(cursor.cx.as_bits(length)) {
        return (index >= count).then(|| (last, cursor.cx.bool(false)));
    }
    let is_inside = compare(cursor, OpKind::ULessThan, index, length);
    Some((select(cursor, is_inside, index, last), is_inside))
}

fn check_lane(cursor: &mut Cursor, op: Op, skips: bool) -> Option<Value> {
    let mut operands = cursor.func[op].operands.clone();
    let (vector, index) = (operands[0], operands.pop()?);
    let count = cursor.cx.part_count(cursor.type_of(vector))?;
    let length = cursor.cx.u32(count);
    let (clamped, mut is_inside) = limit(cursor, index, length)?;
    operands.push(clamped);
    let value = again(cursor, op, &operands)?;
    let otherwise = match cursor.func[op].kind {
        _ if !skips => return Some(value),
        OpKind::VectorExtractDynamic => cursor.cx.null(cursor.type_of(value)),
        _ => {
            let ty = cursor.cx.vector_type(Type::BOOL, count);
            is_inside = cursor.op(OpKind::CompositeConstruct, ty, &vec![is_inside; count as usize], &[]);
            vector
        }
    };
    Some(select(cursor, is_inside, value, otherwise))
}

/// Puts an access under the conditions of its pointers.
fn guard(cursor: &mut Cursor, op: Op, checked: &FxHashMap<Value, Checked>, only_stored: Contents) {
    let operands = cursor.func[op].operands.clone();
    let ty = cursor.func[op].result().map(|result| cursor.func[result].ty);
    // A handle has no zero.
    if ty.is_some_and(|ty| cursor.cx.holds(ty, Contents::HANDLE | Contents::POINTER))
        || cursor.cx.storage_class(cursor.type_of(operands[0])) == Some(StorageClass::UniformConstant)
            && ty.is_some_and(|ty| cursor.cx.holds(ty, Contents::GENERIC))
    {
        return;
    }
    let conditions: Operands = operands.iter().filter_map(|operand| checked.get(operand)?.is_valid).collect();
    let Some(is_valid) = all_of(cursor, &conditions) else { return };
    let result = branch(cursor, (is_valid, 2), (ty, only_stored), |cursor, arm| {
        (arm == 0).then_some(())?;
        let within = |&operand: &Value| match checked.get(&operand).filter(|facts| facts.is_valid.is_some()) {
            Some(facts) => {
                let chain = OpData::new(OpKind::AccessChain, &facts.chain).with_flags(facts.flags);
                cursor.insert_value(chain, cursor.type_of(operand))
            }
            None => operand,
        };
        let operands: Operands = operands.iter().map(within).collect();
        again(cursor, op, &operands)
    });
    match result {
        Some(result) => cursor.func.replace_op(op, result),
        None => cursor.func.erase(op),
    }
}
