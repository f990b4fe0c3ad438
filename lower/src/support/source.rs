//! What a module's `OpSource` tells of where it will run.

use spirl_ir::spv::{Opcode, ShaderDebug, SourceLanguage, Version};
use spirl_ir::{Api, Context, GlobalKind, Module};

/// Slang counts, as it grew out of HLSL.
#[inline]
pub fn is_from_hlsl(module: &Module) -> bool {
    let (cx, source) = (&module.cx, module.notes().iter().find(|note| note.opcode == Opcode::Source));
    let language = match source {
        Some(note) => cx.literals(note.literals).first().copied(),
        None if module.extensions().is_empty() && module.version() < Version::V1_6 => None,
        None => language_in_debug_information(cx),
    };
    matches!(language.map(SourceLanguage), Some(SourceLanguage::HLSL | SourceLanguage::Slang))
}

/// With non-semantic debug information, glslang writes no `OpSource`.
fn language_in_debug_information(cx: &Context) -> Option<u32> {
    cx.declared().find_map(|value| match &cx.global(value).kind {
        GlobalKind::Generic { operands, literals, .. }
            if cx.literals(*literals) == [ShaderDebug::DebugCompilationUnit.0]
                && cx.is_debug_information(value) =>
        {
            cx.as_u32(*operands.last()?)
        }
        _ => None,
    })
}

/// Whether a module is for Vulkan. HLSL is compiled to SPIR-V for nothing else, so it is even without a target.
#[inline]
pub fn is_for_vulkan(module: &Module) -> bool {
    match module.env.api() {
        Api::Universal => module.target().is_none() && is_from_hlsl(module),
        api => api == Api::Vulkan,
    }
}
