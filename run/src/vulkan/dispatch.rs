//! One run: make the pipeline, copy the buffers to the device, dispatch, and copy them back.
//!
//! The launch and the limits have been checked, which is what makes the calls here valid.

use super::adapter::Adapter;
use super::failed;
use super::objects::{Logical, Objects};
use super::subgroups::Demand;
use crate::interface::{Address, Arguments, Plan};
use crate::number::write_bits;
use crate::{Buffer, NumberType, Output, misuse};
use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Memory};
use spirl_ir::Error;
use std::ffi::CString;
use std::time::{Duration, Instant};

const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

/// A buffer on the device, and its twin that the host can see.
struct Resident {
    buffer: vk::Buffer,
    staging: vk::Buffer,
    mapped: *mut u8,
    size: usize,
}

/// The buffers of one binding.
struct Descriptor {
    set: usize,
    binding: u32,
    ty: vk::DescriptorType,
    buffers: Vec<vk::DescriptorBufferInfo>,
}

pub fn run(
    adapter: &Adapter,
    logical: &Logical,
    plan: &Plan,
    words: &[u32],
    subgroups: Demand,
    mut arguments: Arguments,
) -> Result<Output, Error> {
    let objects = &mut Objects::new(adapter, logical);
    let device = objects.device;
    let residents =
        arguments.buffers.iter().map(|buffer| place(objects, buffer)).collect::<Result<Vec<_>, _>>()?;
    for (buffer, resident) in arguments.buffers.iter().zip(&residents) {
        if let Address::Pushed(offset) = buffer.slot.address {
            let info = vk::BufferDeviceAddressInfo::default().buffer(resident.buffer);
            // SAFETY: the buffer was made to have an address.
            write_bits(&mut arguments.push_constants[offset..][..8], unsafe {
                device.get_buffer_device_address(&info)
            });
        }
    }
    let push_constants = if plan.slots.uses_push_constants { &*arguments.push_constants } else { &[] };
    let (layout, sets) = bind(objects, &descriptors(plan, &arguments, &residents), push_constants.len())?;
    let pipeline = make_pipeline(objects, plan, words, &arguments, layout, subgroups)?;

    let copy = |commands, from, to, size: usize| {
        // SAFETY: both buffers have this size.
        unsafe { device.cmd_copy_buffer(commands, from, to, &[vk::BufferCopy::default().size(size as u64)]) };
    };
    submit(objects, logical, |commands| {
        residents.iter().for_each(|it| copy(commands, it.staging, it.buffer, it.size))
    })?;
    // SAFETY: the sets and the push constants are those that the layout was made for.
    let time = submit(objects, logical, |commands| unsafe {
        device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
        if !sets.is_empty() {
            device.cmd_bind_descriptor_sets(commands, vk::PipelineBindPoint::COMPUTE, layout, 0, &sets, &[]);
        }
        if !push_constants.is_empty() {
            device.cmd_push_constants(commands, layout, COMPUTE, 0, push_constants);
        }
        let [x, y, z] = arguments.groups;
        device.cmd_dispatch(commands, x, y, z);
    })?;
    submit(objects, logical, |commands| {
        residents.iter().for_each(|it| copy(commands, it.buffer, it.staging, it.size))
    })?;
    for (buffer, resident) in arguments.buffers.iter_mut().zip(&residents) {
        // SAFETY: the mapping has this size, and the device is done with it.
        buffer.bytes.copy_from_slice(unsafe { std::slice::from_raw_parts(resident.mapped, resident.size) });
    }
    Ok(Output::new(arguments.buffers, time))
}

fn place(objects: &mut Objects, buffer: &Buffer) -> Result<Resident, Error> {
    let size = buffer.bytes.len();
    let usage = match buffer.slot.address {
        Address::Pushed(_) => Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS,
        _ if buffer.slot.is_uniform => Usage::UNIFORM_BUFFER,
        _ => Usage::STORAGE_BUFFER,
    };
    let visible = Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
    let (staging, memory) = objects.buffer(size, Usage::empty(), [visible | Memory::HOST_CACHED, visible])?;
    // SAFETY: the memory is visible to the host, has this size, and stays mapped until it is freed.
    let mapped = unsafe {
        let mapped = objects.device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty());
        let mapped = mapped.map_err(failed("map a buffer"))?.cast::<u8>();
        mapped.copy_from_nonoverlapping(buffer.bytes.as_ptr(), size);
        mapped
    };
    let (buffer, _) = objects.buffer(size, usage, [Memory::DEVICE_LOCAL, Memory::empty()])?;
    Ok(Resident { buffer, staging, mapped, size })
}

fn descriptors(plan: &Plan, arguments: &Arguments, residents: &[Resident]) -> Vec<Descriptor> {
    let whole =
        |at: usize| vk::DescriptorBufferInfo::default().buffer(residents[at].buffer).range(vk::WHOLE_SIZE);
    let used = plan.slots.buffers.iter().filter(|slot| slot.is_used);
    used.filter_map(|slot| {
        let Address::Binding { set, binding } = slot.address else { return None };
        let ty = if slot.is_uniform {
            vk::DescriptorType::UNIFORM_BUFFER
        } else {
            vk::DescriptorType::STORAGE_BUFFER
        };
        let buffers = arguments.bound_to(slot.address).into_iter().map(whole).collect();
        Some(Descriptor { set: set as usize, binding, ty, buffers })
    })
    .collect()
}

/// The pipeline's layout, and its sets with the buffers in them.
fn bind(
    objects: &mut Objects,
    descriptors: &[Descriptor],
    push_size: usize,
) -> Result<(vk::PipelineLayout, Vec<vk::DescriptorSet>), Error> {
    let device = objects.device;
    let count = |it: &Descriptor| it.buffers.len() as u32;
    let mut layouts = Vec::new();
    // SAFETY: each object is kept as soon as it is made, and the lists outlive the calls that read them.
    unsafe {
        for set in 0..descriptors.iter().map(|it| it.set + 1).max().unwrap_or(0) {
            let binding = |it: &Descriptor| {
                let binding =
                    vk::DescriptorSetLayoutBinding::default().binding(it.binding).stage_flags(COMPUTE);
                binding.descriptor_type(it.ty).descriptor_count(count(it))
            };
            let bindings: Vec<_> = descriptors.iter().filter(|it| it.set == set).map(binding).collect();
            let made = device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            );
            layouts.push(objects.keep(
                made,
                ash::Device::destroy_descriptor_set_layout,
                "lay out a descriptor set",
            )?);
        }
        let range = [vk::PushConstantRange::default().stage_flags(COMPUTE).size(push_size as u32)];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&layouts)
            .push_constant_ranges(&range[..push_size.min(1)]);
        let made = device.create_pipeline_layout(&info, None);
        let layout = objects.keep(made, ash::Device::destroy_pipeline_layout, "lay out the pipeline")?;
        if layouts.is_empty() {
            return Ok((layout, Vec::new()));
        }
        let sizes: Vec<_> = descriptors
            .iter()
            .map(|it| vk::DescriptorPoolSize { ty: it.ty, descriptor_count: count(it) })
            .collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
        let made = device.create_descriptor_pool(&info, None);
        let pool = objects.keep(made, ash::Device::destroy_descriptor_pool, "make a descriptor pool")?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let sets = device.allocate_descriptor_sets(&info).map_err(failed("allocate descriptor sets"))?;
        for it in descriptors {
            let write = vk::WriteDescriptorSet::default().dst_set(sets[it.set]).dst_binding(it.binding);
            device.update_descriptor_sets(&[write.descriptor_type(it.ty).buffer_info(&it.buffers)], &[]);
        }
        Ok((layout, sets))
    }
}

fn make_pipeline(
    objects: &mut Objects,
    plan: &Plan,
    words: &[u32],
    arguments: &Arguments,
    layout: vk::PipelineLayout,
    subgroups: Demand,
) -> Result<vk::Pipeline, Error> {
    let device = objects.device;
    let name =
        CString::new(&*plan.entry.name).map_err(|_| misuse("the entry point's name has a NUL in it"))?;
    let (mut entries, mut data) = (Vec::new(), Vec::new());
    for constant in &arguments.specializations {
        let size = if constant.ty == NumberType::Bool { size_of::<vk::Bool32>() } else { constant.ty.size() };
        entries.push(vk::SpecializationMapEntry {
            constant_id: constant.id,
            offset: data.len() as u32,
            size,
        });
        data.extend(constant.bits.to_le_bytes());
    }
    let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
    // SAFETY: the words have been read or emitted by spirl, and the device has what they need.
    unsafe {
        let made = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None);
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

/// Runs commands to their end, with their writes visible to all that follows, and tells how long they took.
fn submit(
    objects: &mut Objects,
    logical: &Logical,
    record: impl FnOnce(vk::CommandBuffer),
) -> Result<Duration, Error> {
    use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
    let device = objects.device;
    let info = vk::CommandPoolCreateInfo::default().queue_family_index(objects.adapter.queue_family);
    // SAFETY: the pool is of the queue's family, and the caller holds the lock on the queue.
    unsafe {
        let pool = objects.keep(
            device.create_command_pool(&info, None),
            ash::Device::destroy_command_pool,
            "make a command pool",
        )?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = device.allocate_command_buffers(&info).map_err(failed("allocate commands"))?;
        device.begin_command_buffer(commands[0], &Default::default()).map_err(failed("record commands"))?;
        record(commands[0]);
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
        let (before, after) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
        device.cmd_pipeline_barrier(commands[0], before, after, Default::default(), &[barrier], &[], &[]);
        device.end_command_buffer(commands[0]).map_err(failed("record commands"))?;
        let start = Instant::now();
        let batch = vk::SubmitInfo::default().command_buffers(&commands);
        device.queue_submit(logical.queue, &[batch], vk::Fence::null()).map_err(failed("submit commands"))?;
        device.queue_wait_idle(logical.queue).map_err(failed("run the kernel"))?;
        Ok(start.elapsed())
    }
}
