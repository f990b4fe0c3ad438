//! Erases the functions and module-level values that nothing uses.
//!
//! What the host sees stays, unless the pass for its kind is run: bindings, inputs, outputs,
//! specialisation constants with an id, and exports. Debug information stays too, but keeps no variable or function alive.

use crate::Changed;
use crate::support::{forget_in_debug_information, is_exported};
use spirl_ir::spv::{BuiltIn, Decoration, StorageClass};
use spirl_ir::{Context, Error, GlobalKind, Module, Spare, TypeKind, Value};

pub fn dead_globals(module: &mut Module) -> Result<Changed, Error> {
    erase_unused(module, |_, _| false)
}

pub fn dead_bindings(module: &mut Module) -> Result<Changed, Error> {
    erase_unused(module, |cx, value| {
        cx.decoration(cx.global(value).decorations, Decoration::Binding).is_some()
    })
}

/// Outputs stay, since the next stage may expect them. So does an input that makes the shader run for each sample.
pub fn dead_inputs(module: &mut Module) -> Result<Changed, Error> {
    erase_unused(module, |cx, value| {
        cx.storage_class(cx.global(value).ty) == Some(StorageClass::Input) && !asks_for_samples(cx, value)
    })
}

fn asks_for_samples(cx: &Context, input: Value) -> bool {
    let asks = |list| {
        let built_in = cx.decoration_word(list, Decoration::BuiltIn).map(BuiltIn);
        matches!(built_in, Some(BuiltIn::SampleId | BuiltIn::SamplePosition))
            || cx.decoration(list, Decoration::Sample).is_some()
    };
    let held = cx.as_pointer(cx.global(input).ty).map(|(_, held)| cx.type_kind(cx.innermost_element(held)));
    asks(cx.global(input).decorations)
        || matches!(held, Some(TypeKind::Struct { members }) if members.iter().any(|it| asks(it.decorations)))
}

pub fn dead_spec_constants(module: &mut Module) -> Result<Changed, Error> {
    erase_unused(module, |cx, value| matches!(cx.global(value).kind, GlobalKind::Spec(_)))
}

/// `may_go` picks what is erased if unused although the host sees it.
fn erase_unused(module: &mut Module, may_go: fn(&Context, Value) -> bool) -> Result<Changed, Error> {
    let live = live_globals(module, may_go);
    let is_live = |value: Value| live[value.index()];
    let dead: Vec<Value> = module.cx.declared().filter(|&value| !is_live(value)).collect();
    let dead_functions: Vec<_> =
        module.funcs().iter().copied().filter(|&func| !is_live(module[func].value())).collect();
    if dead.is_empty() && dead_functions.is_empty() {
        return Ok(false);
    }
    let is_gone = |cx: &Context, value: Value| is_weakly_held(cx, value) && !is_live(value);
    forget_in_debug_information(&mut module.cx, is_gone);
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        let is_kept = |&value: &Value| {
            !value.is_global() || !cx.global(value).is_declared() || live.get(value.index()) != Some(&false)
        };
        func.retain_records(|record| record.operands.iter().all(is_kept));
    }
    module.entry_points.iter_mut().for_each(|entry| entry.interface.retain(|&value| is_live(value)));
    dead.iter().for_each(|&value| module.cx.erase_global(value));
    module.retain_functions(|_, func| is_live(func.value()));
    Ok(true)
}

fn is_weakly_held(cx: &Context, value: Value) -> bool {
    cx.global(value).is_variable() || cx.as_function(value).is_some()
}

fn is_seen_outside(cx: &Context, value: Value) -> bool {
    let global = cx.global(value);
    let has = |kind| cx.decoration(global.decorations, kind).is_some();
    let is_internal =
        matches!(cx.storage_class(global.ty), Some(StorageClass::Private | StorageClass::Workgroup));
    // Workgroup blocks share their memory, so the initialiser of one is that of all.
    let initializes_others = has(Decoration::Aliased) && !global.kind.operands().is_empty();
    (global.is_variable() && (!is_internal || initializes_others))
        || cx.ext_set_of(value).is_some()
        || has(Decoration::SpecId)
        || has(Decoration::BuiltIn)
        || is_exported(cx, global.decorations)
}

fn live_globals(module: &Module, may_go: fn(&Context, Value) -> bool) -> Spare<bool> {
    let cx = &module.cx;
    let mut pending: Spare<Value> =
        cx.declared().filter(|&value| is_seen_outside(cx, value) && !may_go(cx, value)).collect();
    pending.extend(module.entry_points.iter().map(|entry| module[entry.func].value()));
    let functions = module.funcs().iter().map(|&func| &module[func]);
    pending.extend(functions.filter(|func| is_exported(cx, func.decorations())).map(|func| func.value()));
    // Types and decorations are not traced. They name few values, and those cost no code.
    pending.extend(cx.decoration_parameters());
    for ty in cx.types() {
        match cx.type_kind(ty) {
            TypeKind::Array { length, .. } => pending.push(*length),
            TypeKind::Generic { operands, .. } => pending.extend(operands),
            _ => {}
        }
    }

    let (mut live, mut is_named) =
        (Spare::filled(false, cx.global_count()), Spare::filled(false, cx.global_count()));
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value.index()], true) {
            continue;
        }
        let is_debug = cx.is_debug_information(value);
        pending.extend(
            cx.global(value)
                .kind
                .operands()
                .iter()
                .filter(|&&operand| !(is_debug && is_weakly_held(cx, operand))),
        );
        if let Some(func) = cx.as_function(value).filter(|&func| module.has_func(func)) {
            pending.extend(module[func].modes().iter().flat_map(|mode| &mode.values));
            for (_, data) in module[func].ops_unordered() {
                for &operand in &data.operands {
                    if operand.is_global() && !std::mem::replace(&mut is_named[operand.index()], true) {
                        pending.push(operand);
                    }
                }
            }
        }
    }
    live
}
