//! Makes the built-ins that change while an invocation runs `Volatile`, as Vulkan demands.
//!
//! A trace may move an invocation to another lane, and a reported hit shortens the ray.

use spirl_ir::analysis::{CallGraph, globals_used};
use spirl_ir::spv::{BuiltIn, Decoration, ExecutionModel, MemoryAccess, MemoryModel};
use spirl_ir::{Attribute, Module, OpKind, Value};

const OF_LANES: [BuiltIn; 9] = [
    BuiltIn::SMIDNV,
    BuiltIn::WarpIDNV,
    BuiltIn::SubgroupSize,
    BuiltIn::SubgroupLocalInvocationId,
    BuiltIn::SubgroupEqMask,
    BuiltIn::SubgroupGeMask,
    BuiltIn::SubgroupGtMask,
    BuiltIn::SubgroupLeMask,
    BuiltIn::SubgroupLtMask,
];

#[inline]
pub(super) fn mark_changing_built_ins(module: &mut Module) {
    if module.entry_points.iter().any(|entry| may_move(entry.model)) {
        mark(module);
    }
}

fn may_move(model: ExecutionModel) -> bool {
    matches!(
        model,
        ExecutionModel::RayGenerationKHR
            | ExecutionModel::ClosestHitKHR
            | ExecutionModel::MissKHR
            | ExecutionModel::IntersectionKHR
            | ExecutionModel::CallableKHR
    )
}

fn mark(module: &mut Module) {
    let (graph, cx, mut changing) = (CallGraph::new(module), &module.cx, Vec::<Value>::new());
    for entry in module.entry_points.iter().filter(|entry| may_move(entry.model)) {
        let used = globals_used(module, &graph, entry.func);
        changing.extend(cx.declared().filter(|value| {
            let built_in =
                cx.decoration_word(cx.global(*value).decorations, Decoration::BuiltIn).map(BuiltIn);
            let changes = |it| {
                OF_LANES.contains(&it)
                    || (it, entry.model) == (BuiltIn::RayTmaxKHR, ExecutionModel::IntersectionKHR)
            };
            used.contains(value) && built_in.is_some_and(changes)
        }));
    }
    if module.memory_model() != MemoryModel::Vulkan {
        for variable in changing {
            let (cx, demand) = (&mut module.cx, Attribute::new(Decoration::Volatile, &[]));
            cx.declared_mut(variable).decorations =
                cx.with_decoration(cx.global(variable).decorations, demand);
        }
        return;
    }
    // That model has an operand in place of the decoration.
    for id in module.funcs().to_vec().into_iter().filter(|_| !changing.is_empty()) {
        let (func, cx) = module.edit(id);
        for op in func.ops().filter(|&op| func[op].kind == OpKind::Load).collect::<Vec<_>>() {
            if func[op].pointer().is_some_and(|pointer| changing.contains(&func.root(cx, pointer))) {
                let mut words = cx.literals(func[op].literals()).to_vec();
                words.resize(words.len().max(1), 0);
                words[0] |= MemoryAccess::Volatile.0;
                func.set_literals(op, cx.intern_literals(&words));
            }
        }
    }
}
