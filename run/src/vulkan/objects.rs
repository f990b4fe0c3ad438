//! A logical device, and the objects of one run, each destroyed when its owner is dropped.

use super::adapter::Adapter;
use super::failed;
use ash::prelude::VkResult;
use ash::vk;
use spirl_ir::{Error, ErrorKind};

pub struct Logical {
    pub device: ash::Device,
    pub queue: vk::Queue,
}

impl Logical {
    pub fn new(adapter: &Adapter) -> Result<Self, Error> {
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(adapter.queue_family)
            .queue_priorities(&[1.0])];
        let (extensions, mut features) = adapter.offers.to_enable();
        let extensions: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let mut info =
            vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        info.p_next = features.head();
        // SAFETY: the adapter has these features and this queue, and the lists outlive the call.
        unsafe {
            let device = adapter
                .instance
                .create_device(adapter.handle, &info, None)
                .map_err(failed("open the device"))?;
            Ok(Self { queue: device.get_device_queue(adapter.queue_family, 0), device })
        }
    }
}

impl Drop for Logical {
    fn drop(&mut self) {
        // SAFETY: `Objects` borrow the device, so none is left.
        unsafe { self.device.destroy_device(None) };
    }
}

/// A method of `ash::Device` that destroys a `T`.
type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);

/// The objects of one run. They are destroyed in reverse, once the device is idle.
pub struct Objects<'a> {
    pub adapter: &'a Adapter,
    pub device: &'a ash::Device,
    destroyers: Vec<Box<dyn FnOnce() + 'a>>,
}

impl<'a> Objects<'a> {
    pub fn new(adapter: &'a Adapter, logical: &'a Logical) -> Self {
        Self { adapter, device: &logical.device, destroyers: Vec::new() }
    }

    /// Takes charge of an object, if it could be made.
    ///
    /// # Safety
    ///
    /// It is of this device, and nothing else destroys it.
    pub unsafe fn keep<T: Copy + 'a>(
        &mut self,
        made: VkResult<T>,
        destroy: Destroy<T>,
        task: &'static str,
    ) -> Result<T, Error> {
        let (device, object) = (self.device, made.map_err(failed(task))?);
        // SAFETY: as the caller promises, and `drop` waits until it is not in use.
        self.destroyers.push(Box::new(move || unsafe { destroy(device, object, None) }));
        Ok(object)
    }

    /// A buffer with memory of its own, of the first of these kinds that the device has for it.
    pub fn buffer(
        &mut self,
        size: usize,
        usage: vk::BufferUsageFlags,
        kinds: [vk::MemoryPropertyFlags; 2],
    ) -> Result<(vk::Buffer, vk::DeviceMemory), Error> {
        let device = self.device;
        let copies = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage | copies);
        // SAFETY: the size is not 0, and the memory is what the buffer asks for.
        unsafe {
            let buffer =
                self.keep(device.create_buffer(&info, None), ash::Device::destroy_buffer, "make a buffer")?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let types = self.adapter.memory.memory_types_as_slice();
            let find = |kind| {
                let suits = |at: &usize| {
                    needs.memory_type_bits >> at & 1 != 0 && types[*at].property_flags.contains(kind)
                };
                (0..types.len()).find(suits)
            };
            let no_memory = || Error::new(ErrorKind::Device, "the device has no memory that suits a buffer");
            let memory_type = kinds.into_iter().find_map(find).ok_or_else(no_memory)?;
            let mut addressed =
                vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let mut info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(memory_type as u32);
            if usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS) {
                info = info.push_next(&mut addressed);
            }
            let memory = self.keep(
                device.allocate_memory(&info, None),
                ash::Device::free_memory,
                "allocate a buffer",
            )?;
            device.bind_buffer_memory(buffer, memory, 0).map_err(failed("bind a buffer's memory"))?;
            Ok((buffer, memory))
        }
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        // SAFETY: the caller holds the lock on the queue. If waiting fails, the device is lost and so idle.
        let _ = unsafe { self.device.device_wait_idle() };
        self.destroyers.drain(..).rev().for_each(|destroy| destroy());
    }
}
