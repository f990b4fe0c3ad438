//! What names a function or a variable from outside the code.

use rustc_hash::FxHashSet;
use spirl_ir::spv::{Decoration, LinkageType, Opcode, ShaderDebug};
use spirl_ir::{Context, Decorations, Func, GlobalKind, Module, Name, Type, Value};

/// Whether decorations offer something to other modules.
pub fn is_exported(cx: &Context, decorations: Decorations) -> bool {
    let linkage = cx.decoration(decorations, Decoration::LinkageAttributes);
    linkage.is_some_and(|linkage| linkage.literals.last() != Some(&LinkageType::Import.0))
}

/// The functions that something other than code names.
pub fn roots(module: &Module) -> Vec<Func> {
    let cx = &module.cx;
    let named = cx
        .declared()
        .filter(|&value| !cx.is_debug_information(value))
        .flat_map(|value| cx.global(value).kind.operands().iter().copied());
    let named = named.chain(cx.decoration_parameters()).filter_map(|value| cx.as_function(value));
    let exported = module.funcs().iter().copied().filter(|&func| is_exported(cx, module[func].decorations()));
    module
        .entry_points
        .iter()
        .map(|entry| entry.func)
        .chain(exported)
        .chain(named)
        .filter(|&func| module.has_func(func))
        .collect()
}

/// Puts `DebugInfoNone` where debug information names something that is about to go.
pub fn forget_in_debug_information(cx: &mut Context, is_gone: impl Fn(&Context, Value) -> bool) {
    let mut none = None;
    for value in cx.declared().filter(|&value| cx.is_debug_information(value)).collect::<Vec<_>>() {
        let mut kind = cx.global(value).kind.clone();
        let GlobalKind::Generic { operands, .. } = &mut kind else { continue };
        let set = operands[0];
        for operand in operands.iter_mut() {
            if is_gone(cx, *operand) {
                if none.is_none_or(|none| cx.ext_set_of(none) != Some(set)) {
                    let literals = cx.intern_literals(&[ShaderDebug::DebugInfoNone.0]);
                    none = Some(cx.declare(
                        Type::VOID,
                        GlobalKind::Generic { opcode: Opcode::ExtInst, operands: [set].into(), literals },
                    ));
                }
                *operand = none.unwrap_or(*operand);
            }
        }
        cx.declared_mut(value).kind = kind;
    }
}

/// Numbers the functions and variables of a kernel whose names are taken.
///
/// Drivers that go through LLVM take those of one name to be one, and would call the wrong function.
pub fn distinguish_names(module: &mut Module) {
    let (mut taken, mut number) = (FxHashSet::default(), 0);
    let mut distinct = |cx: &mut Context, name: Name| {
        let mut text = cx.name(name).to_owned();
        while !text.is_empty() && !taken.insert(text.clone()) {
            number += 1;
            text = format!("{}.{number}", cx.name(name));
        }
        if text == cx.name(name) { name } else { cx.add_name(&text) }
    };
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        func.name = func.name.map(|name| distinct(cx, name));
    }
    let cx = &mut module.cx;
    for value in cx.declared().filter(|&value| cx.global(value).is_variable()).collect::<Vec<_>>() {
        cx.declared_mut(value).name = cx.global(value).name.map(|name| distinct(cx, name));
    }
}
