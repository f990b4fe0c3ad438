//! For the passes that replace variables by others.

use super::forget_in_debug_information;
use spirl_ir::{Context, Module, Type, TypeKind, Value};

/// Erases variables, and what names them from outside the code. No op may use them any more.
pub fn erase_variables(module: &mut Module, variables: impl IntoIterator<Item = Value>) {
    variables.into_iter().for_each(|variable| module.cx.erase_global(variable));
    let is_gone = |cx: &Context, value: Value| value.is_global() && cx.global(value).is_erased();
    forget_in_debug_information(&mut module.cx, is_gone);
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        func.retain_records(|record| !record.operands.iter().any(|&value| is_gone(cx, value)));
    }
    let cx = &mut module.cx;
    module.entry_points.iter_mut().for_each(|entry| entry.interface.retain(|&value| !is_gone(cx, value)));
    // A buffer names its counter in a decoration.
    for value in cx.declared().collect::<Vec<_>>() {
        let mut list = cx.decorations(cx.global(value).decorations).to_vec();
        if list.extract_if(.., |it| it.values.iter().any(|&named| is_gone(cx, named))).count() > 0 {
            cx.declared_mut(value).decorations = cx.intern_decorations(&list);
        }
    }
}

/// The type that has the arrays of `whole` around `new`.
pub fn with_innermost(cx: &mut Context, whole: Type, new: Type) -> Type {
    let mut kind = cx.type_kind(whole).clone();
    let (TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element, .. }) = &mut kind else {
        return new;
    };
    *element = with_innermost(cx, *element, new);
    cx.intern_type(kind)
}
