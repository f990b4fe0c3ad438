//! What a Vulkan device must offer for a module, in Vulkan's own names.

use super::{Requirement, registry};
use spirl_ir::analysis::CallGraph;
use spirl_ir::analysis::globals_used;
use spirl_ir::grammar::Class;
use spirl_ir::layout::{Judge, Laxity, Sizes, laid_out_blocks};
use spirl_ir::spv::{Capability, Decoration, Dim, ExecutionMode, ExecutionModel, StorageClass, Version};
use spirl_ir::{Api, Contents, Context, Module, OpKind, Type, TypeKind, Value};

const VERSIONS: [&str; 4] = ["VK_VERSION_1_0", "VK_VERSION_1_1", "VK_VERSION_1_2", "VK_VERSION_1_3"];

struct Needs {
    /// The versions of Vulkan that the module's version of SPIR-V presumes.
    given: &'static [&'static str],
    found: Vec<Requirement>,
}

impl Needs {
    fn add(&mut self, reason: impl ToString, any_of: &[&'static str]) {
        let requirement = Requirement { reason: reason.to_string(), any_of: any_of.to_vec() };
        if !any_of.iter().any(|one| self.given.contains(one)) && !self.found.contains(&requirement) {
            self.found.push(requirement);
        }
    }
}

/// The module must list all its capabilities and extensions.
pub(super) fn requirements<'a>(
    module: &'a Module,
    graph: &CallGraph,
    sizes: &mut Sizes<'a>,
) -> Vec<Requirement> {
    if module.is_kernel() || module.env.api() == Api::OpenGl {
        return Vec::new();
    }
    let (minor, any_of): (usize, &[_]) = match module.version {
        Version::V1_0 => (0, &VERSIONS[..1]),
        Version::V1_1 | Version::V1_2 | Version::V1_3 => (1, &VERSIONS[1..2]),
        Version::V1_4 => (1, &["VK_VERSION_1_2", "VK_KHR_spirv_1_4"]),
        Version::V1_5 => (2, &VERSIONS[2..3]),
        _ => (3, &VERSIONS[3..]),
    };
    let version = Requirement { reason: format!("SPIR-V {}", module.version), any_of: any_of.to_vec() };
    let mut needs = Needs { given: &VERSIONS[..=minor], found: vec![version] };
    for &capability in &module.capabilities {
        let row = registry::CAPABILITIES.iter().find(|row| Capability::from_name(row.0) == Some(capability));
        needs.add(capability, row.map_or(&[], |row| row.1));
    }
    for name in &module.extensions {
        needs.add(name, registry::EXTENSIONS.iter().find(|row| row.0 == name).map_or(&[], |row| row.1));
    }
    of_layouts(&module.cx, &mut Judge::new(&module.cx, sizes), &mut needs);
    of_entry_points(module, graph, &mut needs);
    of_subgroup_ops(module, &mut needs);
    needs.found
}

fn of_layouts(cx: &Context, judge: &mut Judge, needs: &mut Needs) {
    for (storage, block) in laid_out_blocks(cx) {
        let any_of: &[_] = match judge.laxity(storage, block) {
            Laxity::None => continue,
            Laxity::Relaxed => &["VK_VERSION_1_1", "VK_KHR_relaxed_block_layout"],
            Laxity::Standard => &["VkPhysicalDeviceVulkan12Features::uniformBufferStandardLayout"],
            Laxity::Scalar if storage == StorageClass::Workgroup => &[
                "VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR::workgroupMemoryExplicitLayoutScalarBlockLayout",
            ],
            Laxity::Scalar => &["VkPhysicalDeviceVulkan12Features::scalarBlockLayout"],
        };
        needs.add("the layout of a block", any_of);
    }
}

fn of_entry_points(module: &Module, graph: &CallGraph, needs: &mut Needs) {
    use ExecutionModel as M;
    let cx = &module.cx;
    for entry in &module.entry_points {
        if module[entry.func].modes.iter().any(|mode| mode.kind == ExecutionMode::LocalSizeId) {
            needs.add("LocalSizeId", &["VkPhysicalDeviceVulkan13Features::maintenance4"]);
        }
        let feature = match entry.model {
            M::Fragment => "VkPhysicalDeviceFeatures::fragmentStoresAndAtomics",
            M::Vertex | M::TessellationControl | M::TessellationEvaluation | M::Geometry => {
                "VkPhysicalDeviceFeatures::vertexPipelineStoresAndAtomics"
            }
            _ => continue,
        };
        if globals_used(module, graph, entry.func).into_iter().any(|value| is_writable(cx, value)) {
            needs.add(format_args!("storage without NonWritable in the {} stage", entry.model), &[feature]);
        }
    }
    let mut globals = cx.declared().map(|value| cx.global(value));
    if globals.any(|it| {
        cx.as_pointer(it.ty).is_some_and(|it| it.0 == StorageClass::Workgroup)
            && !it.kind.operands().is_empty()
    }) {
        let feature = "VkPhysicalDeviceVulkan13Features::shaderZeroInitializeWorkgroupMemory";
        needs.add("an initialiser of workgroup memory", &[feature]);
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

fn of_subgroup_ops(module: &Module, needs: &mut Needs) {
    let cx = &module.cx;
    for func in module.funcs().iter().map(|&func| &module[func]) {
        for op in func.ops().map(|op| &func[op]) {
            let class = op.kind.opcode().and(op.kind.instruction()).map(|it| it.class);
            let (Some(Class::NonUniform | Class::Group), [_, value, rest @ ..]) = (class, &op.operands[..])
            else {
                continue;
            };
            let lane = cx.lanes(func.type_of(cx, *value)).0;
            if cx.holds(lane, Contents::NARROW) || matches!(lane, Type::U64 | Type::I64) {
                let feature = "VkPhysicalDeviceVulkan12Features::shaderSubgroupExtendedTypes";
                needs.add("a subgroup op on narrow numbers or 64-bit integers", &[feature]);
            }
            let broadcasts =
                matches!(op.kind, OpKind::GroupNonUniformBroadcast | OpKind::GroupNonUniformQuadBroadcast);
            if broadcasts && rest.iter().any(|lane| !lane.is_global()) {
                let feature = "VkPhysicalDeviceVulkan12Features::subgroupBroadcastDynamicId";
                needs.add("a broadcast from a lane that is not constant", &[feature]);
            }
        }
    }
}
