//! A logical device, and objects of it that are destroyed when their owner is dropped.

use super::adapter::Adapter;
use super::failed;
use ash::prelude::VkResult;
use ash::vk;
use spirl_ir::Error;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

pub struct Logical {
    pub adapter: Arc<Adapter>,
    pub device: ash::Device,
    /// How many allocations of memory it has.
    pub allocations: AtomicU32,
}

impl Logical {
    pub fn new(adapter: Arc<Adapter>) -> Result<Self, Error> {
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(adapter.queue_family)
            .queue_priorities(&[1.0])];
        let (extensions, mut features) = adapter.offers.to_enable();
        let extensions: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let mut info =
            vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        info.p_next = features.head();
        // SAFETY: the adapter has these features and this queue, and the lists outlive the call.
        let device = unsafe { adapter.instance.create_device(adapter.handle, &info, None) };
        Ok(Self { device: device.map_err(failed("open the device"))?, adapter, allocations: 0.into() })
    }
}

impl Drop for Logical {
    fn drop(&mut self) {
        // SAFETY: `Objects` keep the device alive, so none is left.
        unsafe { self.device.destroy_device(None) };
    }
}

/// A method of `ash::Device` that destroys a `T`.
type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);
type Destroyer = Box<dyn FnOnce(&Logical) + Send + Sync>;

/// Objects that live and die together. They are destroyed in reverse.
pub struct Objects {
    logical: Arc<Logical>,
    destroyers: Vec<Destroyer>,
}

impl Objects {
    pub fn new(logical: &Arc<Logical>) -> Self {
        Self { logical: logical.clone(), destroyers: Vec::new() }
    }

    /// Takes charge of an object, if it could be made.
    ///
    /// # Safety
    ///
    /// It is of this device, and nothing else destroys it.
    pub unsafe fn keep<T: Copy + Send + Sync + 'static>(
        &mut self,
        made: VkResult<T>,
        destroy: Destroy<T>,
        task: &'static str,
    ) -> Result<T, Error> {
        let object = made.map_err(failed(task))?;
        // SAFETY: as the caller promises.
        self.on_drop(move |logical| unsafe { destroy(&logical.device, object, None) });
        Ok(object)
    }

    pub fn on_drop(&mut self, action: impl FnOnce(&Logical) + Send + Sync + 'static) {
        self.destroyers.push(Box::new(action));
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        self.destroyers.drain(..).rev().for_each(|destroy| destroy(&self.logical));
    }
}
