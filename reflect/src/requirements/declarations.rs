//! What Vulkan asks for a module's layouts, variables and entry points.

use super::Needs;
use spirl_ir::analysis::Reach;
use spirl_ir::layout::{Judge, Laxity, laid_out_blocks};
use spirl_ir::spv::{Capability, Decoration, Dim, ExecutionMode, ExecutionModel, StorageClass};
use spirl_ir::{Contents, Context, Module, TypeKind, Value};
use spirl_spec::offer;
use spirl_spec::vulkan::Offer;

pub fn of_layouts(cx: &Context, judge: &mut Judge, needs: &mut Needs) {
    for (storage, block) in laid_out_blocks(cx) {
        let any_of: &[_] = match judge.laxity(storage, block) {
            Laxity::None => continue,
            Laxity::Relaxed => &[offer!("VK_VERSION_1_1"), offer!("VK_KHR_relaxed_block_layout")],
            Laxity::Standard => &[offer!("uniformBufferStandardLayout")],
            Laxity::Scalar if storage == StorageClass::Workgroup => {
                &[offer!("workgroupMemoryExplicitLayoutScalarBlockLayout")]
            }
            Laxity::Scalar => &[offer!("scalarBlockLayout")],
        };
        needs.add("the layout of a block", any_of.iter().copied());
    }
}

/// SPIR-V lets a module that computes with a narrow type store it too. Vulkan has features for that.
pub fn of_narrow_storage(cx: &Context, needs: &mut Needs) {
    use {Capability as C, StorageClass as S};
    let variables = cx.declared().filter_map(|value| cx.as_pointer(cx.global(value).ty));
    let stage_data = variables.filter(|it| matches!(it.0, S::Input | S::Output));
    for (storage, ty) in laid_out_blocks(cx).chain(stage_data) {
        let (eight, sixteen) = match storage {
            S::Uniform if !cx.is_buffer_block(ty) => {
                (Some(C::UniformAndStorageBuffer8BitAccess), C::UniformAndStorageBuffer16BitAccess)
            }
            S::Uniform | S::StorageBuffer | S::PhysicalStorageBuffer | S::ShaderRecordBufferKHR => {
                (Some(C::StorageBuffer8BitAccess), C::StorageBuffer16BitAccess)
            }
            S::PushConstant => (Some(C::StoragePushConstant8), C::StoragePushConstant16),
            S::Workgroup => (
                Some(C::WorkgroupMemoryExplicitLayout8BitAccessKHR),
                C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ),
            S::Input | S::Output => (None, C::StorageInputOutput16),
            _ => continue,
        };
        let widths = [(8, Contents::INT8, eight), (16, Contents::INT16 | Contents::FLOAT16, Some(sixteen))];
        for (bits, contents, capability) in widths {
            if let Some(capability) = capability.filter(|_| cx.holds(ty, contents)) {
                needs.add_new(
                    format_args!("{bits}-bit numbers in {storage}"),
                    Offer::for_capability(capability),
                );
            }
        }
    }
}

pub fn of_variables(cx: &Context, needs: &mut Needs) {
    for global in cx.declared().map(|value| cx.global(value)).filter(|global| global.is_variable()) {
        match cx.as_pointer(global.ty).map(|(storage, ty)| (storage, cx.one_descriptor(ty))) {
            Some((StorageClass::Workgroup, _)) if !global.kind.operands().is_empty() => {
                needs.add(
                    "an initialiser of workgroup memory",
                    [offer!("shaderZeroInitializeWorkgroupMemory")],
                );
            }
            Some((StorageClass::Uniform, block)) if cx.is_block(block) => {
                if let TypeKind::Struct { members } = cx.type_kind(block)
                    && let Some(TypeKind::RuntimeArray { .. }) = members.last().map(|it| cx.type_kind(it.ty))
                {
                    needs.add(
                        "a runtime array in a uniform buffer",
                        [offer!("shaderUniformBufferUnsizedArray")],
                    );
                }
            }
            _ => {}
        }
    }
}

pub fn of_entry_points(module: &Module, reach: &Reach, needs: &mut Needs) {
    use {ExecutionMode as E, ExecutionModel as M};
    for entry in &module.entry_points {
        for mode in module[entry.func].modes() {
            match (mode.kind, &*mode.literals) {
                (E::LocalSizeId, _) => needs.add(mode.kind, [offer!("maintenance4")]),
                (E::MaximallyReconvergesKHR, _) => {
                    needs.add(mode.kind, [offer!("shaderMaximalReconvergence")])
                }
                (E::SubgroupUniformControlFlowKHR, _) => {
                    needs.add(mode.kind, [offer!("shaderSubgroupUniformControlFlow")]);
                }
                (
                    kind @ (E::DenormPreserve
                    | E::DenormFlushToZero
                    | E::SignedZeroInfNanPreserve
                    | E::RoundingModeRTE
                    | E::RoundingModeRTZ),
                    [width],
                ) => needs.add(
                    format_args!("{kind} on f{width}"),
                    Offer::named(&format!("shader{kind}Float{width}")),
                ),
                _ => {}
            }
        }
        let feature = match entry.model {
            M::Fragment => offer!("fragmentStoresAndAtomics"),
            M::Vertex | M::TessellationControl | M::TessellationEvaluation | M::Geometry => {
                offer!("vertexPipelineStoresAndAtomics")
            }
            _ => continue,
        };
        if reach.used_by(module, entry.func).into_iter().any(|value| is_writable(&module.cx, value)) {
            needs.add(format_args!("storage without NonWritable in the {} stage", entry.model), [feature]);
        }
    }
}

/// Whether a value is a storage buffer or image that is not declared read-only. Vulkan goes by that, not by the code.
fn is_writable(cx: &Context, value: Value) -> bool {
    let global = cx.global(value);
    let Some((storage, ty)) = cx.as_pointer(global.ty).filter(|_| global.is_variable()) else { return false };
    let (ty, may_write) =
        (cx.one_descriptor(ty), |marks| cx.decoration(marks, Decoration::NonWritable).is_none());
    may_write(global.decorations)
        && match cx.type_kind(ty) {
            TypeKind::Image(image) => image.sampled == 2 && image.dim != Dim::SubpassData,
            TypeKind::Struct { members } => {
                (storage == StorageClass::StorageBuffer || cx.is_buffer_block(ty))
                    && members.iter().any(|member| may_write(member.decorations))
            }
            _ => false,
        }
}
