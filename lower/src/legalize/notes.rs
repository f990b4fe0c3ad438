//! Refuses debug and non-semantic instructions that stand where SPIR-V has no place for them.

use crate::Changed;
use crate::support::functions;
use rustc_hash::FxHashMap;
use spirl_ir::spv::{Opcode, ShaderDebug};
use spirl_ir::{Context, Error, ErrorKind, GlobalKind, Module, OpKind, Value};

const EXT_INST: OpKind = OpKind::core(Opcode::ExtInst);

pub fn check_notes(module: &mut Module) -> Result<Changed, Error> {
    let cx = &module.cx;
    for func in functions(module).filter(|func| func.may_have(EXT_INST)) {
        for (op, data) in func.ops_of(|kind| kind == EXT_INST) {
            let ([set], number) = (data.unpack(), cx.literals(data.literals()).first());
            if let Some(&number) =
                number.filter(|&&it| cx.is_debug_set(set) && !ShaderDebug(it).describes_code())
            {
                let message = format!("{} can stand only outside functions", ShaderDebug(number));
                return Err(func
                    .error_at(cx, op, ErrorKind::Invalid, message)
                    .with_help("make it a `global`"));
            }
        }
    }
    let mut looks_ahead = false;
    for value in cx.declared() {
        let GlobalKind::Generic { opcode: Opcode::ExtInst, operands, literals } = &cx.global(value).kind
        else {
            continue;
        };
        if let Some(&number) = cx.literals(*literals).first()
            && ShaderDebug(number).describes_code()
            && cx.is_debug_information(value)
            && is_note(cx, value)
        {
            let message = format!(
                "`{}` is a {}, which can stand only inside a function",
                cx.global_name(value),
                ShaderDebug(number)
            );
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        looks_ahead =
            looks_ahead || operands.iter().any(|&it| it.index() >= value.index() && is_note(cx, it));
    }
    match looks_ahead.then(|| find_cycle(cx)).flatten() {
        Some(value) => {
            let message = format!(
                "`{}` names itself through a cycle, and OpExtInst can't refer forward",
                cx.global_name(value)
            );
            Err(Error::new(ErrorKind::Invalid, message)
                .with_help("make one of them an OpExtInstWithForwardRefsKHR"))
        }
        None => Ok(false),
    }
}

/// Whether it is a non-semantic instruction whose operands must all come before it.
fn is_note(cx: &Context, value: Value) -> bool {
    matches!(cx.global(value).kind, GlobalKind::Generic { opcode: Opcode::ExtInst, .. })
        && cx
            .ext_set_of(value)
            .and_then(|set| cx.as_str(set))
            .is_some_and(|set| set.starts_with("NonSemantic."))
}

fn find_cycle(cx: &Context) -> Option<Value> {
    // Whether each that has been reached is still being searched.
    let mut is_open = FxHashMap::default();
    let mut stack: Vec<_> =
        cx.declared().filter(|&value| is_note(cx, value)).map(|value| (value, true)).collect();
    while let Some((value, enters)) = stack.pop() {
        match (enters, is_open.get(&value)) {
            (false, _) => _ = is_open.insert(value, false),
            (_, Some(true)) => return Some(value),
            (_, Some(false)) => {}
            (_, None) => {
                is_open.insert(value, true);
                stack.push((value, false));
                stack.extend(
                    cx.global(value)
                        .kind
                        .operands()
                        .iter()
                        .filter(|&&it| is_note(cx, it))
                        .map(|&it| (it, true)),
                );
            }
        }
    }
    None
}
