//! Makes an invocation's own memory start as zero, by initialisers, and makes undef zero.

use crate::Changed;
use crate::support::replace_undefs;
use spirl_ir::spv::{Decoration, Opcode, StorageClass};
use spirl_ir::{Contents, Context, Error, GlobalKind, Module, OpKind, Type, TypeKind, Value};

pub fn zero_locals(module: &mut Module) -> Result<Changed, Error> {
    let mut changed = false;
    let zero_for = |cx: &mut Context, pointer: Type| zero_of(cx, cx.as_pointer(pointer)?.1);
    for variable in uninitialized(&module.cx, StorageClass::Private) {
        let ty = module.cx.global(variable).ty;
        let initializer = zero_for(&mut module.cx, ty);
        module.cx.declared_mut(variable).kind = GlobalKind::Variable { initializer };
        changed |= initializer.is_some();
    }
    for id in module.funcs().to_vec() {
        let (func, cx) = module.edit(id);
        for op in func.ops().collect::<Vec<_>>() {
            if let (OpKind::Variable, Some(pointer), true) =
                (func[op].kind, func[op].result(), func[op].operands.is_empty())
            {
                let zero = zero_for(cx, func[pointer].ty);
                func.operands_mut(op).extend(zero);
                changed |= zero.is_some();
            }
            // A lane that a shuffle leaves open becomes a copy of the first.
            if func[op].kind == OpKind::VectorShuffle && cx.literals(func[op].literals()).contains(&u32::MAX)
            {
                let lanes =
                    cx.literals(func[op].literals()).iter().map(|&it| if it == u32::MAX { 0 } else { it });
                func[op].set_literals(cx.intern_literals(&lanes.collect::<Vec<_>>()));
                changed = true;
            }
        }
    }
    Ok(replace_undefs(module, zero_of) || changed)
}

/// The zero of a type that has one.
pub(super) fn zero_of(cx: &mut Context, ty: Type) -> Option<Value> {
    let has_zero = |cx: &Context| {
        let mut inner = ty;
        while let TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } = *cx.type_kind(inner) {
            inner = element;
        }
        match *cx.type_kind(inner) {
            TypeKind::Void => false,
            TypeKind::Generic { opcode, .. } => {
                matches!(opcode, Opcode::TypeFloat | Opcode::TypeCooperativeMatrixKHR)
            }
            _ => !cx.holds(ty, Contents::HANDLE | Contents::POINTER | Contents::ADDRESS | Contents::GENERIC),
        }
    };
    has_zero(cx).then(|| cx.null(ty))
}

pub(super) fn uninitialized(cx: &Context, storage: StorageClass) -> Vec<Value> {
    let is_one = |&value: &Value| {
        let global = cx.global(value);
        global.kind == GlobalKind::Variable { initializer: None }
            && cx.storage_class(global.ty) == Some(storage)
            && cx.decoration(global.decorations, Decoration::LinkageAttributes).is_none()
    };
    cx.declared().filter(is_one).collect()
}
