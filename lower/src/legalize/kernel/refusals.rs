//! Refuses, before anything is changed, what a shader has and no kernel can.

use crate::support::{as_spec_op, error_at_use, functions, is_cooperative_matrix, unsupported};

use spirl_ir::spv::{Capability, ExecutionModel, Opcode, StorageClass};
use spirl_ir::{Contents, Error, ErrorKind, Module, Value};

pub fn refuse_the_impossible(module: &Module) -> Result<(), Error> {
    let (cx, env) = (&module.cx, module.env);
    if let Some(entry) = module.entry_points.iter().find(|entry| entry.model != ExecutionModel::GLCompute) {
        return Err(unsupported(format!("{env} has no {} stage, which `{}` is", entry.model, entry.name)));
    }
    if env.is_embedded() && !module.target().is_some_and(|target| target.lists(Capability::Int64)) {
        return Err(unsupported(format!(
            "a kernel's addresses need the Int64 capability, which {env} may lack"
        ))
        .with_help("choose the full profile, or list Int64 in the target"));
    }
    for func in functions(module) {
        let is_matrix = |&value: &Value| {
            let ty = func.type_of(cx, value);
            is_cooperative_matrix(cx, cx.as_pointer(ty).map_or(ty, |(_, pointee)| pointee))
        };
        if let Some(op) =
            func.ops().find(|&op| func[op].operands.iter().chain(func[op].results()).any(is_matrix))
        {
            return Err(func.error_at(
                cx,
                op,
                ErrorKind::Unsupported,
                format!("{env} has no cooperative matrices"),
            ));
        }
    }
    let quantizes = |&value: &_| matches!(as_spec_op(cx, value), Some((Opcode::QuantizeToF16, _)));
    if let Some(value) = cx.declared().find(quantizes) {
        let message = format!("`{}` specialises QuantizeToF16, which {env} lacks", cx.global_name(value));
        return Err(error_at_use(module, value, ErrorKind::Unsupported, message));
    }
    for value in cx.declared().filter(|&value| cx.global(value).is_variable()) {
        let global = cx.global(value);
        let fault = match cx.as_pointer(global.ty) {
            None => "is untyped",
            Some((_, ty)) if cx.holds(ty, Contents::HANDLE) => "is an image or a sampler",
            Some((StorageClass::Workgroup, ty)) if cx.is_block(ty) => "is a view of workgroup memory",
            Some((StorageClass::Workgroup, _)) if !global.kind.operands().is_empty() => {
                "is workgroup memory with an initialiser"
            }
            Some((
                StorageClass::StorageBuffer
                | StorageClass::Uniform
                | StorageClass::PushConstant
                | StorageClass::Private
                | StorageClass::Workgroup
                | StorageClass::Input,
                _,
            )) => continue,
            _ => "is in a storage class of shaders",
        };
        let message = format!("`{}` {fault}, which can't be lowered for {env}", cx.global_name(value));
        return Err(error_at_use(module, value, ErrorKind::Unsupported, message));
    }
    Ok(())
}
