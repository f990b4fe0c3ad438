//! Forgets the capabilities of the entry points that a module no longer has, and the extensions that brought them.
//!
//! A vertex shader that still declares `Geometry` would be refused by a device without that stage. Every use
//! of the capabilities listed here shows in the grammar, so the emitter declares again any that is needed.

use crate::cleanup::trim_capabilities::forget_where;
use rustc_hash::FxHashSet;
use spirl_ir::grammar::{OperandKind, Requirements, instruction};
use spirl_ir::spv::{Capability, Decoration, ExecutionModel};
use spirl_ir::{Context, Decorations, Module, Type, TypeKind};

/// Each family of stages: the capabilities that make one, and those that are of use only there.
const FAMILIES: [(&[Capability], &[Capability]); 4] = [
    (
        &[Capability::Geometry],
        &[
            Capability::GeometryPointSize,
            Capability::GeometryStreams,
            Capability::GeometryShaderPassthroughNV,
        ],
    ),
    (&[Capability::Tessellation], &[Capability::TessellationPointSize]),
    (&[Capability::MeshShadingEXT, Capability::MeshShadingNV], &[]),
    (
        &[Capability::RayTracingKHR, Capability::RayTracingNV],
        &[Capability::RayTracingMotionBlurNV, Capability::RayTracingPositionFetchKHR],
    ),
];
/// What one entry point may need and another of the same stage may not.
const FEATURES: &[Capability] = &[
    Capability::RayQueryKHR,
    Capability::DrawParameters,
    Capability::SampleRateShading,
    Capability::InputAttachment,
    Capability::DemoteToHelperInvocation,
    Capability::FragmentBarycentricKHR,
    Capability::FragmentDensityEXT,
    Capability::FragmentFullyCoveredEXT,
    Capability::FragmentShaderPixelInterlockEXT,
    Capability::FragmentShaderSampleInterlockEXT,
    Capability::FragmentShaderShadingRateInterlockEXT,
    Capability::SampleMaskPostDepthCoverage,
    Capability::StencilExportEXT,
];

/// The module's only entry point is of `model`, and it has no unused variables.
pub(super) fn forget_other_stages(module: &mut Module, model: ExecutionModel) {
    let own = requirements(OperandKind::ExecutionModel, model.0).map_or(&[][..], |it| it.capabilities);
    let families = FAMILIES.into_iter().filter(|(stages, _)| !stages.iter().any(|it| own.contains(it)));
    let mut dropped = FEATURES.to_vec();
    dropped.extend(families.flat_map(|(stages, extras)| [stages, extras]).flatten());
    dropped.retain(|it| module.capabilities().contains(it));
    let mut kept: Vec<Capability> =
        module.capabilities().iter().copied().filter(|it| !dropped.contains(it)).collect();
    // Any of several capabilities allows a fragment's `PrimitiveId`, and the emitter must not pick a new one.
    for options in needs_of_variables(&module.cx) {
        if !kept.iter().any(|it| options.iter().any(|&option| it.implies(option)))
            && let Some(index) = dropped.iter().position(|it| options.contains(it))
        {
            kept.push(dropped.remove(index));
        }
    }
    forget_where(module, |_, capability| dropped.contains(&capability));
}

fn requirements(kind: OperandKind, value: u32) -> Option<&'static Requirements> {
    kind.enumerant(value).map(|it| &it.requires)
}

/// For each type and decoration within a variable, the capabilities of which it needs one.
fn needs_of_variables(cx: &Context) -> Vec<&'static [Capability]> {
    let mut of_types = Vec::new();
    let variables = || cx.declared().map(|value| cx.global(value)).filter(|global| global.is_variable());
    let mut lists: Vec<Decorations> = variables().map(|global| global.decorations).collect();
    let (mut pending, mut seen): (Vec<Type>, _) =
        (variables().map(|global| global.ty).collect(), FxHashSet::default());
    while let Some(ty) = pending.pop() {
        if seen.insert(ty) {
            match cx.type_kind(ty) {
                TypeKind::Struct { members } => lists.extend(members.iter().map(|member| member.decorations)),
                TypeKind::Generic { opcode, .. } => {
                    of_types.extend(instruction(*opcode).map(|it| &it.requires))
                }
                _ => {}
            }
            cx.for_each_inner_type(cx.type_kind(ty), |inner| pending.push(inner));
        }
    }
    let decorations = lists.into_iter().flat_map(|list| cx.decorations(list));
    let needs = decorations.filter_map(|decoration| match (decoration.kind, &decoration.literals[..]) {
        (Decoration::BuiltIn, &[built_in]) => requirements(OperandKind::BuiltIn, built_in),
        (kind, _) => requirements(OperandKind::Decoration, kind.0),
    });
    needs.chain(of_types).map(|it| it.capabilities).collect()
}
