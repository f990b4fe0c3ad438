//! Refuses the uses of memory that are well typed and that SPIR-V or Vulkan still forbids.
//!
//! It runs after pointers are legalised and the optimiser is done, since those remove such uses from
//! what HLSL compilers hand in.

use crate::manager::Analyses;
use crate::support::error_at_use;
use crate::{Changed, FuncContext};
use spirl_ir::spv::{MemoryAccess, StorageClass};
use spirl_ir::{
    Api, Contents, Context, Error, ErrorKind, GlobalKind, Literals, Module, Op, OpKind, Role, Type, TypeKind,
};

pub fn check_memory(module: &mut Module, analyses: &mut Analyses) -> Result<Changed, Error> {
    let is_vulkan = module.env.api() == Api::Vulkan;
    if is_vulkan {
        check_initializers(module)?;
    }
    let facts = analyses.facts(module);
    for index in 0..module.funcs().len() {
        let (func, cx) = module.edit(module.funcs()[index]);
        let cx = &FuncContext::new(func, cx, facts);
        let fault = |op| odd_alignment(cx, op).or_else(|| is_vulkan.then(|| forbidden_access(cx, op))?);
        let wanted = |kind| is_plain_access(kind) || is_vulkan && kind.is(Role::ATOMIC);
        if cx.func.ops_of(wanted).any(|(op, _)| fault(op).is_some())
            && let Some((op, why)) =
                cx.func.ops().filter(|&op| wanted(cx.func[op].kind)).find_map(|op| Some((op, fault(op)?)))
        {
            return Err(cx.func.error_at(
                cx.cx,
                op,
                ErrorKind::Invalid,
                format!("`{}` {why}", cx.func[op].kind),
            ));
        }
    }
    Ok(false)
}

fn is_plain_access(kind: OpKind) -> bool {
    matches!(kind, OpKind::Load | OpKind::Store | OpKind::CopyMemory)
}

fn odd_alignment(cx: &FuncContext, op: Op) -> Option<String> {
    let data = Some(&cx.func[op]).filter(|data| data.literals != Literals::NONE)?;
    // A copy may have a mask for each of its pointers.
    let mut words = cx.cx.literals(data.literals).iter();
    while let Some(&mask) = words.next() {
        if MemoryAccess(mask).contains(MemoryAccess::Aligned)
            && let Some(bytes) = words.next().filter(|bytes| !bytes.is_power_of_two())
        {
            return Some(format!("is aligned to {bytes}, which is not a power of two"));
        }
    }
    None
}

fn forbidden_access(cx: &FuncContext, op: Op) -> Option<String> {
    let data = &cx.func[op];
    let pointer = data.pointer()?;
    let (storage, held) = cx.cx.as_pointer(cx.type_of(pointer))?;
    let writes = !matches!(data.kind, OpKind::Load | OpKind::AtomicLoad);
    if writes && storage == StorageClass::Uniform && cx.is_read_only(pointer) {
        return Some("writes to a uniform buffer, which can only be read".into());
    }
    ends_in_runtime_array(cx.cx, held)
        .then(|| format!("takes all of `{}`, whose length only the host knows", cx.cx.type_name(held)))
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

fn check_initializers(module: &Module) -> Result<(), Error> {
    let cx = &module.cx;
    for variable in cx.declared() {
        let global = cx.global(variable);
        let GlobalKind::Variable { initializer: Some(first) } = global.kind else { continue };
        let is_null = matches!(cx.global(first).kind, GlobalKind::Null | GlobalKind::Scalar(0));
        let why = match cx.storage_class(global.ty) {
            None | Some(StorageClass::Private | StorageClass::Output) => continue,
            Some(StorageClass::Workgroup) if is_null => continue,
            Some(StorageClass::Workgroup) => "Workgroup memory start only as `null`".to_owned(),
            Some(storage) => format!("no {storage} variable have one"),
        };
        let message = format!("`{}` has an initialiser, but Vulkan lets {why}", cx.global_name(variable));
        return Err(error_at_use(module, variable, ErrorKind::Invalid, message));
    }
    Ok(())
}
