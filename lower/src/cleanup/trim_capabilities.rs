//! Forgets the declared capabilities that the emitter derives in full, so that unused ones are not emitted.
//!
//! Only one whose every use shows in an opcode or a type is listed. What it implies stays declared.

use crate::Changed;
use spirl_ir::grammar::OperandKind;
use spirl_ir::spv::Capability;
use spirl_ir::{Error, Module};

const DERIVED: [Capability; 9] = [
    Capability::Int64,
    Capability::Float64,
    Capability::DerivativeControl,
    Capability::InterpolationFunction,
    Capability::ImageQuery,
    Capability::GroupNonUniformVote,
    Capability::GroupNonUniformShuffle,
    Capability::GroupNonUniformShuffleRelative,
    Capability::GroupNonUniformQuad,
];

pub fn trim_capabilities(module: &mut Module) -> Result<Changed, Error> {
    let (derived, kept): (Vec<_>, _) =
        module.capabilities.iter().partition(|capability| DERIVED.contains(capability));
    module.capabilities = kept;
    for entry in
        derived.iter().filter_map(|capability: &Capability| OperandKind::Capability.enumerant(capability.0))
    {
        entry.requires.capabilities.iter().for_each(|&implied| module.require_capability(implied));
    }
    Ok(!derived.is_empty())
}
