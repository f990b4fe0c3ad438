//! Extended instructions, a file for each set. The op table has `GLSL.std.450`.

pub mod debug;
mod opencl;
mod reflection;

use super::prelude::*;
use crate::ErrorKind;
use crate::grammar::{self, ExtSet};

/// An imported set of extended instructions.
#[derive(Clone, Copy)]
pub struct Import {
    pub grammar: Option<&'static ExtSet>,
    pub kind: SetKind,
    /// The number after the last dot of its name.
    pub version: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SetKind {
    Glsl,
    OpenCl,
    /// `DebugInfo`, whose rules are those of its grammar.
    OldDebug,
    OpenClDebug,
    ShaderDebug,
    Reflection,
    NonSemantic,
    Other,
}

impl Import {
    pub fn named(name: &str) -> Verdict<Import> {
        let grammar = grammar::ext_set(name);
        let kind = match grammar.map_or(name, |set| set.name()) {
            "GLSL.std.450" => SetKind::Glsl,
            "OpenCL.std" => SetKind::OpenCl,
            "DebugInfo" => SetKind::OldDebug,
            "OpenCL.DebugInfo.100" => SetKind::OpenClDebug,
            "NonSemantic.Shader.DebugInfo" => SetKind::ShaderDebug,
            _ if name.starts_with("NonSemantic.ClspvReflection.") => SetKind::Reflection,
            _ if name.starts_with("NonSemantic.") => SetKind::NonSemantic,
            _ if grammar.is_some() => SetKind::Other,
            _ => {
                return Err(fault!("`{name}` is not a known set of extended instructions")
                    .kind(ErrorKind::Unsupported));
            }
        };
        let version = name.rsplit('.').next().and_then(|number| number.parse().ok()).unwrap_or(0);
        Ok(Import { grammar, kind, version })
    }
}

/// Only what computes nothing may stand outside functions.
pub fn may_be_global(m: &impl View, inst: &Inst) -> Verdict {
    ensure!(!matches!(m.set_of(inst), Some(any!(SetKind: Glsl OpenCl Other))), ["2.4"] "{} must be in a block", m.name_of(inst));
    Ok(())
}

pub fn check(m: &impl View, inst: &Inst) -> Verdict {
    let Some(import) = m.import(inst.arg(0)) else { return Ok(()) };
    ensure!(!is!(inst, ExtInstWithForwardRefsKHR) || m.is_non_semantic(inst), ["SPV_KHR_relaxed_extended_instruction"]
        "only a non-semantic instruction may use what is defined after it");
    let entry = import.grammar.and_then(|grammar| grammar.instruction(inst.arg(1)));
    match (import.kind, entry) {
        (SetKind::OpenCl, _) => opencl::check(m, inst),
        (SetKind::OpenClDebug | SetKind::ShaderDebug, Some(entry)) => debug::check(m, inst, import, entry),
        (SetKind::Reflection, _) => reflection::check(m, inst, import, entry),
        (SetKind::NonSemantic, Some(entry)) if entry.name == "DebugPrintf" => {
            m.result_of(inst, Opcode::TypeVoid)?;
            ensure!(is!(m.def(inst.arg(2)), String), "the format %{} must be an OpString", inst.arg(2));
            Ok(())
        }
        _ => Ok(()),
    }
}
