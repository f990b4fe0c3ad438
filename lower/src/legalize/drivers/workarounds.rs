//! The rewrites that a target has to ask for. They come last, since other passes make undefs and dead ends.

use crate::Changed;
use crate::support::{replace_undefs, unsupported};
use spirl_ir::spv::{Capability, StorageClass};
use spirl_ir::{Contents, Context, Error, Event, Function, Module, OpData, OpKind, Type, Workaround};

pub fn apply_workarounds(module: &mut Module) -> Result<Changed, Error> {
    let Some(target) = module.target() else { return Ok(false) };
    let [single, unnamed, returns, nulls] = [
        Workaround::SingleEntryPoint,
        Workaround::UnnamedInterface,
        Workaround::NoUnreachableInLoops,
        Workaround::NullForUndef,
    ]
    .map(|workaround| target.workarounds.contains(&workaround));
    if single && module.entry_points.len() > 1 {
        let names: Vec<_> = module.entry_points.iter().map(|entry| format!("`{}`", entry.name)).collect();
        let message = format!("the target takes one entry point a module, and this has {}", names.join(", "));
        return Err(unsupported(message).with_help("compile them one at a time, as `--entry` does"));
    }
    let mut changed = unnamed && unname_interface(&mut module.cx);
    for func in if returns { module.funcs().to_vec() } else { Vec::new() } {
        let (func, cx) = module.edit(func);
        changed |= return_from_dead_ends(func, cx);
    }
    Ok(changed | (nulls && null_for_undef(module)))
}

fn unname_interface(cx: &mut Context) -> Changed {
    let mut changed = false;
    for value in cx.declared().collect::<Vec<_>>() {
        if matches!(cx.storage_class(cx.global(value).ty), Some(StorageClass::Input | StorageClass::Output)) {
            changed |= cx.declared_mut(value).name.take().is_some();
        }
    }
    changed
}

fn return_from_dead_ends(func: &mut Function, cx: &mut Context) -> Changed {
    let (mut depth, mut dead_ends) = (0, Vec::new());
    for event in func.events() {
        match event {
            Event::Op(op) if func[op].kind == OpKind::Loop => depth += 1,
            Event::End(op) if func[op].kind == OpKind::Loop => depth -= 1,
            Event::Op(op) if func[op].kind == OpKind::Unreachable && depth > 0 => dead_ends.push(op),
            _ => {}
        }
    }
    let result = Some(func.result_type()).filter(|&ty| ty != Type::VOID).map(|ty| cx.undef(ty));
    dead_ends.iter().for_each(|&op| func.overwrite(op, OpData::new(OpKind::Return, result.as_slice())));
    !dead_ends.is_empty()
}

fn null_for_undef(module: &mut Module) -> Changed {
    // Handles and pointers have no null, and a narrow number that is only stored has no constants.
    let narrow = [
        (Capability::Int8, Contents::INT8),
        (Capability::Int16, Contents::INT16),
        (Capability::Float16, Contents::FLOAT16),
    ];
    let lacking = narrow.iter().filter(|(it, _)| module.target().is_some_and(|target| !target.allows(*it)));
    let opaque = Contents::HANDLE | Contents::POINTER | Contents::ADDRESS;
    let barred = lacking.fold(opaque, |all, it| all | it.1);
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        func.retain_records(|record| !record.operands.iter().any(|&value| cx.is_undef(value)));
    }
    replace_undefs(module, |cx, ty| (!cx.holds(ty, barred)).then(|| cx.null(ty)))
}
