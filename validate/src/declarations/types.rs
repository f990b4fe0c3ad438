//! What the order and the number of types' declarations must be. Their own rules are shared.

use std::collections::HashMap;

use spirl_spec::judge::types;
use spirl_spec::spv::Scope;

use crate::prelude::*;

pub(crate) fn check(m: &Module, inst: &Inst) -> Verdict {
    types::check(m, inst)?;
    match inst.op {
        op!(TypeGraphARM) => super::graphs::check(m, inst),
        op!(TypeCooperativeMatrixKHR TypeCooperativeMatrixNV)
            if m.constant_u32(inst.arg(1)) == Some(Scope::Workgroup.0) =>
        {
            follows_sizes(m, inst)
        }
        _ => Ok(()),
    }
}

fn follows_sizes(m: &Module, inst: &Inst) -> Verdict {
    for entry in m.entry_points.iter().map(|&entry| m.at(entry).arg(1)) {
        m.spend(1)?;
        let size =
            m.mode(entry, ExecutionMode::LocalSize).or_else(|| m.mode(entry, ExecutionMode::LocalSizeId));
        let is_known = |size: &Inst| {
            is!(size, ExecutionMode) || size.args_from(2).iter().all(|&id| m.def(id).index < inst.index)
        };
        ensure!(
            size.is_some_and(is_known),
            "a matrix of a workgroup needs the workgroup size of %{entry} to be declared before it"
        );
    }
    Ok(())
}

pub(super) fn check_uniqueness(m: &Module) {
    if m.has_extension("SPV_VALIDATOR_ignore_type_decl_unique") {
        return;
    }
    let mut seen = HashMap::new();
    for inst in m.globals().iter().filter(|inst| inst.is_type() || is!(inst, TypeForwardPointer)) {
        if !is!(inst, TypeArray TypeRuntimeArray TypeNodePayloadArrayAMDX TypeStruct TypePointer TypeUntypedPointerKHR)
            && seen.insert((inst.op, inst.args), inst.id).is_some()
        {
            m.judge(
                inst,
                Err(fault!(["2.8"]
                "%{} is declared twice", if inst.id == 0 { inst.arg(0) } else { inst.id };
                "use the first declaration: only aggregates and pointers may repeat")),
            );
        }
    }
}
