//! A pipeline with its buffers bound, and the commands that run several in turn.

use super::objects::Objects;
use super::pipeline::{COMPUTE, Pipeline};
use super::queue::Queue;
use super::{Allocation, failed};
use crate::interface::{Address, Arguments};
use crate::number::write_bits;
use crate::resident::Memory;
use crate::{DeviceBuffer, foreign_work};
use ash::vk::{self, AccessFlags as Access};
use spirl_ir::Error;
use std::sync::Arc;
use std::time::Duration;

/// The dispatch that has it keeps its buffers alive.
pub struct Work {
    pipeline: Arc<Pipeline>,
    sets: Vec<vk::DescriptorSet>,
    push_constants: Vec<u8>,
    groups: [u32; 3],
    _objects: Objects,
}

impl Work {
    /// The pipeline was made for as many buffers on each binding. `buffers` has one for each of the arguments'.
    pub fn new(
        pipeline: Arc<Pipeline>,
        arguments: &Arguments,
        buffers: &[DeviceBuffer],
    ) -> Result<Self, Error> {
        let allocation = |at: usize| match &buffers[at].memory {
            Memory::Vulkan(it) if Arc::ptr_eq(&it.queue, &pipeline.queue) => Ok(&**it),
            _ => Err(foreign_work()),
        };
        let mut push_constants = arguments.push_constants.clone();
        for (at, buffer) in arguments.buffers.iter().enumerate() {
            if let Address::Pushed(offset) = buffer.slot.address {
                write_bits(&mut push_constants[offset..][..8], allocation(at)?.address());
            }
        }
        push_constants.truncate(pipeline.push_size);
        let mut objects = Objects::new(&pipeline.queue.logical);
        let sets = allocate_sets(&pipeline, &mut objects)?;
        for it in &pipeline.descriptors {
            let whole =
                |it: &Allocation| vk::DescriptorBufferInfo::default().buffer(it.buffer).range(it.size as u64);
            let bound = arguments.bound_to(Address::Binding { set: it.set, binding: it.binding }).into_iter();
            let bound = bound.map(|at| allocation(at).map(whole)).collect::<Result<Vec<_>, _>>()?;
            let write =
                vk::WriteDescriptorSet::default().dst_set(sets[it.set as usize]).dst_binding(it.binding);
            let write = write.descriptor_type(it.ty).buffer_info(&bound);
            // SAFETY: the set was laid out for this many buffers of this type, and is not yet in use.
            unsafe { pipeline.queue.logical.device.update_descriptor_sets(&[write], &[]) };
        }
        Ok(Self { pipeline, sets, push_constants, groups: arguments.groups, _objects: objects })
    }

    /// # Safety
    ///
    /// The commands are being recorded, and are of the pipeline's device.
    unsafe fn bind(&self, device: &ash::Device, commands: vk::CommandBuffer) {
        let (Pipeline { handle, layout, .. }, point) = (&*self.pipeline, vk::PipelineBindPoint::COMPUTE);
        // SAFETY: the sets and the push constants are those that the layout was made for.
        unsafe {
            device.cmd_bind_pipeline(commands, point, *handle);
            if !self.sets.is_empty() {
                device.cmd_bind_descriptor_sets(commands, point, *layout, 0, &self.sets, &[]);
            }
            if !self.push_constants.is_empty() {
                device.cmd_push_constants(commands, *layout, COMPUTE, 0, &self.push_constants);
            }
        }
    }
}

fn allocate_sets(pipeline: &Pipeline, objects: &mut Objects) -> Result<Vec<vk::DescriptorSet>, Error> {
    let (device, layouts) = (&pipeline.queue.logical.device, &pipeline.set_layouts);
    if layouts.is_empty() {
        return Ok(Vec::new());
    }
    let sizes = pipeline
        .descriptors
        .iter()
        .map(|it| vk::DescriptorPoolSize { ty: it.ty, descriptor_count: it.count });
    let sizes: Vec<_> = sizes.collect();
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
    // SAFETY: the pool has room for just these sets, which go with it.
    unsafe {
        let made = device.create_descriptor_pool(&info, None);
        let pool = objects.keep(made, ash::Device::destroy_descriptor_pool, "make a descriptor pool")?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(layouts);
        device.allocate_descriptor_sets(&info).map_err(failed("allocate descriptor sets"))
    }
}

/// Runs each after all that the one before it does.
pub fn submit(queue: &Arc<Queue>, works: &[&Work]) -> Result<Duration, Error> {
    works.iter().try_for_each(|work| work.pipeline.queue.check())?;
    if !works.iter().all(|work| Arc::ptr_eq(&work.pipeline.queue, queue)) {
        return Err(foreign_work());
    }
    let barrier = [vk::MemoryBarrier::default()
        .src_access_mask(Access::SHADER_WRITE)
        .dst_access_mask(Access::SHADER_READ | Access::SHADER_WRITE | Access::UNIFORM_READ)];
    let stage = vk::PipelineStageFlags::COMPUTE_SHADER;
    // SAFETY: the works are of this device, and their launches have been held against its limits.
    unsafe {
        queue.run(|device, commands| {
            for (at, work) in works.iter().enumerate() {
                if at > 0 {
                    device.cmd_pipeline_barrier(
                        commands,
                        stage,
                        stage,
                        Default::default(),
                        &barrier,
                        &[],
                        &[],
                    );
                }
                work.bind(device, commands);
                let [x, y, z] = work.groups;
                device.cmd_dispatch(commands, x, y, z);
            }
        })
    }
}
