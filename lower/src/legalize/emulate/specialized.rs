//! Computes in the code what a module computes from specialisation constants in a type that is emulated.
//!
//! A formula is more than `OpSpecConstantOp` can say. The driver folds it all the same.

use super::everywhere;
use super::lacks::{Lacks, is_made_of};
use crate::cleanup::dead_globals::dead_globals;
use crate::support::{Synth, error_at_use, forget_in_debug_information};
use rustc_hash::FxHashSet;
use spirl_ir::spv::Opcode;
use spirl_ir::{Error, ErrorKind, GlobalKind, Module, OpKind, Value};

/// How deep constants are followed.
const MAX_DEPTH: u32 = 64;

pub(super) fn compute_in_code(module: &mut Module, lacks: &Lacks) -> Result<(), Error> {
    let (cx, mut moving) = (&module.cx, FxHashSet::default());
    let is_lacking = |value: Value| is_made_of(cx, cx.global(value).ty, &|ty| lacks.lacks(ty));
    let mut all: Vec<Value> = cx.declared().collect();
    all.retain(|&it| !cx.global(it).is_variable() && !cx.is_debug_information(it));
    for &value in &all {
        if is_lacking(value)
            || cx.global(value).kind.operands().iter().any(|it| moving.contains(it) || is_lacking(*it))
        {
            moving.insert(value);
        }
    }
    if moving.is_empty() {
        return Ok(());
    }
    everywhere(module, &|_, _, op| op.operands.iter().any(|it| moving.contains(it)), &mut |s, op| {
        let operands = op.operands.iter().map(|&it| computed(s, it, &moving, MAX_DEPTH));
        s.set_operands(&operands.collect::<Result<Vec<_>, _>>()?);
        Ok(None)
    })?;
    forget_in_debug_information(&mut module.cx, |_, value| moving.contains(&value));
    for id in module.funcs().to_vec() {
        module[id].retain_records(|record| !record.operands.iter().any(|it| moving.contains(it)));
    }
    dead_globals(module)?;
    let Some(left) = module.cx.declared().find(|it| moving.contains(it)) else { return Ok(()) };
    let message =
        format!("the constant `{}` needs a type that the target lacks", module.cx.global_name(left));
    Err(error_at_use(module, left, ErrorKind::Unsupported, message)
        .with_help("give it its value now, or make it 32 bits wide"))
}

fn computed(s: &Synth, value: Value, moving: &FxHashSet<Value>, depth: u32) -> Result<Value, Error> {
    let kind = moving.contains(&value).then(|| s.cx(|cx| cx.global(value).kind.clone()));
    let Some(GlobalKind::Generic { opcode, operands, literals }) = kind.filter(|_| depth > 0) else {
        return Ok(value);
    };
    s.spend(1)?;
    let literals = s.cx(|cx| cx.literals(literals).to_vec());
    let (kind, literals) = match (opcode, &literals[..]) {
        (Opcode::SpecConstantOp, [inner, rest @ ..]) => (OpKind::core(Opcode(*inner as u16)), rest),
        (Opcode::SpecConstantComposite, rest) => (OpKind::CompositeConstruct, rest),
        _ => return Ok(value),
    };
    let operands =
        operands.iter().map(|&it| computed(s, it, moving, depth - 1)).collect::<Result<Vec<_>, _>>()?;
    Ok(s.op_with(kind, s.ty(value), &operands, literals))
}
