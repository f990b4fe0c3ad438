//! Moves a module with cooperative matrices, which demand it, to the Vulkan memory model.

use crate::Changed;
use crate::support::{filtered, functions, has_decoration, has_op, retype};
use spirl_ir::spv::{Decoration, MemoryModel, Opcode, StorageClass};
use spirl_ir::{Attribute, Context, Error, Module, OpKind, Type, TypeKind};

pub fn choose_memory_model(module: &mut Module) -> Result<Changed, Error> {
    let cx = &module.cx;
    let is_matrix =
        |ty| matches!(cx.type_kind(ty), TypeKind::Generic { opcode: Opcode::TypeCooperativeMatrixKHR, .. });
    let has_matrices = || {
        has_op(module, |op| op.kind == OpKind::CooperativeMatrixStoreKHR)
            || functions(module)
                .any(|func| func.ops().flat_map(|op| func[op].results()).any(|&it| is_matrix(func[it].ty)))
    };
    let moves = module.memory_model == MemoryModel::GLSL450 && cx.types().any(is_matrix) && has_matrices();
    if moves {
        lift_member_marks(module);
        spirl_builder::adopt_vulkan_memory_model(module);
    }
    Ok(moves)
}

/// Moves `Coherent` and `Volatile` from members to every buffer, where the change of model looks for them.
fn lift_member_marks(module: &mut Module) {
    for kind in [Decoration::Coherent, Decoration::Volatile] {
        let was_marked = retype(module, |cx, ty| {
            let TypeKind::Struct { mut members } = cx.type_kind(ty).clone() else { return None };
            members.iter().any(|member| has_decoration(cx, member.decorations, kind)).then_some(())?;
            members.iter_mut().for_each(|it| it.decorations = filtered(cx, it.decorations, |it| it != kind));
            Some((TypeKind::Struct { members }, cx.type_data(ty).decorations))
        });
        let cx = &mut module.cx;
        for value in cx.declared().filter(|_| was_marked).collect::<Vec<_>>() {
            if is_storage_buffer(cx, cx.global(value).ty) {
                let marks = cx.with_decoration(cx.global(value).decorations, Attribute::new(kind, &[]));
                cx.declared_mut(value).decorations = marks;
            }
        }
    }
}

fn is_storage_buffer(cx: &Context, pointer: Type) -> bool {
    cx.storage_class(pointer) == Some(StorageClass::StorageBuffer)
        || cx.as_pointer(pointer).is_some_and(|(_, held)| cx.is_buffer_block(cx.one_descriptor(held)))
}
