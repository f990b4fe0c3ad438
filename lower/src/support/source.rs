//! What a module's `OpSource` tells of where it will run.

use spirl_ir::spv::{Opcode, SourceLanguage};
use spirl_ir::{Api, Module};

/// Slang counts, as it grew out of HLSL.
#[inline]
pub fn is_from_hlsl(module: &Module) -> bool {
    let mut sources = module.notes().iter().filter(|note| note.opcode == Opcode::Source);
    sources.any(|note| {
        let language = module.cx.literals(note.literals).first().map(|&word| SourceLanguage(word));
        matches!(language, Some(SourceLanguage::HLSL | SourceLanguage::Slang))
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
