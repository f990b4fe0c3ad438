//! Arm's data graphs (`SPV_ARM_graph`).

use std::collections::HashSet;

use crate::prelude::*;

const RULE: &str = "SPV_ARM_graph";

/// The types of a graph's inputs, and of its outputs.
fn ports<'a>(ty: &Inst<'a>) -> (&'a [u32], &'a [u32]) {
    ty.args_from(1).split_at_checked(ty.arg(0) as usize).unwrap_or_default()
}

pub(crate) fn check(m: &Module, inst: &Inst) -> Verdict {
    match inst.op {
        op!(TypeGraphARM) => {
            ensure!(!ports(inst).1.is_empty(), [RULE] "a graph has a type for each input, and at least one output");
            let is_port = |&ty: &u32| is!(m.def(m.element(ty)), TypeTensorARM);
            ensure!(inst.args_from(1).iter().all(is_port),
                [RULE] "a graph's inputs and outputs are tensors, or arrays of them");
        }
        op!(GraphConstantARM) => _ = m.result_of(inst, Opcode::TypeTensorARM)?,
        op!(GraphARM) => _ = m.result_of(inst, Opcode::TypeGraphARM)?,
        op!(GraphEntryPointARM) => {
            let (graph, interface) = (m.def(inst.arg(0)), &m.uses(inst)[1..]);
            ensure!(is!(graph, GraphARM), [RULE] "%{} must be an OpGraphARM", graph.id);
            let types = m.def(graph.ty).args_from(1);
            ensure!(interface.len() == types.len(), [RULE] "the interface needs a variable for each input and output");
            for (variable, &ty) in interface.iter().map(|&id| m.def(id)).zip(types) {
                let fits = variable.is_variable()
                    && variable.arg(0) == StorageClass::UniformConstant.0
                    && m.data_type(variable) == ty;
                ensure!(fits, [RULE] "%{} must be a variable of %{ty} in UniformConstant", variable.id);
            }
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn check_module(m: &Module) {
    if !has!(m, GraphARM) {
        return;
    }
    let (mut graph, mut seen, mut names) = (None, HashSet::new(), HashSet::new());
    for inst in m.insts() {
        let before = m.at(inst.index.wrapping_sub(1));
        match (inst.op, graph) {
            (op!(GraphARM), _) => graph = Some(inst),
            (op!(GraphEntryPointARM), _) if !names.insert(inst.string(1)) => {
                m.judge(inst, Err(fault!([RULE] "two graph entry points have one name")));
            }
            (op!(GraphConstantARM), _) if !seen.insert((0, inst.op, inst.arg(0).into(), None)) => {
                m.judge(inst, Err(fault!([RULE] "two graph constants have the number {}", inst.arg(0))));
            }
            (op!(GraphInputARM GraphSetOutputARM), Some(graph)) => {
                m.judge(inst, port(m, graph, inst, &mut seen))
            }
            _ => {}
        }
        let is_in_order = match inst.op {
            op!(GraphInputARM) => is!(before, GraphARM GraphInputARM),
            op!(GraphEndARM) => is!(before, GraphSetOutputARM),
            _ => !is!(before, GraphSetOutputARM) || is!(inst, GraphSetOutputARM),
        };
        if !is_in_order {
            m.judge(inst, Err(fault!([RULE] "a graph begins with its inputs, and ends with its outputs")));
        }
    }
    if names.is_empty() {
        m.judge_whole(Err(fault!([RULE] "the module has no OpGraphEntryPointARM")));
    }
}

fn port(
    m: &Module,
    graph: &Inst,
    inst: &Inst,
    seen: &mut HashSet<(u32, Opcode, u64, Option<u64>)>,
) -> Verdict {
    let (inputs, outputs) = ports(m.def(graph.ty));
    let (types, indices, ty) = match inst.op {
        Opcode::GraphInputARM => (inputs, inst.args, inst.ty),
        _ => (outputs, inst.args_from(1), m.type_of(inst.arg(0))),
    };
    indices.iter().try_for_each(|&index| m.value_is(index, I32))?;
    let Some(index) = m.constant(indices[0]) else { return Ok(()) };
    let mut wanted = *types
        .get(index as usize)
        .ok_or_else(|| fault!([RULE] "the graph has no input or output {index} for {}", inst.op))?;
    let element = indices.get(1).and_then(|&element| m.constant(element));
    if indices.len() > 1 {
        ensure!(m.is_array(wanted), [RULE] "%{wanted} is not an array, so it has no elements");
        ensure!(element.zip(m.part_count(wanted)).is_none_or(|(element, count)| element < u64::from(count)),
            [RULE] "the element is outside %{wanted}");
        wanted = m.element(wanted);
    }
    ensure!(ty == wanted, [RULE] "the graph's type has a %{wanted} here, not a %{ty}");
    ensure!(seen.insert((graph.id, inst.op, index, element)), [RULE] "the graph has two {} for one index", inst.op);
    Ok(())
}
