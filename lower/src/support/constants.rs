//! Making constants and specialisation constants, and reading them.

use spirl_ir::spv::Opcode;
use spirl_ir::{Context, GlobalKind, Literals, Type, TypeKind, Value};

/// The constant of a scalar or vector type with these bits in each lane.
pub fn splat(cx: &mut Context, ty: Type, bits: u64) -> Value {
    let (element, count) = cx.lanes(ty);
    let lane = cx.scalar(element, bits);
    if count == 1 { lane } else { cx.composite(ty, &vec![lane; count as usize]) }
}

/// Whether `bits` are those of a negative number of type `ty`.
#[inline]
pub fn is_negative(cx: &Context, ty: Type, bits: u64) -> bool {
    matches!(*cx.type_kind(ty), TypeKind::Int { width, signed: true } if bits >> (width - 1) == 1)
}

/// Declares a composite that may have specialisation constants among its parts.
pub fn spec_composite(cx: &mut Context, ty: Type, parts: &[Value]) -> Value {
    let (opcode, literals) = (Opcode::SpecConstantComposite, Literals::NONE);
    cx.declare(ty, GlobalKind::Generic { opcode, operands: parts.into(), literals })
}

/// What a specialisation constant is that applies `operation` to `operands`.
pub fn spec_op(cx: &mut Context, operation: Opcode, operands: &[Value]) -> GlobalKind {
    let literals = cx.intern_literals(&[operation.0.into()]);
    GlobalKind::Generic { opcode: Opcode::SpecConstantOp, operands: operands.into(), literals }
}

/// The operation and the operands of a module-level value that is an `OpSpecConstantOp`.
pub fn as_spec_op(cx: &Context, value: Value) -> Option<(Opcode, &[Value])> {
    match &cx.global(value).kind {
        GlobalKind::Generic { opcode: Opcode::SpecConstantOp, operands, literals } => {
            Some((Opcode(*cx.literals(*literals).first()? as u16), operands))
        }
        _ => None,
    }
}
