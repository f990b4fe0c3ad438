//! Replaces a negative constant index of an access chain by zero.
//!
//! Folding can uncover one in code that never runs. Running it would be undefined either way, but
//! the validator refuses the constant.

use crate::Changed;
use crate::support::{expand_where, is_negative};
use spirl_ir::spv::{AddressingModel, StorageClass};
use spirl_ir::{Context, Error, Function, KindSet, Module, OpData, Role, Value};

pub fn legalize_indices(module: &mut Module) -> Result<Changed, Error> {
    // Where a pointer is an address, a negative index means what it says.
    if matches!(module.addressing(), AddressingModel::Physical32 | AddressingModel::Physical64) {
        return Ok(false);
    }
    let cx = &module.cx;
    if !(0..cx.global_count()).any(|index| is_negative_constant(cx, Value::global(index))) {
        return Ok(false);
    }
    let has_one = |cx: &Context, func: &Function, op: &OpData| {
        op.as_chain().is_some_and(|chain| {
            chain.indices.iter().any(|&index| is_negative_constant(cx, index))
                && cx.storage_class(func.type_of(cx, chain.base)) != Some(StorageClass::PhysicalStorageBuffer)
        })
    };
    expand_where(module, &const { KindSet::with_role(Role::ANY_CHAIN) }, has_one, |s, op| {
        let (mut operands, count) =
            (op.operands.clone(), op.as_chain().map_or(0, |chain| chain.indices.len()));
        for index in
            operands.iter_mut().rev().take(count).filter(|index| s.cx(|cx| is_negative_constant(cx, **index)))
        {
            *index = s.int(s.ty(*index), 0);
        }
        s.set_operands(&operands);
        Ok(None)
    })
}

#[inline]
fn is_negative_constant(cx: &Context, index: Value) -> bool {
    cx.as_bits(index).is_some_and(|bits| is_negative(cx, cx.global(index).ty, bits))
}
