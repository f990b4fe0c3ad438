//! Builds in code the constants that have an address in them, such as a table of pointers to other tables.

use crate::legalize::untyped::webs::has_pointer;
use crate::support::{Synth, as_spec_op};
use rustc_hash::FxHashMap;
use spirl_ir::spv::StorageClass;
use spirl_ir::{Error, Func, GlobalKind, Module, OpKind, Value};

/// How deep such constants may name each other.
const MAX_DEPTH: u32 = 64;

pub fn build_in_code(module: &mut Module, id: Func) -> Result<(), Error> {
    let (func, cx) = module.edit(id);
    let (mut built, ops) = (FxHashMap::default(), func.ops().collect::<Vec<_>>());
    for &op in &ops {
        for (at, &old) in func[op].operands.clone().iter().enumerate().filter(|it| it.1.is_global()) {
            let new = build(&Synth::before(func, cx, ops[0]), old, &mut built, 0)?;
            if new != old {
                func.operands_mut(op)[at] = new;
            }
        }
    }
    Ok(())
}

fn build(s: &Synth, value: Value, built: &mut FxHashMap<Value, Value>, depth: u32) -> Result<Value, Error> {
    if let Some(&known) = built.get(&value) {
        return Ok(known);
    } else if depth > MAX_DEPTH {
        return s.refuse("constants point to each other too deeply");
    }
    let (ty, kind) = s.cx(|cx| (cx.global(value).ty, cx.global(value).kind.clone()));
    let is_wanted = |&it: &Value| s.cx(|cx| has_pointer(cx, cx.global(it).ty));
    let parts = |built: &mut _| -> Result<Vec<Value>, Error> {
        kind.operands().iter().map(|&part| build(s, part, built, depth + 1)).collect()
    };
    let new = match (&kind, s.cx(|cx| as_spec_op(cx, value).map(|it| it.0))) {
        _ if !kind.operands().iter().any(is_wanted) => value,
        (GlobalKind::Variable { .. }, _) if s.storage(value) == Some(StorageClass::UniformConstant) => {
            let copy = s.local(s.pointee(value), None);
            // It may point to itself.
            built.insert(value, s.op(OpKind::Bitcast, ty, &[copy]));
            s.effect(OpKind::Store, &[copy, parts(built)?[0]], &[]);
            built[&value]
        }
        (GlobalKind::Variable { .. }, _) => value,
        (_, Some(operation)) => s.op(OpKind::core(operation), ty, &parts(built)?),
        _ => s.construct(ty, &parts(built)?),
    };
    Ok(*built.entry(value).or_insert(new))
}
