//! Makes integer expressions of specialisation constants into specialisation constants themselves.
//!
//! ```text
//! %n = imul @tile, 4    =>    @n = OpSpecConstantOp IMul @tile, 4
//! ```
//!
//! The driver then works them out once. Only what every shader may have is used, at 32 and 64 bits,
//! and no division or shift that some specialisation could make undefined. naga reads no such constant, so a module
//! that may be meant for it stays as it is.

use crate::manager::{Analyses, each_function};
use crate::sink::fold::can_fold;
use crate::support::is_beyond_webgpu;
use crate::{Changed, FuncContext};
use rustc_hash::FxHashMap;
use spirl_ir::spv::Opcode;
use spirl_ir::{Context, Decorations, Error, GlobalKind, Module, Op, OpKind, Type, Value, Walk};

pub fn spec_constant_ops(module: &mut Module, analyses: &mut Analyses) -> Result<Changed, Error> {
    let (cx, mut known) = (&module.cx, None);
    if !cx.declared().any(|value| matches!(cx.global(value).kind, GlobalKind::Spec(_)))
        || !is_beyond_webgpu(cx)
    {
        return Ok(false);
    }
    let facts = analyses.facts(module);
    Ok(each_function(module, |module, id| {
        let (func, cx) = module.edit(id);
        let (mut walk, cx, mut changed) = (Walk::new(func), &mut FuncContext::new(func, cx, facts), false);
        while let Some(op) = walk.next_op(cx.func) {
            if changed {
                cx.func.resolve_operands(op);
            }
            let takes_globals = cx.func[op].operands.iter().all(|operand| operand.is_global());
            let Some(key) = takes_globals.then(|| as_spec_op(cx, op)).flatten() else { continue };
            let known = known.get_or_insert_with(|| declared_spec_ops(cx.cx));
            let value = *known.entry(key).or_insert_with_key(|(ty, kind)| cx.cx.declare(*ty, kind.clone()));
            cx.func.replace_op(op, value);
            changed = true;
        }
        cx.func.end_resolving_walk();
        changed
    }))
}

fn declared_spec_ops(cx: &Context) -> FxHashMap<(Type, GlobalKind), Value> {
    let all = cx.declared().map(|value| (cx.global(value), value));
    let plain = all.filter(|(global, _)| global.decorations == Decorations::NONE && is_spec_op(&global.kind));
    plain.map(|(global, value)| ((global.ty, global.kind.clone()), value)).collect()
}

fn is_spec_op(kind: &GlobalKind) -> bool {
    matches!(kind, GlobalKind::Generic { opcode: Opcode::SpecConstantOp, .. })
}

fn is_spec(cx: &Context, value: Value) -> bool {
    cx.global_kind(value).is_some_and(|kind| {
        is_spec_op(kind)
            || matches!(
                kind,
                GlobalKind::Spec(_) | GlobalKind::Generic { opcode: Opcode::SpecConstantComposite, .. }
            )
    })
}

fn as_spec_op(cx: &mut FuncContext, op: Op) -> Option<(Type, GlobalKind)> {
    let (data, context) = (&cx.func[op], &*cx.cx);
    let result = data.result()?;
    let is_wide = |ty| [Type::BOOL, Type::U32, Type::I32, Type::U64, Type::I64].contains(&ty);
    let is_fit = |&operand: &Value| {
        (is_spec(context, operand) || context.is_constant(operand))
            && is_wide(context.lanes(cx.type_of(operand)).0)
    };
    let ty = Some(cx.func[result].ty).filter(|&ty| is_wide(ty))?;
    if !data.operands.iter().all(is_fit)
        || !data.operands.iter().any(|&operand| is_spec(context, operand))
        || !can_fold(cx, op)
    {
        return None;
    }
    let second = data.operands.get(1).and_then(|&second| context.as_bits(second));
    let is_allowed = match data.kind {
        OpKind::UDiv | OpKind::UMod => second.is_some_and(|divisor| divisor != 0),
        OpKind::ShiftLeftLogical | OpKind::ShiftRightLogical | OpKind::ShiftRightArithmetic => {
            second.is_some_and(|shift| shift < 32)
        }
        OpKind::IAdd
        | OpKind::ISub
        | OpKind::IMul
        | OpKind::SNegate
        | OpKind::CompositeExtract
        | OpKind::Select => true,
        OpKind::BitwiseAnd | OpKind::BitwiseOr | OpKind::BitwiseXor | OpKind::Not => true,
        // The logical ops and the integer comparisons.
        kind => (Opcode::LogicalEqual..=Opcode::SLessThanEqual).contains(&kind.opcode()?),
    };
    let opcode = data.kind.opcode().filter(|_| is_allowed)?;
    let (operands, literals) =
        (data.operands[..].into(), [&[opcode.0.into()], context.literals(data.literals())].concat());
    Some((
        ty,
        GlobalKind::Generic {
            opcode: Opcode::SpecConstantOp,
            operands,
            literals: cx.cx.intern_literals(&literals),
        },
    ))
}
