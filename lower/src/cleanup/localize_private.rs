//! Makes a `Private` variable local where only one entry point's own function uses it.
//!
//! That function runs once for each invocation, so the two live equally long, and a local can be
//! promoted. The variable must be used only to load, to store and to index.

use crate::Changed;
use crate::support::{forget_in_debug_information, is_exported};
use rustc_hash::FxHashMap;
use spirl_ir::spv::StorageClass;
use spirl_ir::{
    Context, Error, Func, Function, GlobalKind, Module, OpData, OpKind, Role, Type, Value, ValueMap, Walk,
};

#[derive(Clone, Copy, PartialEq)]
enum Usage {
    Unused,
    OnlyIn(Func),
    Other,
}

pub fn localize_private(module: &mut Module) -> Result<Changed, Error> {
    let cx = &module.cx;
    let is_private = |&value: &Value| {
        let global = cx.global(value);
        matches!(global.kind, GlobalKind::Variable { .. })
            && matches!(cx.as_pointer(global.ty), Some((StorageClass::Private, _)))
            && !is_exported(cx, global.decorations)
    };
    if !cx.declared().any(|value| is_private(&value)) {
        return Ok(false);
    }
    let mut usages = vec![Usage::Other; cx.global_count()];
    cx.declared().filter(is_private).for_each(|value| usages[value.index()] = Usage::Unused);
    let mut is_called = Vec::new();
    for &func in module.funcs() {
        note_usages(&module[func], cx, func, &mut usages, &mut is_called);
    }
    for value in cx.declared().filter(|&value| !cx.is_debug_information(value)) {
        cx.global(value).kind.operands().iter().for_each(|operand| usages[operand.index()] = Usage::Other);
    }

    let (mut changed, mut owned) = (false, FxHashMap::<Func, Vec<Value>>::default());
    for value in cx.declared() {
        if let Usage::OnlyIn(func) = usages[value.index()] {
            owned.entry(func).or_default().push(value);
        }
    }
    is_called.iter().for_each(|func| _ = owned.remove(func));
    for start in module.entry_points.iter().map(|entry| entry.func).collect::<Vec<_>>() {
        if let Some(variables) = owned.remove(&start) {
            let (func, cx) = module.edit(start);
            localize(func, cx, &variables);
            variables.iter().for_each(|&variable| cx.erase_global(variable));
            changed = true;
        }
    }
    if !changed {
        return Ok(false);
    }
    let is_gone = |cx: &Context, value: Value| value.is_global() && cx.global(value).is_erased();
    forget_in_debug_information(&mut module.cx, is_gone);
    module
        .entry_points
        .iter_mut()
        .for_each(|entry| entry.interface.retain(|&value| !is_gone(&module.cx, value)));
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        func.retain_records(|record| !record.operands.iter().any(|&value| is_gone(cx, value)));
    }
    Ok(true)
}

fn note_usages(func: &Function, cx: &Context, id: Func, usages: &mut [Usage], called: &mut Vec<Func>) {
    let mut roots = ValueMap::new(func, None);
    for data in func.ops().map(|op| &func[op]).filter(|data| !data.kind.is(Role::NUMERIC)) {
        for (index, &operand) in data.operands.iter().enumerate() {
            called.extend(cx.as_function(operand));
            let root = if operand.is_global() { Some(operand) } else { roots[operand] };
            let usage = root.map(|root| &mut usages[root.index()]);
            let Some(usage) = usage.filter(|usage| **usage != Usage::Other) else { continue };
            let is_plain = index == 0
                && (data.kind.is(Role::CHAIN) || matches!(data.kind, OpKind::Load | OpKind::Store));
            *usage = if is_plain && [Usage::Unused, Usage::OnlyIn(id)].contains(usage) {
                Usage::OnlyIn(id)
            } else {
                Usage::Other
            };
            if let (true, Some(pointer)) = (is_plain && data.kind.is(Role::CHAIN), data.result()) {
                roots[pointer] = root;
            }
        }
    }
}

fn localize(func: &mut Function, cx: &mut Context, variables: &[Value]) {
    let start = func.start(func.entry());
    let mut locals = FxHashMap::default();
    for &variable in variables {
        let global = cx.global(variable).clone();
        let local = func.insert_value(
            start,
            OpData::new(OpKind::Variable, global.kind.operands()),
            local_pointer(cx, global.ty),
        );
        (func[local].name, func[local].decorations) = (global.name, global.decorations);
        locals.insert(variable, local);
    }
    let mut walk = Walk::new(func);
    while let Some(op) = walk.next_op(func) {
        if let Some(&local) =
            func[op].operands.first().filter(|it| it.is_global()).and_then(|it| locals.get(it))
        {
            func.operands_mut(op)[0] = local;
        }
        if let Some((chain, pointer)) = func[op].as_plain_chain().zip(func[op].result())
            && cx.storage_class(func[pointer].ty) == Some(StorageClass::Private)
            && cx.storage_class(func.type_of(cx, chain.base)) == Some(StorageClass::Function)
        {
            func[pointer].ty = local_pointer(cx, func[pointer].ty);
        }
    }
}

fn local_pointer(cx: &mut Context, ty: Type) -> Type {
    cx.as_pointer(ty).map_or(ty, |(_, pointee)| cx.pointer_type(StorageClass::Function, pointee))
}
