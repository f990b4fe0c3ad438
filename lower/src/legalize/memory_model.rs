//! Moves a module with cooperative matrices, which demand it, to the Vulkan memory model.

use crate::Changed;
use crate::support::{functions, has_op};
use spirl_ir::spv::{Capability, MemoryModel, Opcode};
use spirl_ir::{Contents, Error, Module, OpKind, TypeKind};

pub fn choose_memory_model(module: &mut Module) -> Result<Changed, Error> {
    let cx = &module.cx;
    let is_matrix =
        |ty| matches!(cx.type_kind(ty), TypeKind::Generic { opcode: Opcode::TypeCooperativeMatrixKHR, .. });
    let has_matrices = || {
        has_op(module, |op| op.kind == OpKind::CooperativeMatrixStoreKHR)
            || functions(module)
                .any(|func| func.ops().flat_map(|op| func[op].results()).any(|&it| is_matrix(func[it].ty)))
    };
    let moves = module.memory_model() == MemoryModel::GLSL450
        && (module.capabilities().contains(&Capability::CooperativeMatrixKHR)
            || cx.may_hold(Contents::GENERIC) && cx.types().any(is_matrix) && has_matrices());
    if moves {
        spirl_builder::adopt_vulkan_memory_model(module);
    }
    Ok(moves)
}
