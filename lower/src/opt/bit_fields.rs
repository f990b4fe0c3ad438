//! Makes one op of a shift and a mask that pick a field of bits.
//!
//! ```text
//! bitwise_and (ushr %x, 8), 63    =>    bit_field_uextract %x, 8, 6
//! ushr (bitwise_and %x, 0xf0), 4    =>    bit_field_uextract %x, 4, 4
//! ```
//!
//! It runs late, since the folding rules know only the two ops, and `dce` erases the inner one. Only compute shaders
//! change: other stages are often translated to versions of GLSL that lack `bitfieldExtract`.

use crate::manager::{Analyses, each_function};
use crate::{Changed, FuncContext};
use spirl_ir::spv::ExecutionModel;
use spirl_ir::{Api, Decorations, Error, Flags, Literals, Module, Op, OpKind, Type, Value};

pub fn bit_fields(module: &mut Module, analyses: &mut Analyses) -> Result<Changed, Error> {
    let is_compute = module.entry_points.iter().all(|entry| entry.model == ExecutionModel::GLCompute);
    if !is_compute || module.is_kernel() || module.env.api() == Api::OpenCl {
        return Ok(false);
    }
    let facts = analyses.facts(module);
    Ok(each_function(module, |module, id| {
        let (func, cx) = module.edit(id);
        let cx = FuncContext::new(func, cx, facts);
        let outer = cx.func.ops_of(|kind| matches!(kind, OpKind::BitwiseAnd | OpKind::ShiftRightLogical));
        let found: Vec<_> = outer.filter_map(|(op, _)| Some((op, field_of(&cx, op)?))).collect();
        for &(op, (whole, offset, count)) in &found {
            let operands = [whole, cx.cx.u32(offset), cx.cx.u32(count)];
            cx.func.rewrite(op, OpKind::BitFieldUExtract, operands[..].into(), Literals::NONE);
        }
        !found.is_empty()
    }))
}

/// The value that an op takes a field of, with the field's offset and width.
fn field_of(cx: &FuncContext, op: Op) -> Option<(Value, u32, u32)> {
    let (inner, last) = value_and_constant(cx, op)?;
    let maker = cx.func.def_op(inner)?;
    let (offset, mask) = match (cx.func[maker].kind, cx.func[op].kind) {
        (OpKind::ShiftRightLogical, OpKind::BitwiseAnd) => (value_and_constant(cx, maker)?.1, last),
        (OpKind::BitwiseAnd, OpKind::ShiftRightLogical) => {
            (last, value_and_constant(cx, maker)?.1.checked_shr(last)?)
        }
        _ => return None,
    };
    let mask = mask & u32::MAX.checked_shr(offset)?;
    let is_field = mask != 0 && mask.count_ones() == mask.trailing_ones();
    is_field.then_some((value_and_constant(cx, maker)?.0, offset, mask.count_ones()))
}

/// The operands of an unmarked op on a `u32` and a constant.
fn value_and_constant(cx: &FuncContext, op: Op) -> Option<(Value, u32)> {
    let [mut value, mut constant] = cx.func[op].unpack();
    if cx.func[op].kind == OpKind::BitwiseAnd && value.is_global() {
        (value, constant) = (constant, value);
    }
    let (bits, result) = (cx.cx.as_u32(constant)?, cx.func[op].result()?);
    let is_bare = cx.func[op].flags() == Flags::NONE && cx.func[result].decorations == Decorations::NONE;
    (is_bare && cx.type_of(value) == Type::U32 && cx.func[result].ty == Type::U32).then_some((value, bits))
}
