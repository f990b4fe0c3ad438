//! Makes an image op's `Offset` a `ConstOffset` once it is a constant, and drops one that is zero.
//!
//! ```text
//! image_sample %t, %uv, Offset(vec2<i32>(1, 0))    =>    image_sample %t, %uv, ConstOffset(vec2<i32>(1, 0))
//! ```
//!
//! Vulkan takes an `Offset` only on a gather, yet HLSL's front ends write one wherever the source has a variable.

use crate::manager::{Changed, FuncContext};
use spirl_ir::grammar::{Class, OperandKind, mask_bits};
use spirl_ir::spv::ImageOperands as Mask;
use spirl_ir::{Context, GlobalKind, List, OpData, Role, Value};

pub fn constant_offsets(cx: &mut FuncContext) -> Changed {
    let offsets = cx
        .func
        .ops_of(|kind| kind.is(Role::IMAGE))
        .filter_map(|(op, data)| Some((op, position_of(cx.cx, data, Mask::Offset)?)));
    let constants: Vec<_> = offsets.filter(|&(op, at)| cx.cx.is_constant(cx.func[op].operands[at])).collect();
    for &(op, position) in &constants {
        let data = &mut cx.func[op];
        let mut literals = List::from_slice(cx.cx.literals(data.literals()));
        // The two bits are neighbours, so the operands keep their order.
        literals[0] &= !Mask::Offset.0;
        if is_zero(cx.cx, data.operands[position]) {
            data.operands.remove(position);
        } else {
            literals[0] |= Mask::ConstOffset.0;
        }
        data.set_literals(cx.cx.intern_literals(if literals[0] == 0 { &[] } else { &literals }));
    }
    !constants.is_empty()
}

/// Which operand of an image op goes with a bit of its mask.
#[inline]
pub fn position_of(cx: &Context, data: &OpData, bit: Mask) -> Option<usize> {
    let mask = *cx.literals(data.literals()).first().filter(|&word| word & bit.0 != 0)?;
    let operands =
        data.kind.instruction().filter(|it| it.class == Class::Image && data.kind.has_row())?.operands;
    let fixed = operands.iter().position(|operand| operand.kind == OperandKind::ImageOperands)?;
    let earlier = mask_bits(mask & (bit.0 - 1)).filter_map(|it| OperandKind::ImageOperands.enumerant(it));
    Some(fixed + earlier.map(|it| it.parameters.len()).sum::<usize>())
}

fn is_zero(cx: &Context, constant: Value) -> bool {
    match &cx.global(constant).kind {
        GlobalKind::Composite(parts) => parts.iter().all(|&part| is_zero(cx, part)),
        kind => matches!(kind, GlobalKind::Null | GlobalKind::Scalar(0)),
    }
}
