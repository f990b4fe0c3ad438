//! Constant folding, and the rewrites that look only at an op and at what made its operands.
//!
//! ```text
//! iadd 2, 3  =>  5        imul %x, 1  =>  %x        composite_extract (composite_construct %a, %b) 1  =>  %b
//! ```
//!
//! Ops are evaluated by the op table, which declines where the result is undefined or not exact on
//! every device. A specialisation constant is not a constant here.

mod composites;
mod matrices;
mod pointers;
mod rules;
mod signs;

pub(super) use rules::{Classes, Look};

use crate::{Changed, FuncContext};
use spirl_ir::marks::Marks;
use spirl_ir::{Flags, List, Literals, Op, OpKind, Operands, Role, Type, Value, ops};

/// How often one op may be rewritten in a row, so that no two rewrites can undo each other for ever.
const MAX_STEPS: usize = 16;

/// What to make of an op.
enum Rewrite {
    /// A value of the same type that exists already.
    Value(Value),
    /// Another op with the same result.
    Op(OpKind, Operands, Literals),
}

impl Rewrite {
    fn op(cx: &mut FuncContext, kind: OpKind, operands: &[Value], literals: &[u32]) -> Self {
        Self::Op(kind, Operands::from_slice(operands), cx.cx.intern_literals(literals))
    }
}

/// Whether an op is worth a closer look. Most are not.
#[inline(always)]
pub(super) fn may_fold(cx: &FuncContext, kind: OpKind, operands: &[Value], look: Look) -> bool {
    match kind {
        _ if look.has_cast() => true,
        _ if kind.is(Role::CHAIN) => {
            operands.len() == 1 || operands.first().is_some_and(|base| !base.is_global())
        }
        OpKind::Load => cx.facts.is_kernel,
        OpKind::CopyObject | OpKind::Select | OpKind::CompositeExtract => true,
        OpKind::VectorExtractDynamic | OpKind::VectorInsertDynamic => true,
        OpKind::Transpose | OpKind::VectorTimesMatrix | OpKind::MatrixTimesVector => true,
        _ => look.is_constant() || kind.is(Role::REARRANGE) || rules::may_match(kind, look),
    }
}

/// Rewrites an op for as long as that simplifies it, and returns a value that may stand for its result.
/// `look` is kept up with the op.
pub(super) fn reduce(
    cx: &mut FuncContext,
    classes: &mut Classes,
    look: &mut Look,
    op: Op,
    result: Value,
    changed: &mut Changed,
) -> Option<Value> {
    let ty = cx.func[result].ty;
    if !can_fold(cx, op) {
        return fold_marked(cx, op, ty);
    }
    for _ in 0..MAX_STEPS {
        match simplify(cx, op, ty, *look)? {
            Rewrite::Value(value) => return Some(value),
            Rewrite::Op(kind, mut operands, literals) => {
                operands.iter_mut().for_each(|operand| *operand = cx.func.resolve(*operand));
                *look = classes.look_at(cx, &operands);
                cx.func.rewrite(op, kind, operands, literals);
                Marks::of_op(cx.func, op).licences(cx.cx).put_on(cx.func, op);
                *changed = true;
            }
        }
    }
    None
}

/// Whether an op's result means no more than the op table says, so that another may stand for it.
#[inline(always)]
pub fn can_fold(cx: &FuncContext, op: Op) -> bool {
    Marks::of_op(cx.func, op).are_optional(cx.cx) && !has_float_mode(cx, op)
}

#[inline(always)]
fn has_float_mode(cx: &FuncContext, op: Op) -> bool {
    cx.facts.has_float_modes && (cx.func[op].kind.is_float_math() || cx.func[op].kind.converts())
}

/// An op with a demand can only give way to a value that meets it.
#[cold]
fn fold_marked(cx: &mut FuncContext, op: Op, ty: Type) -> Option<Value> {
    let (data, marks) = (cx.func[op].clone(), Marks::of_op(cx.func, op));
    let value = match data.kind {
        _ if has_float_mode(cx, op) => return None,
        OpKind::CopyObject => *data.operands.first()?,
        kind => evaluate(cx, kind, &data.operands, data.literals(), ty, data.flags())?,
    };
    marks.are_met_by(cx.func, cx.cx, value).then_some(value)
}

#[inline]
fn simplify(cx: &mut FuncContext, op: Op, ty: Type, look: Look) -> Option<Rewrite> {
    let data = &cx.func[op];
    let kind = data.kind;
    if look.is_constant() {
        let (operands, literals, flags) = (data.operands.clone(), data.literals(), data.flags());
        if let Some(value) = evaluate(cx, kind, &operands, literals, ty, flags) {
            return Some(Rewrite::Value(value));
        }
    }
    if let Some(rewrite) = look.has_cast().then(|| signs::without_casts(cx, op)).flatten() {
        return Some(rewrite);
    }
    let rewrite = match kind {
        OpKind::Bitcast => rules::simplify(cx, op, ty, look).or_else(|| signs::with_other_sign(cx, op, ty)),
        OpKind::Transpose | OpKind::VectorTimesMatrix | OpKind::MatrixTimesVector => {
            matrices::absorb_transpose(cx, op)
        }
        OpKind::Load => pointers::load_of_table(cx, op),
        OpKind::CopyObject => cx.func[op].operands.first().copied().map(Rewrite::Value),
        OpKind::Select => select(cx, op).or_else(|| rules::simplify(cx, op, ty, look)),
        OpKind::CompositeExtract | OpKind::VectorExtractDynamic | OpKind::VectorInsertDynamic => {
            composites::simplify(cx, op, ty)
        }
        _ if kind.is(Role::REARRANGE) => composites::simplify(cx, op, ty),
        _ if kind.is(Role::CHAIN) => pointers::chain(cx, op),
        _ => rules::simplify(cx, op, ty, look),
    };
    rewrite.filter(|rewrite| !matches!(*rewrite, Rewrite::Value(value) if cx.type_of(value) != ty))
}

/// The constant that an op gives, if its operands are constants.
pub fn evaluate(
    cx: &mut FuncContext,
    kind: OpKind,
    operands: &[Value],
    literals: Literals,
    ty: Type,
    flags: Flags,
) -> Option<Value> {
    // A module that may only store a narrow type reaches it by conversion, and may have no constant of it.
    let is_conversion = matches!(kind, OpKind::FConvert | OpKind::SConvert | OpKind::UConvert);
    if operands.is_empty()
        || !operands.iter().all(|&operand| cx.cx.is_constant(operand))
        || (is_conversion && cx.cx.holds(ty, cx.facts.only_stored))
    {
        return None;
    }
    let literals = List::from_slice(cx.cx.literals(literals));
    // A device's `sin` may differ from ours in the last bits, which only an op that is not strict allows.
    let fold = if (flags & cx.facts.fast_math).contains(Flags::REASSOCIATE) {
        ops::fold_approximately
    } else {
        ops::fold
    };
    fold(cx.cx, kind, operands, &literals, ty)
}

/// A choice between any types, where it is no choice.
fn select(cx: &FuncContext, op: Op) -> Option<Rewrite> {
    let [condition, if_true, if_false] = cx.func[op].unpack();
    let takes_true =
        cx.cx.as_bool(condition).or((if_true == if_false || cx.cx.is_undef(if_false)).then_some(true));
    let takes_true = takes_true.or(cx.cx.is_undef(if_true).then_some(false))?;
    Some(Rewrite::Value(if takes_true { if_true } else { if_false }))
}

/// The op that made `value`, if it is of this kind and nothing about it forbids looking through it.
#[inline]
fn made_by(cx: &FuncContext, value: Value, kind: OpKind) -> Option<Op> {
    let op = cx.func.def_op(value).filter(|&op| cx.func[op].kind == kind)?;
    can_fold(cx, op).then_some(op)
}
