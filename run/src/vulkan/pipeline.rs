//! Compiles a kernel, with the layout of its descriptors.

use super::objects::Objects;
use super::queue::Queue;
use super::subgroups::Demand;
use crate::interface::{Address, Arguments, Plan};
use crate::{NumberType, misuse};
use ash::vk;
use spirl_ir::Error;
use std::ffi::CString;
use std::sync::Arc;

pub const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

pub struct Pipeline {
    pub(super) queue: Arc<Queue>,
    pub(super) handle: vk::Pipeline,
    pub(super) layout: vk::PipelineLayout,
    pub(super) set_layouts: Vec<vk::DescriptorSetLayout>,
    pub(super) descriptors: Vec<Descriptor>,
    pub(super) push_size: usize,
    _objects: Objects,
}

/// A binding that the kernel uses.
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
    pub ty: vk::DescriptorType,
    pub count: u32,
}

impl Pipeline {
    pub(super) fn new(
        queue: Arc<Queue>,
        plan: &Plan,
        arguments: &Arguments,
        subgroups: Demand,
    ) -> Result<Self, Error> {
        let (device, mut objects) = (&queue.logical.device, Objects::new(&queue.logical));
        let descriptors = descriptors(plan, arguments);
        let push_size = if plan.slots.uses_push_constants { arguments.push_constants.len() } else { 0 };
        let mut set_layouts = Vec::new();
        // SAFETY: each object is kept as soon as it is made, and the lists outlive the calls that read them.
        let layout = unsafe {
            for set in 0..descriptors.iter().map(|it| it.set + 1).max().unwrap_or(0) {
                let binding = |it: &Descriptor| {
                    let binding =
                        vk::DescriptorSetLayoutBinding::default().binding(it.binding).stage_flags(COMPUTE);
                    binding.descriptor_type(it.ty).descriptor_count(it.count)
                };
                let bindings: Vec<_> = descriptors.iter().filter(|it| it.set == set).map(binding).collect();
                let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
                let made = device.create_descriptor_set_layout(&info, None);
                set_layouts.push(objects.keep(
                    made,
                    ash::Device::destroy_descriptor_set_layout,
                    "lay out a set",
                )?);
            }
            let range = [vk::PushConstantRange::default().stage_flags(COMPUTE).size(push_size as u32)];
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&set_layouts)
                .push_constant_ranges(&range[..push_size.min(1)]);
            let made = device.create_pipeline_layout(&info, None);
            objects.keep(made, ash::Device::destroy_pipeline_layout, "lay out the pipeline")?
        };
        let handle = compile(device, &mut objects, plan, layout, subgroups)?;
        Ok(Self { queue, handle, layout, set_layouts, descriptors, push_size, _objects: objects })
    }

    pub fn is_lost(&self) -> bool {
        self.queue.is_lost()
    }
}

fn descriptors(plan: &Plan, arguments: &Arguments) -> Vec<Descriptor> {
    use vk::DescriptorType as Kind;
    let used = plan.slots.buffers.iter().filter(|slot| slot.is_used);
    used.filter_map(|slot| {
        let Address::Binding { set, binding } = slot.address else { return None };
        let ty = if slot.is_uniform { Kind::UNIFORM_BUFFER } else { Kind::STORAGE_BUFFER };
        Some(Descriptor { set, binding, ty, count: arguments.bound_to(slot.address).len() as u32 })
    })
    .collect()
}

fn compile(
    device: &ash::Device,
    objects: &mut Objects,
    plan: &Plan,
    layout: vk::PipelineLayout,
    subgroups: Demand,
) -> Result<vk::Pipeline, Error> {
    let name =
        CString::new(&*plan.entry.name).map_err(|_| misuse("the entry point's name has a NUL in it"))?;
    let (mut entries, mut data) = (Vec::new(), Vec::new());
    for constant in &plan.specializations {
        let size = if constant.ty == NumberType::Bool { size_of::<vk::Bool32>() } else { constant.ty.size() };
        entries.push(vk::SpecializationMapEntry {
            constant_id: constant.id,
            offset: data.len() as u32,
            size,
        });
        data.extend(constant.bits.to_le_bytes());
    }
    let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
    // SAFETY: the words have been read by spirl, and the device has what they need.
    unsafe {
        let made = device
            .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(plan.kernel.words()?), None);
        let module = objects.keep(made, ash::Device::destroy_shader_module, "take the binary")?;
        let mut stage =
            vk::PipelineShaderStageCreateInfo::default().stage(COMPUTE).module(module).name(&name);
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(size) = subgroups.size {
            required.required_subgroup_size = size;
            stage = stage.push_next(&mut required);
        }
        if subgroups.is_full {
            stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        }
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage.specialization_info(&specialization))
            .layout(layout);
        let made = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
        let made = made.map(|pipelines| pipelines[0]).map_err(|(_, result)| result);
        objects.keep(made, ash::Device::destroy_pipeline, "compile the kernel")
    }
}
