//! Asks the driver for what the IR promises, where the target can give it, and for no more than it has.
//!
//! Strict floats keep signed zeros, infinities and NaNs, and invocations reconverge where the structure
//! says. A driver promises either only under an execution mode that not all devices have, so each is
//! added only if the target lists it.

use crate::Changed;
use spirl_ir::analysis::CallGraph;
use spirl_ir::spv::{Capability, ExecutionMode};
use spirl_ir::{Attribute, Context, Error, Flags, Function, Module, OpData, TypeKind};

const RECONVERGENCE: &str = "SPV_KHR_maximal_reconvergence";

pub fn request_guarantees(module: &mut Module) -> Result<Changed, Error> {
    let Some(target) = module.target() else { return Ok(false) };
    let preserves =
        !target.exact_float_widths.is_empty() && target.allows(Capability::SignedZeroInfNanPreserve);
    let widths = if preserves { target.exact_float_widths.clone() } else { Vec::new() };
    let reconverges = target.lists_extension(RECONVERGENCE);
    if module.is_kernel() || widths.is_empty() && !reconverges {
        return Ok(false);
    }
    let (graph, mut changed) = (CallGraph::without_effects(module), false);
    for entry in module.entry_points.iter().map(|entry| entry.func).collect::<Vec<_>>() {
        let reached = graph.reachable([entry]);
        let any = |test: &dyn Fn(&Function, &OpData) -> bool| {
            reached.keys().any(|func| module[func].ops_unordered().any(|(_, op)| test(&module[func], op)))
        };
        let mut wanted = Vec::new();
        // An entry point with defaults of its own says this op by op, and may not have both.
        if !module[entry].modes().iter().any(|mode| mode.kind == ExecutionMode::FPFastMathDefault) {
            let strict =
                widths.iter().filter(|&&width| any(&|func, op| is_strict(&module.cx, func, op, width)));
            wanted.extend(
                strict.map(|&width| Attribute::new(ExecutionMode::SignedZeroInfNanPreserve, &[width])),
            );
        }
        if reconverges && any(&|_, op| op.kind.is_collective()) {
            wanted.push(Attribute::new(ExecutionMode::MaximallyReconvergesKHR, &[]));
            module.require_extension(RECONVERGENCE);
        }
        wanted.retain(|mode| !module[entry].modes().contains(mode));
        changed |= !wanted.is_empty();
        module[entry].modes_mut().extend(wanted);
    }
    Ok(changed)
}

fn is_strict(cx: &Context, func: &Function, op: &OpData, width: u32) -> bool {
    let has_width = |&value| {
        let mut ty = func.type_of(cx, value);
        while let TypeKind::Vector { element: part, .. } | TypeKind::Matrix { column: part, .. } =
            *cx.type_kind(ty)
        {
            ty = part;
        }
        *cx.type_kind(ty) == TypeKind::Float { width }
    };
    op.kind.is_float_math()
        && !op.flags().contains(Flags::NOT_NAN | Flags::NOT_INF | Flags::NO_SIGNED_ZERO)
        && op.operands.iter().chain(op.results()).any(has_width)
}
