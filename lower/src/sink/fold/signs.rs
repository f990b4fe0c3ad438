//! Casts between signed and unsigned integers, which most ops have no need of.
//!
//! ```text
//! iadd (bitcast %x), %y    =>    iadd %x, %y
//! %r: u32 = bitcast (imul %a, %b)    =>    %r: u32 = imul %a, %b
//! ```
//!
//! What is shifted, negated or converted to a float keeps its cast. SPIR-V has no need of it, but naga, and so wgpu,
//! takes the sign of those ops from the operand's type.

use super::{Rewrite, evaluate, made_by};
use crate::FuncContext;
use spirl_ir::{Context, Flags, Literals, Op, OpKind, Operands, Role, Type, TypeKind, Value};

/// Whether two types are integers that differ in no more than their sign.
pub(super) fn are_alike(cx: &Context, a: Type, b: Type) -> bool {
    let shape = |ty| match (cx.type_kind(cx.lanes(ty).0), cx.lanes(ty).1) {
        (&TypeKind::Int { width, .. }, count) => Some((width, count)),
        _ => None,
    };
    shape(a).is_some() && shape(a) == shape(b)
}

/// Whether an op is cheap, and gives the same bits whatever the signs of its operands and its result.
fn gives_any_sign(kind: OpKind) -> bool {
    matches!(kind, OpKind::IAdd | OpKind::ISub | OpKind::IMul | OpKind::Not)
        || matches!(kind, OpKind::BitwiseAnd | OpKind::BitwiseOr | OpKind::BitwiseXor)
}

fn is_shift(kind: OpKind) -> bool {
    matches!(kind, OpKind::ShiftLeftLogical | OpKind::ShiftRightLogical | OpKind::ShiftRightArithmetic)
}

fn takes_any_sign(kind: OpKind) -> bool {
    gives_any_sign(kind)
        || kind.is(Role::CHAIN)
        || matches!(kind, OpKind::IEqual | OpKind::INotEqual)
        || matches!(
            kind,
            OpKind::ULessThan | OpKind::ULessThanEqual | OpKind::UGreaterThan | OpKind::UGreaterThanEqual
        )
        || matches!(
            kind,
            OpKind::SLessThan | OpKind::SLessThanEqual | OpKind::SGreaterThan | OpKind::SGreaterThanEqual
        )
}

/// The op on what its operands were cast from.
pub(super) fn without_casts(cx: &FuncContext, op: Op) -> Option<Rewrite> {
    let data = Some(&cx.func[op]).filter(|data| takes_any_sign(data.kind) || is_shift(data.kind))?;
    let uncast = |value: Value| {
        let source = cx.func.resolve(*cx.func[made_by(cx, value, OpKind::Bitcast)?].operands.first()?);
        are_alike(cx.cx, cx.type_of(source), cx.type_of(value)).then_some(source)
    };
    let mut operands: Operands = data.operands.clone();
    for operand in operands.iter_mut().skip(is_shift(data.kind).into()) {
        *operand = uncast(*operand).unwrap_or(*operand);
    }
    (operands != data.operands).then_some(Rewrite::Op(data.kind, operands, data.literals()))
}

/// A cast as the op that made its operand, with the other sign.
pub(super) fn with_other_sign(cx: &mut FuncContext, cast: Op, ty: Type) -> Option<Rewrite> {
    let [source] = cx.func[cast].unpack();
    let kind = cx.func[cx.func.def_op(source)?].kind;
    let maker = made_by(cx, source, kind).filter(|_| are_alike(cx.cx, cx.type_of(source), ty))?;
    // An op of less precision would be done again in full, or the other way round.
    (cx.func[source].decorations == cx.func[cx.func[cast].result()?].decorations).then_some(())?;
    let mut operands = cx.func[maker].operands.clone();
    if kind == OpKind::Select {
        for choice in operands.iter_mut().skip(1) {
            *choice = evaluate(cx, OpKind::Bitcast, &[*choice], Literals::NONE, ty, Flags::NONE)?;
        }
    }
    (kind == OpKind::Select || gives_any_sign(kind)).then_some(Rewrite::Op(kind, operands, Literals::NONE))
}
