//! What specialisation constants, and the values computed from them, come to.

use crate::spv::Opcode;
use crate::{Context, GlobalKind, List, OpKind, Operands, Type, Value, ops};
use rustc_hash::FxHashMap;

/// The longest composite that is spelled out from one repeated part.
const MAX_REPEATS: u32 = 4096;

/// Module-level values and structs, each with what takes its place.
#[doc(hidden)]
#[derive(Default)]
pub struct Substitutes {
    pub values: FxHashMap<Value, Value>,
    pub structs: FxHashMap<Type, Type>,
}

impl Substitutes {
    pub fn value(&self, value: Value) -> Value {
        std::iter::successors(Some(value), |value| self.values.get(value).copied()).last().unwrap_or(value)
    }

    pub fn ty(&self, ty: Type) -> Type {
        std::iter::successors(Some(ty), |ty| self.structs.get(ty).copied()).last().unwrap_or(ty)
    }
}

/// What each declared value comes to if the chosen constants have their defaults.
#[doc(hidden)]
pub fn fold_constants(cx: &mut Context, is_frozen: impl Fn(Value) -> bool) -> Substitutes {
    let mut folded = Substitutes::default();
    // A declared value may name a later one, so each waits for its operands.
    let mut is_entered = vec![false; cx.global_count()];
    let mut stack: Vec<_> =
        cx.declared().filter(|&it| !cx.global(it).is_variable()).map(|it| (it, false)).collect();
    while let Some((value, is_ready)) = stack.pop() {
        if is_ready {
            let plain = evaluate(cx, value, &folded, is_frozen(value));
            folded.values.extend(plain.map(|plain| (value, plain)));
        } else if !std::mem::replace(&mut is_entered[value.index()], true) {
            stack.push((value, true));
            stack.extend(cx.global(value).kind.operands().iter().map(|&operand| (operand, false)));
        }
    }
    folded
}

fn evaluate(cx: &mut Context, value: Value, folded: &Substitutes, is_frozen: bool) -> Option<Value> {
    let global = cx.global(value);
    let (ty, operands): (_, Operands) =
        (global.ty, global.kind.operands().iter().map(|&it| folded.value(it)).collect());
    let are_plain = operands.iter().all(|&operand| cx.is_constant(operand) || cx.is_undef(operand));
    match global.kind {
        GlobalKind::Spec(bits) if is_frozen => Some(cx.scalar(ty, bits)),
        GlobalKind::Generic { opcode: Opcode::SpecConstantComposite, .. } if are_plain => {
            Some(cx.composite(ty, &operands))
        }
        GlobalKind::Generic { opcode: Opcode::SpecConstantCompositeReplicateEXT, .. } if are_plain => {
            let count = cx.part_count(ty).filter(|&count| count <= MAX_REPEATS)?;
            Some(cx.composite(ty, &operands.repeat(count as usize)))
        }
        GlobalKind::Generic { opcode: Opcode::SpecConstantOp, literals, .. } => {
            let literals = List::from_slice(cx.literals(literals));
            let (&opcode, literals) = literals.split_first()?;
            let kind = OpKind::core(Opcode(opcode as u16));
            match (kind, operands.first().and_then(|&condition| cx.as_bool(condition))) {
                (OpKind::Select, Some(condition)) => Some(operands[if condition { 1 } else { 2 }]),
                (OpKind::CompositeExtract, _) if !are_plain => part_of(cx, operands[0], literals, folded),
                _ => ops::fold(cx, kind, &operands, literals, ty),
            }
        }
        _ => None,
    }
}

/// A part of a composite whose other parts are still open.
fn part_of(cx: &Context, whole: Value, path: &[u32], folded: &Substitutes) -> Option<Value> {
    path.iter().try_fold(whole, |whole, &index| match &cx.global(whole).kind {
        GlobalKind::Generic { opcode: Opcode::SpecConstantComposite, operands, .. } => {
            operands.get(index as usize).map(|&part| folded.value(part))
        }
        _ => None,
    })
}
