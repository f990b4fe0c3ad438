//! Refuses the uses of memory that are well typed and that SPIR-V or Vulkan still forbids.
//!
//! It runs after pointers are legalised and the optimiser is done, since those remove such uses from
//! what HLSL compilers hand in.

use crate::Changed;
use crate::support::{error_at_use, functions};
use spirl_ir::analysis::Region;
use spirl_ir::spv::StorageClass;
use spirl_ir::{
    Api, Contents, Context, Error, ErrorKind, Function, Module, OpData, OpKind, Role, Type, TypeKind,
};

pub fn check_memory(module: &mut Module) -> Result<Changed, Error> {
    if module.env.api() != Api::Vulkan {
        return Ok(false);
    }
    let (cx, wanted) = (&module.cx, |kind: OpKind| is_plain_access(kind) || kind.is(Role::ATOMIC));
    for func in functions(module) {
        let fault = |data: &OpData| forbidden_access(cx, func, data);
        if func.ops_of(wanted).any(|(_, data)| fault(data).is_some())
            && let Some((op, why)) =
                func.ops().filter(|&op| wanted(func[op].kind)).find_map(|op| Some((op, fault(&func[op])?)))
        {
            return Err(func.error_at(cx, op, ErrorKind::Invalid, format!("`{}` {why}", func[op].kind)));
        }
    }
    Ok(false)
}

/// Refuses a variable whose length no host can set.
pub fn check_variables(module: &mut Module) -> Result<Changed, Error> {
    let cx = &module.cx;
    let is_unsized = |pointer| {
        use StorageClass as Class;
        cx.as_pointer(pointer).is_some_and(|(class, ty)| {
            matches!(
                class,
                Class::Function | Class::Private | Class::Workgroup | Class::Input | Class::Output
            ) && ends_in_runtime_array(cx, ty)
        })
    };
    if !cx.may_hold(Contents::OPEN_LENGTH) || !cx.types().skip(Type::FIXED_COUNT).any(is_unsized) {
        return Ok(false);
    }
    let message = |ty| {
        format!(
            "a `{}` can't be a variable: only a buffer gives a runtime array its length",
            cx.type_name(ty)
        )
    };
    if let Some(variable) =
        cx.declared().find(|&it| cx.global(it).is_variable() && is_unsized(cx.global(it).ty))
    {
        return Err(error_at_use(module, variable, ErrorKind::Invalid, message(cx.global(variable).ty)));
    }
    for func in functions(module) {
        let mut locals = func
            .ops()
            .filter(|&op| func[op].kind == OpKind::Variable)
            .filter_map(|op| Some((op, func[func[op].result()?].ty)));
        if let Some((op, ty)) = locals.find(|&(_, ty)| is_unsized(ty)) {
            return Err(func.error_at(cx, op, ErrorKind::Invalid, message(ty)));
        }
    }
    Ok(false)
}

fn is_plain_access(kind: OpKind) -> bool {
    matches!(kind, OpKind::Load | OpKind::Store | OpKind::CopyMemory)
}

#[inline]
fn forbidden_access(cx: &Context, func: &Function, data: &OpData) -> Option<String> {
    let pointer = data.pointer()?;
    let (storage, held) = cx.as_pointer(func.type_of(cx, pointer))?;
    let writes = !matches!(data.kind, OpKind::Load | OpKind::AtomicLoad);
    if writes
        && storage == StorageClass::Uniform
        && func.region(cx, func.root(cx, pointer)) == Region::Constant
    {
        return Some("writes to a uniform buffer, which can only be read".into());
    }
    ends_in_runtime_array(cx, held)
        .then(|| format!("takes all of `{}`, whose length only the host knows", cx.type_name(held)))
}

fn ends_in_runtime_array(cx: &Context, ty: Type) -> bool {
    cx.holds(ty, Contents::OPEN_LENGTH)
        && match cx.type_kind(ty) {
            TypeKind::RuntimeArray { .. } => true,
            &TypeKind::Array { element, .. } => ends_in_runtime_array(cx, element),
            TypeKind::Struct { members } => {
                members.last().is_some_and(|last| ends_in_runtime_array(cx, last.ty))
            }
            _ => false,
        }
}
