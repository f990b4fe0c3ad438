//! Computes signed remainders from quotients.
//!
//! Vulkan leaves the remainder of negative numbers undefined, but not their quotient. That holds for
//! the operation of a specialisation constant too, whose operands the host may make negative.

use crate::Changed;
use crate::support::{Synth, as_spec_op, spec_op, splat};
use spirl_ir::spv::Opcode;
use spirl_ir::{Context, OpData, OpKind, Type, Value};

/// What takes the place of an `srem` or an `smod`.
pub fn in_code(s: &Synth, op: &OpData) -> Value {
    let (operands, ty) = (op.unpack(), s.result_type());
    let remainder = s.cx(|cx| Remainder::new(cx, op.kind == OpKind::SMod, operands, ty));
    remainder.build(|opcode, ty, operands| s.op(OpKind::core(opcode), ty, operands))
}

/// Rewrites each specialisation constant that is a signed remainder.
pub fn in_constants(cx: &mut Context) -> Changed {
    let as_remainder = |value| match as_spec_op(cx, value)? {
        (opcode @ (Opcode::SRem | Opcode::SMod), &[a, b]) => Some((value, opcode == Opcode::SMod, [a, b])),
        _ => None,
    };
    let found: Vec<_> = cx.declared().filter_map(as_remainder).collect();
    for &(value, is_modulo, operands) in &found {
        let remainder = Remainder::new(cx, is_modulo, operands, cx.global(value).ty);
        let last = remainder.build(|opcode, ty, operands| {
            let kind = spec_op(cx, opcode, operands);
            cx.declare(ty, kind)
        });
        // Types and code name the old value, so that becomes the last step.
        cx.declared_mut(value).kind = cx.global(last).kind.clone();
        cx.erase_global(last);
    }
    !found.is_empty()
}

struct Remainder {
    operands: [Value; 2],
    ty: Type,
    /// For `smod`, which has the sign of the divisor: the zero of `ty`, and the type of a comparison with it.
    modulo: Option<(Value, Type)>,
}

impl Remainder {
    fn new(cx: &mut Context, is_modulo: bool, operands: [Value; 2], ty: Type) -> Self {
        let modulo = is_modulo.then(|| (splat(cx, ty, 0), cx.vector_type(Type::BOOL, cx.lanes(ty).1)));
        Self { operands, ty, modulo }
    }

    /// Makes each step with `op`. Every shader may have them all in a specialisation constant.
    fn build(self, mut op: impl FnMut(Opcode, Type, &[Value]) -> Value) -> Value {
        let Self { operands: [a, b], ty, modulo } = self;
        let quotient = op(Opcode::SDiv, ty, &[a, b]);
        let multiple = op(Opcode::IMul, ty, &[quotient, b]);
        let remainder = op(Opcode::ISub, ty, &[a, multiple]);
        let Some((zero, bools)) = modulo else { return remainder };
        let signs = op(Opcode::BitwiseXor, ty, &[remainder, b]);
        let differs = op(Opcode::SLessThan, bools, &[signs, zero]);
        let is_left = op(Opcode::INotEqual, bools, &[remainder, zero]);
        let is_off = op(Opcode::LogicalAnd, bools, &[differs, is_left]);
        let moved = op(Opcode::IAdd, ty, &[remainder, b]);
        op(Opcode::Select, ty, &[is_off, moved, remainder])
    }
}
