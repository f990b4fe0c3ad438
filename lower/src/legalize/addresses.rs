//! Gives a shader that uses buffer addresses its addressing model, and each such access its alignment.
//!
//! ```text
//! load %address    =>    load %address, Aligned(4)
//! ```
//!
//! That is the size of the largest scalar that is moved, the least that Vulkan takes.

use super::sized_copies::SIZED_COPY;
use crate::Changed;
use crate::support::{Synth, expand_where, first_mask_length, functions, load_and_store};
use spirl_ir::layout::Sizes;
use spirl_ir::spv::{AddressingModel, MemoryAccess, StorageClass};
use spirl_ir::{Contents, Context, Error, Function, KindSet, Module, OpData, OpKind, Value};

pub fn legalize_addresses(module: &mut Module) -> Result<Changed, Error> {
    if !module.cx.may_hold(Contents::ADDRESS) {
        return Ok(false);
    }
    let mut changed = module.addressing() == AddressingModel::Logical && uses_addresses(module);
    if changed {
        module.set_addressing(AddressingModel::PhysicalStorageBuffer64);
    }
    let split = |cx: &Context, func: &Function, op: &OpData| {
        op.kind == OpKind::CopyMemory && lacks_alignment(cx, func, op)
    };
    changed |= expand_where(module, &const { KindSet::of(&[OpKind::CopyMemory]) }, split, |s, op| {
        Ok(load_and_store(s, op))
    })?;
    const ACCESSES: KindSet = KindSet::of(&[OpKind::Load, OpKind::Store, SIZED_COPY]);
    let wanted = |cx: &Context, func: &Function, op: &OpData| {
        matches!(op.kind, OpKind::Load | OpKind::Store | SIZED_COPY) && lacks_alignment(cx, func, op)
    };
    Ok(expand_where(module, &ACCESSES, wanted, |s, op| Ok(align(s, op)))? || changed)
}

fn uses_addresses(module: &Module) -> bool {
    let cx = &module.cx;
    let has_address = |ty| cx.holds(cx.as_pointer(ty).map_or(ty, |it| it.1), Contents::ADDRESS);
    cx.declared().any(|value| has_address(cx.global(value).ty))
        || functions(module).any(|func| {
            let mut values = func.ops_unordered().flat_map(|(_, op)| op.operands.iter().chain(op.results()));
            values.any(|&value| cx.holds(func.type_of(cx, value), Contents::ADDRESS))
        })
}

/// Each pointer of an access, with the literals that go with it. One mask serves both sides of a copy.
fn sides<'a>(cx: &'a Context, op: &'a OpData) -> impl Iterator<Item = (Value, &'a [u32])> {
    let literals = cx.literals(op.literals());
    let (first, second) = literals.split_at(first_mask_length(literals));
    let count = if matches!(op.kind, OpKind::Load | OpKind::Store) { 1 } else { 2 };
    op.operands.iter().copied().zip([first, if second.is_empty() { first } else { second }]).take(count)
}

fn lacks_alignment(cx: &Context, func: &Function, op: &OpData) -> bool {
    sides(cx, op).any(|(pointer, words)| {
        words.len() < 2
            && matches!(
                cx.as_pointer(func.type_of(cx, pointer)),
                Some((StorageClass::PhysicalStorageBuffer, _))
            )
    })
}

fn align(s: &Synth, op: &OpData) -> Option<Value> {
    let words = s.look(|func, cx| {
        let held = sides(cx, op).filter_map(|(pointer, _)| cx.as_pointer(func.type_of(cx, pointer)));
        let bytes = held.map(|(_, ty)| Sizes::least(cx).of(ty).align as u32).min().unwrap_or(1);
        let aligned = |(_, words): (_, &[u32])| {
            [
                words.first().copied().unwrap_or(0) | MemoryAccess::Aligned.0,
                words.get(1).copied().unwrap_or(bytes),
            ]
        };
        let literals = cx.literals(op.literals());
        let masks = if literals.len() > first_mask_length(literals) { 2 } else { 1 };
        sides(cx, op).take(masks).flat_map(aligned).collect::<Vec<_>>()
    });
    s.set_literals(&words);
    None
}
