//! What Vulkan asks for a module's layouts, variables and entry points.

use super::Needs;
use spirl_ir::analysis::Reach;
use spirl_ir::layout::{Judge, RequiredLayout, laid_out_blocks};
use spirl_ir::spv::{Capability, Decoration, Dim, ExecutionMode, ExecutionModel, StorageClass};
use spirl_ir::{Contents, Context, Module, TypeKind, Value};
use spirl_spec::offer;
use spirl_spec::vulkan::Offer;

pub fn of_layouts(cx: &Context, judge: &mut Judge, needs: &mut Needs) {
    for (storage, block) in laid_out_blocks(cx) {
        let any_of: &[_] = match judge.required_layout(storage, block) {
            RequiredLayout::None => continue,
            RequiredLayout::Relaxed => &[offer!("VK_VERSION_1_1"), offer!("VK_KHR_relaxed_block_layout")],
            RequiredLayout::Standard => &[offer!("uniformBufferStandardLayout")],
            RequiredLayout::Scalar if storage == StorageClass::Workgroup => {
                &[offer!("workgroupMemoryExplicitLayoutScalarBlockLayout")]
            }
            RequiredLayout::Scalar => &[offer!("scalarBlockLayout")],
        };
        needs.add("the layout of a block", any_of.iter().copied());
    }
}

/// SPIR-V lets a module that computes with a narrow type store it too. Vulkan has features for that.
pub fn of_narrow_storage(cx: &Context, needs: &mut Needs) {
    let variables = cx.declared().filter_map(|value| cx.as_pointer(cx.global(value).ty));
    let stage_data = variables.filter(|it| matches!(it.0, StorageClass::Input | StorageClass::Output));
    for (storage, ty) in laid_out_blocks(cx).chain(stage_data) {
        let (eight, sixteen) = match storage {
            StorageClass::Uniform if !cx.is_buffer_block(ty) => (
                Some(Capability::UniformAndStorageBuffer8BitAccess),
                Capability::UniformAndStorageBuffer16BitAccess,
            ),
            StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::PhysicalStorageBuffer
            | StorageClass::ShaderRecordBufferKHR => {
                (Some(Capability::StorageBuffer8BitAccess), Capability::StorageBuffer16BitAccess)
            }
            StorageClass::PushConstant => {
                (Some(Capability::StoragePushConstant8), Capability::StoragePushConstant16)
            }
            StorageClass::Workgroup => (
                Some(Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR),
                Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ),
            StorageClass::Input | StorageClass::Output => (None, Capability::StorageInputOutput16),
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
    for entry in &module.entry_points {
        for mode in module[entry.func].modes() {
            match (mode.kind, &*mode.literals) {
                (ExecutionMode::LocalSizeId, _) => needs.add(mode.kind, [offer!("maintenance4")]),
                (ExecutionMode::MaximallyReconvergesKHR, _) => {
                    needs.add(mode.kind, [offer!("shaderMaximalReconvergence")])
                }
                (ExecutionMode::SubgroupUniformControlFlowKHR, _) => {
                    needs.add(mode.kind, [offer!("shaderSubgroupUniformControlFlow")]);
                }
                (
                    kind @ (ExecutionMode::DenormPreserve
                    | ExecutionMode::DenormFlushToZero
                    | ExecutionMode::SignedZeroInfNanPreserve
                    | ExecutionMode::RoundingModeRTE
                    | ExecutionMode::RoundingModeRTZ),
                    [width],
                ) => needs.add(
                    format_args!("{kind} on f{width}"),
                    Offer::named(&format!("shader{kind}Float{width}")),
                ),
                _ => {}
            }
        }
        let feature = match entry.model {
            ExecutionModel::Fragment => offer!("fragmentStoresAndAtomics"),
            ExecutionModel::Vertex
            | ExecutionModel::TessellationControl
            | ExecutionModel::TessellationEvaluation
            | ExecutionModel::Geometry => {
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
