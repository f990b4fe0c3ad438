//! Extended instructions: what the shared rules leave to the words.

pub(crate) mod debug;
mod glsl;

use crate::prelude::*;

pub(crate) fn check(m: &Module, inst: &Inst) -> Verdict {
    let Some(import) = m.import(inst.arg(0)) else { return Ok(()) };
    ensure!(!is!(inst, ExtInstWithForwardRefsKHR) || m.uses(inst).iter().any(|&id| m.def(id).index >= inst.index),
        ["SPV_KHR_relaxed_extended_instruction"] "it uses nothing that is defined after it"; "use OpExtInst");
    spirl_spec::judge::sets::check(m, inst)?;
    match (import.kind, import.grammar.and_then(|grammar| grammar.instruction(inst.arg(1)))) {
        (SetKind::Glsl, _) => glsl::check(m, inst),
        (SetKind::OpenClDebug | SetKind::ShaderDebug, Some(entry)) => debug::check(m, inst, import, entry),
        _ => Ok(()),
    }
}
