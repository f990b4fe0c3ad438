//! Buffers in the device's own memory, and copies to and from them through memory that the host can see.

use super::failed;
use super::objects::{Logical, Objects};
use super::queue::Queue;
use crate::resident::lock;
use ash::prelude::VkResult;
use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Kind};
use spirl_ir::Error;
use spirl_spec::offer;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};

/// Larger buffers are copied in pieces, so that none needs its size twice.
const MOST_STAGED: usize = 16 << 20;

/// A buffer with memory of its own.
pub struct Allocation {
    pub(super) queue: Arc<Queue>,
    pub(super) buffer: vk::Buffer,
    pub(super) size: usize,
    _objects: Objects,
}

/// A buffer that stays mapped.
pub struct Staging {
    buffer: vk::Buffer,
    size: usize,
    /// Atomic only so that it can go to another thread.
    mapped: AtomicPtr<u8>,
    _objects: Objects,
}

impl Allocation {
    pub(super) fn new(queue: Arc<Queue>, size: usize) -> Result<Self, Error> {
        let mut usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER;
        if queue.logical.adapter.offers.has(offer!("bufferDeviceAddress")) {
            usage |= Usage::SHADER_DEVICE_ADDRESS;
        }
        let mut objects = Objects::new(&queue.logical);
        // Filling takes whole words.
        let padded = (size as u64).next_multiple_of(4);
        let (buffer, _) =
            buffer(&queue.logical, &mut objects, padded, usage, [Kind::DEVICE_LOCAL, Kind::empty()])?;
        Ok(Self { queue, buffer, size, _objects: objects })
    }

    /// Refuses a buffer whose device was lost.
    pub fn check(&self) -> Result<(), Error> {
        self.queue.check()
    }

    pub fn clear(&self) -> Result<(), Error> {
        // SAFETY: the buffer can be copied to.
        unsafe {
            self.queue
                .run(|device, commands| device.cmd_fill_buffer(commands, self.buffer, 0, vk::WHOLE_SIZE, 0))
        }
        .map(drop)
    }

    /// `bytes` has the buffer's size.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Error> {
        self.with_staging(|staging| {
            bytes.chunks(MOST_STAGED).zip((0..).step_by(MOST_STAGED)).try_for_each(|(piece, offset)| {
                staging.bytes()[..piece.len()].copy_from_slice(piece);
                self.copy([staging.buffer, self.buffer], [0, offset], piece.len())
            })
        })
    }

    /// `bytes` has the buffer's size.
    pub fn read(&self, bytes: &mut [u8]) -> Result<(), Error> {
        self.with_staging(|staging| {
            bytes.chunks_mut(MOST_STAGED).zip((0..).step_by(MOST_STAGED)).try_for_each(|(piece, offset)| {
                self.copy([self.buffer, staging.buffer], [offset, 0], piece.len())?;
                piece.copy_from_slice(&staging.bytes()[..piece.len()]);
                Ok(())
            })
        })
    }

    fn copy(
        &self,
        [from, to]: [vk::Buffer; 2],
        [start, destination]: [u64; 2],
        size: usize,
    ) -> Result<(), Error> {
        let region = [vk::BufferCopy { src_offset: start, dst_offset: destination, size: size as u64 }];
        // SAFETY: the region is within both buffers.
        unsafe { self.queue.run(|device, commands| device.cmd_copy_buffer(commands, from, to, &region)) }
            .map(drop)
    }

    fn with_staging(&self, work: impl FnOnce(&mut Staging) -> Result<(), Error>) -> Result<(), Error> {
        let (size, mut kept) = (self.size.min(MOST_STAGED).next_power_of_two(), lock(&self.queue.staging));
        let staging = kept.take().filter(|staging| staging.size >= size);
        work(kept.insert(staging.map_or_else(|| Staging::new(&self.queue.logical, size), Ok)?))
    }

    /// The device has `bufferDeviceAddress`.
    pub(super) fn address(&self) -> u64 {
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.buffer);
        // SAFETY: on such a device every buffer is made to have an address.
        unsafe { self.queue.logical.device.get_buffer_device_address(&info) }
    }
}

impl Staging {
    fn new(logical: &Arc<Logical>, size: usize) -> Result<Self, Error> {
        let (mut objects, visible) = (Objects::new(logical), Kind::HOST_VISIBLE | Kind::HOST_COHERENT);
        let kinds = [visible | Kind::HOST_CACHED, visible];
        let (buffer, memory) = buffer(logical, &mut objects, size as u64, Usage::empty(), kinds)?;
        // SAFETY: the memory is visible to the host.
        let mapped = unsafe { logical.device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()) };
        Ok(Self {
            buffer,
            size,
            mapped: AtomicPtr::new(mapped.map_err(failed("map a buffer"))?.cast()),
            _objects: objects,
        })
    }

    fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the mapping has this size and lasts until the memory is freed, and no copy is running.
        unsafe { std::slice::from_raw_parts_mut(*self.mapped.get_mut(), self.size) }
    }
}

/// A buffer of a size that is not 0, with memory of the first of these kinds that has room for it.
fn buffer(
    logical: &Logical,
    objects: &mut Objects,
    size: u64,
    usage: Usage,
    kinds: [Kind; 2],
) -> Result<(vk::Buffer, vk::DeviceMemory), Error> {
    let Logical { adapter, device, allocations } = logical;
    adapter.at_most("its size", size, adapter.max_allocation)?;
    let count = allocations.fetch_add(1, Ordering::Relaxed) + 1;
    objects.on_drop(|logical| _ = logical.allocations.fetch_sub(1, Ordering::Relaxed));
    adapter.at_most(
        "the number of buffers",
        count.into(),
        adapter.properties.limits.max_memory_allocation_count,
    )?;
    let info =
        vk::BufferCreateInfo::default().size(size).usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
    // SAFETY: the size is within the limit, and the memory is what the buffer asks for.
    unsafe {
        let buffer =
            objects.keep(device.create_buffer(&info, None), ash::Device::destroy_buffer, "make a buffer")?;
        let needs = device.get_buffer_memory_requirements(buffer);
        let allocate = |memory_type| {
            let mut addressed =
                vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let mut info =
                vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(memory_type);
            if usage.contains(Usage::SHADER_DEVICE_ADDRESS) {
                info = info.push_next(&mut addressed);
            }
            device.allocate_memory(&info, None)
        };
        let made = first_with_room(&adapter.memory, needs, kinds, allocate);
        let memory = objects.keep(made, ash::Device::free_memory, "allocate memory")?;
        device.bind_buffer_memory(buffer, memory, 0).map_err(failed("bind a buffer's memory"))?;
        Ok((buffer, memory))
    }
}

/// Tries each type of memory that suits, those of the first kind first.
fn first_with_room<T>(
    memory: &vk::PhysicalDeviceMemoryProperties,
    needs: vk::MemoryRequirements,
    [best, least]: [Kind; 2],
    mut allocate: impl FnMut(u32) -> VkResult<T>,
) -> VkResult<T> {
    // These need features that are not enabled.
    let barred = Kind::PROTECTED | Kind::DEVICE_COHERENT_AMD | Kind::LAZILY_ALLOCATED;
    let suits = |&(ty, index): &(&vk::MemoryType, u32)| {
        needs.memory_type_bits >> index & 1 != 0
            && ty.property_flags.contains(least)
            && !ty.property_flags.intersects(barred)
            && memory.memory_heaps[ty.heap_index as usize].size >= needs.size
    };
    let mut types: Vec<_> = memory.memory_types_as_slice().iter().zip(0..).filter(suits).collect();
    types.sort_by_key(|(ty, _)| !ty.property_flags.contains(best));
    let full = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
    let mut tries = types.into_iter().map(|(_, index)| allocate(index));
    tries.find(|made| made.as_ref().err() != Some(&full)).unwrap_or(Err(full))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lavapipe has one type of memory, so this stands for a discrete GPU.
    #[test]
    fn the_host_s_memory_serves_when_the_device_s_is_full() {
        let mut memory = vk::PhysicalDeviceMemoryProperties { memory_type_count: 3, ..Default::default() };
        for (at, (kind, size)) in
            [(Kind::HOST_VISIBLE, 100), (Kind::DEVICE_LOCAL, 50), (Kind::DEVICE_LOCAL, 5)]
                .into_iter()
                .enumerate()
        {
            memory.memory_types[at] = vk::MemoryType { property_flags: kind, heap_index: at as u32 };
            memory.memory_heaps[at].size = size;
        }
        let chosen = |size, full: &[u32]| {
            let needs = vk::MemoryRequirements { size, alignment: 1, memory_type_bits: 0b111 };
            let allocate =
                |ty| if full.contains(&ty) { Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY) } else { Ok(ty) };
            first_with_room(&memory, needs, [Kind::DEVICE_LOCAL, Kind::empty()], allocate).ok()
        };
        assert_eq!([chosen(1, &[]), chosen(1, &[1]), chosen(1, &[1, 2])], [Some(1), Some(2), Some(0)]);
        assert_eq!([chosen(60, &[]), chosen(10, &[0, 1])], [Some(0), None]);
    }
}
