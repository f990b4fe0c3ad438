//! What an entry point uses, and how large its workgroups are.

use crate::analysis::CallGraph;
use crate::spv::{ExecutionMode, Opcode};
use crate::{Context, Func, GlobalKind, Module, Value};
use rustc_hash::FxHashSet;

/// The module-level values that a function and its callees name, directly or through others.
pub fn globals_used(module: &Module, graph: &CallGraph, start: Func) -> FxHashSet<Value> {
    let reached = graph.reachable([start]);
    let operands =
        reached.keys().flat_map(|func| module[func].ops_unordered()).flat_map(|(_, data)| &data.operands);
    let mut pending: Vec<Value> = operands.copied().filter(|operand| operand.is_global()).collect();
    let mut used = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if used.insert(value) {
            pending.extend(module.cx.global(value).kind.operands());
        }
    }
    used
}

/// The size of an entry point's workgroups, as constants or specialisation constants.
pub fn workgroup_size(module: &mut Module, entry: Func) -> Option<[Value; 3]> {
    let (func, cx) = module.edit(entry);
    let mode = |kind| func.modes.iter().find(|mode| mode.kind == kind);
    match cx.size_constant().map(|value| &cx.global(value).kind) {
        Some(
            kind @ (GlobalKind::Composite(_)
            | GlobalKind::Generic { opcode: Opcode::SpecConstantComposite, .. }),
        ) => kind.operands().try_into().ok(),
        Some(_) => None,
        None => match mode(ExecutionMode::LocalSizeId) {
            Some(mode) => mode.values[..].try_into().ok(),
            None => <[u32; 3]>::try_from(&mode(ExecutionMode::LocalSize)?.literals[..])
                .ok()
                .map(|size| size.map(|it| cx.u32(it))),
        },
    }
}

/// The parts of the constant that is the `WorkgroupSize` built-in.
pub fn size_constant(cx: &Context) -> Option<&[Value]> {
    cx.size_constant().map(|constant| cx.global(constant).kind.operands())
}
