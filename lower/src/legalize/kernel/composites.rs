//! Spells out the ops on composites that the drivers which go through LLVM get wrong.
//!
//! Folding would put them together again, so this comes after it.

use crate::support::{Synth, expand};
use spirl_ir::spv::StorageClass;
use spirl_ir::{Error, KindSet, Module, OpData, OpKind, Role, Type, Value};

pub fn lower_composites(module: &mut Module) -> Result<(), Error> {
    expand(module, &const { KindSet::of(&[OpKind::Load, OpKind::Store]) }, whole_boolean_vector)?;
    expand(
        module,
        &const { KindSet::of(&[OpKind::CompositeConstruct, OpKind::CompositeExtract, OpKind::CompositeInsert]) },
        |s, op| {
            Ok(if op.kind == OpKind::CompositeConstruct { from_lanes(s, op) } else { by_way_of_vector(s, op) })
        },
    )
    .map(drop)
}

/// They can make a vector of scalars only.
fn from_lanes(s: &Synth, op: &OpData) -> Option<Value> {
    let ty = Some(s.result_type()).filter(|&ty| s.lanes(ty).1 as usize > op.operands.len())?;
    let lanes = |&part: &Value| if s.lanes(s.ty(part)).1 == 1 { vec![part] } else { s.parts(part) };
    Some(s.construct(ty, &op.operands.iter().flat_map(lanes).collect::<Vec<_>>()))
}

/// Nor can they reach through an array or struct into a vector in one step.
fn by_way_of_vector(s: &Synth, op: &OpData) -> Option<Value> {
    let (whole, path) = (*op.operands.last()?, s.literals(op));
    let (&lane, outer) = path.split_last().filter(|(_, outer)| !outer.is_empty())?;
    let ty = Some(outer.iter().fold(s.ty(whole), |ty, &index| s.part_type(ty, index)))
        .filter(|&ty| s.lanes(ty).1 > 1)?;
    let vector = s.op_with(OpKind::CompositeExtract, ty, &[whole], outer);
    if op.kind == OpKind::CompositeExtract {
        return Some(s.part(vector, lane));
    }
    let changed = s.op_with(OpKind::CompositeInsert, ty, &[op.named("part")?, vector], &[lane]);
    Some(s.op_with(OpKind::CompositeInsert, s.ty(whole), &[changed, whole], outer))
}

/// They keep a vector of booleans as bits, so a pointer to one lane points to nothing.
fn whole_boolean_vector(s: &Synth, op: &OpData) -> Result<Option<Value>, Error> {
    let [pointer] = op.unpack();
    let accessed = s.ty(pointer);
    let Some((storage, Type::BOOL)) = s.cx(|cx| cx.as_pointer(accessed)) else { return Ok(None) };
    let chain = s.maker(pointer).filter(|it| it.kind.is(Role::CHAIN));
    let Some((&lane, outer @ [base, path @ ..])) = chain.as_ref().and_then(|it| it.operands.split_last())
    else {
        return Ok(None);
    };
    let ty = s.pointee_at(*base, path);
    if s.lanes(ty).1 == 1 {
        return Ok(None);
    }
    if op.kind == OpKind::Store && storage == StorageClass::Workgroup {
        return s.refuse("in a kernel, one lane of a shared vector of booleans can't be written alone");
    }
    let pointer = s.op(OpKind::AccessChain, s.cx(|cx| cx.pointer_type(storage, ty)), outer);
    let memory_operands = s.literals(op);
    let vector = s.op_with(OpKind::Load, ty, &[pointer], &memory_operands);
    if op.kind == OpKind::Load {
        return Ok(Some(s.op(OpKind::VectorExtractDynamic, Type::BOOL, &[vector, lane])));
    }
    let changed = s.op(OpKind::VectorInsertDynamic, ty, &[vector, op.unpack::<2>()[1], lane]);
    s.effect(OpKind::Store, &[pointer, changed], &memory_operands);
    Ok(s.erase())
}
