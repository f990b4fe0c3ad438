//! Gives pointers their true types. HLSL's have no storage class and no layout, so a front end guesses both.

use spirl_builder::rewrite::Cursor;
use spirl_ir::spv::StorageClass;
use spirl_ir::{Context, Function, Op, OpKind, Type, TypeKind, Value};

/// Whether a pointer of the first type can have been meant where the second is stated.
pub(super) fn can_stand_for(cx: &Context, given: Type, stated: Type) -> bool {
    let is_logical = |class| {
        !matches!(
            class,
            StorageClass::PhysicalStorageBuffer | StorageClass::Generic | StorageClass::CrossWorkgroup
        )
    };
    let Some((given, stated)) = cx.as_pointer(given).zip(cx.as_pointer(stated)) else { return false };
    given != stated && is_logical(stated.0) && (given.1 == stated.1 || are_twins(cx, given.1, stated.1))
}

/// Makes the type of a chain or a copy follow from its base, and has an access convert between layouts.
pub(super) fn follow(func: &mut Function, cx: &mut Context, op: Op) -> Option<()> {
    let (data, first) = (func[op].clone(), *func[op].operands.first()?);
    let (storage, held) = cx.as_pointer(func.type_of(cx, first))?;
    let copy = |cursor: &mut Cursor, value: Value, ty| cursor.op(OpKind::CopyLogical, ty, &[value], &[]);
    match (data.kind, data.as_plain_chain()) {
        (OpKind::Store, _) => {
            let value =
                data.operands.get(1).copied().filter(|&it| are_twins(cx, func.type_of(cx, it), held))?;
            let value = copy(&mut Cursor::before(func, cx, op), value, held);
            func.operands_mut(op)[1] = value;
        }
        (OpKind::Load, _) => {
            data.result().filter(|&it| are_twins(cx, func[it].ty, held))?;
            let cursor = &mut Cursor::before(func, cx, op);
            let load = cursor.func.insert_copy(cursor.at, op);
            let value = cursor.func[load].result()?;
            cursor.func[value].ty = held;
            cursor.func.rewrite(op, OpKind::CopyLogical, [value][..].into(), Default::default());
        }
        (OpKind::CopyObject, _) | (_, Some(_)) => {
            let part = crate::support::type_at(cx, held, &data.operands[1..])?;
            let (result, ty) = (data.result()?, cx.pointer_type(storage, part));
            can_stand_for(cx, ty, func[result].ty).then(|| func[result].ty = ty)?;
        }
        _ => {}
    }
    Some(())
}

/// Whether two types differ, and seem to do so only in layout. The verifier has the last word.
fn are_twins(cx: &Context, a: Type, b: Type) -> bool {
    let is_aggregate = |ty| matches!(cx.type_kind(ty), TypeKind::Struct { .. } | TypeKind::Array { .. });
    a != b && is_aggregate(a) && is_aggregate(b) && cx.part_count(a) == cx.part_count(b)
}
