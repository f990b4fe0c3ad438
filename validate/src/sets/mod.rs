//! Extended instructions, a file for each set.

pub(crate) mod debug;
mod glsl;
mod opencl;
mod reflection;

use crate::module::SetKind;
use crate::prelude::*;

pub(crate) fn check(m: &Module, inst: &Inst) -> Verdict {
    let Some(import) = m.import(inst.arg(0)) else { return Ok(()) };
    if is!(inst, ExtInstWithForwardRefsKHR) {
        const RULE: &str = "SPV_KHR_relaxed_extended_instruction";
        ensure!(m.is_non_semantic(inst), [RULE] "only a non-semantic instruction may use what is defined after it");
        ensure!(m.uses(inst).iter().any(|&id| m.def(id).index >= inst.index),
            [RULE] "it uses nothing that is defined after it"; "use OpExtInst");
    }
    let entry = import.grammar.and_then(|grammar| grammar.instruction(inst.arg(1)));
    match (import.kind, entry) {
        (SetKind::Glsl, _) => glsl::check(m, inst),
        (SetKind::OpenCl, _) => opencl::check(m, inst),
        (SetKind::OpenClDebug | SetKind::ShaderDebug, Some(entry)) => debug::check(m, inst, import, entry),
        (SetKind::Reflection, _) => reflection::check(m, inst, import, entry),
        _ => Ok(()),
    }
}
