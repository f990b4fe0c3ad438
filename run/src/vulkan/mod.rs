//! Runs kernels on a Vulkan driver, which is loaded at run time.
//!
//! Drivers check nothing, so all is checked first: features, limits, matrices and subgroups. That is what makes
//! the calls here valid. Every submission is waited for, so an object that can be dropped is not in use.

#![allow(unsafe_code)]

mod adapter;
mod features;
mod limits;
mod matrices;
mod matrix_limits;
mod memory;
mod objects;
mod pipeline;
mod queue;
mod subgroups;
mod target;
mod work;

pub use memory::Allocation;
pub use pipeline::Pipeline;
pub use work::Work;

use crate::interface::{Arguments, Plan};
use crate::resident::lock;
use crate::{Kernel, list, unsupported};
use adapter::Adapter;
use ash::vk;
use queue::Queue;
use spirl_ir::{Error, ErrorKind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// A Vulkan device. Its clones share one queue.
#[derive(Clone)]
pub struct Vulkan {
    adapter: Arc<Adapter>,
    /// Opening a GPU is slow, so that waits until there is work.
    queue: Arc<Mutex<Option<Arc<Queue>>>>,
    pub subgroup_size: u32,
}

impl Vulkan {
    /// All devices, GPUs first. There is at least one.
    pub fn all() -> Result<Vec<Self>, Error> {
        Ok(Adapter::all()?.into_iter().map(Self::new).collect())
    }

    fn new(adapter: Adapter) -> Self {
        Self { subgroup_size: adapter.subgroups.usual, adapter: Arc::new(adapter), queue: Arc::default() }
    }

    pub fn without(&self, name: &str) -> Result<Self, Error> {
        let mut adapter = Adapter::clone(&self.adapter);
        adapter.offers.hide(name)?;
        Self::new(adapter).with_subgroup_size(self.subgroup_size)
    }

    pub fn with_subgroup_size(&self, size: u32) -> Result<Self, Error> {
        let sizes = self.subgroup_sizes();
        if !sizes.contains(&size) {
            let sizes: Vec<_> = sizes.iter().map(u32::to_string).collect();
            return Err(unsupported(format!("{} has no subgroups of {size}", self.name()))
                .with_note(format!("its sizes: {}", list(&sizes))));
        }
        Ok(Self { subgroup_size: size, ..self.clone() })
    }

    pub fn subgroup_sizes(&self) -> Vec<u32> {
        subgroups::sizes(&self.adapter)
    }

    pub fn name(&self) -> &str {
        &self.adapter.name
    }

    pub fn is_gpu(&self) -> bool {
        self.adapter.is_gpu()
    }

    pub fn target(&self) -> spirl_ir::Target {
        target::describe(&self.adapter)
    }

    /// Refuses a binary that needs what the device lacks.
    pub fn check(&self, binary: &Kernel) -> Result<(), Error> {
        features::check(&self.adapter, &spirl_reflect::describe((*binary.module).clone()).vulkan)
    }

    pub fn check_launch(&self, plan: &Plan, arguments: &Arguments) -> Result<(), Error> {
        limits::of_launch(&self.adapter, plan, arguments)
    }

    /// The kernel and the launch have been checked.
    pub fn pipeline(&self, plan: &Plan, arguments: &Arguments) -> Result<Pipeline, Error> {
        limits::of_kernel(&self.adapter, plan)?;
        matrices::check(&self.adapter, plan)?;
        let subgroups = subgroups::demand(&self.adapter, self.subgroup_size, plan)?;
        Pipeline::new(self.queue()?, plan, arguments, subgroups)
    }

    /// Memory that holds anything.
    pub fn allocate(&self, size: usize) -> Result<Allocation, Error> {
        Allocation::new(self.queue()?, size)
    }

    pub fn owns(&self, allocation: &Allocation) -> bool {
        self.queue().is_ok_and(|queue| Arc::ptr_eq(&queue, &allocation.queue))
    }

    pub fn submit(&self, works: &[&Work]) -> Result<Duration, Error> {
        work::submit(&self.queue()?, works)
    }

    /// A device that was lost, as to a kernel that ran too long, is opened anew.
    fn queue(&self) -> Result<Arc<Queue>, Error> {
        let mut kept = lock(&self.queue);
        match kept.as_ref().filter(|queue| !queue.is_lost()) {
            Some(queue) => Ok(queue.clone()),
            None => Ok(kept.insert(Arc::new(Queue::open(self.adapter.clone())?)).clone()),
        }
    }
}

fn failed(task: &'static str) -> impl Fn(vk::Result) -> Error {
    move |result| {
        let kind = if is_full(result) { ErrorKind::Limit } else { ErrorKind::Device };
        Error::new(kind, format!("Vulkan failed to {task}: {result:?}"))
    }
}

fn is_full(result: vk::Result) -> bool {
    matches!(result, vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Backend;
    use crate::{Device, Launch};

    /// Lavapipe never fails so, and the queue is told that it did.
    #[test]
    fn a_loaded_kernel_outlives_a_lost_device_and_buffers_a_full_one() {
        let Ok(vulkan) = Vulkan::all().map(|mut all| all.swap_remove(0)) else {
            return spirl_testkit::skip("what needs Vulkan");
        };
        let fail = |result| vulkan.queue().unwrap().conclude(Err(result), || Ok(())).unwrap_err().kind();
        let text = "spirl 1
            struct $Data [Block] { u32 offset 0 }
            var @data: ptr<StorageBuffer, $Data> [DescriptorSet(0), Binding(0)]
            entry GLCompute @main
            func @main() mode LocalSize(1, 1, 1) { %p = access_chain @data, 0; store %p, 7 }";
        let device = Device(Backend::Vulkan(vulkan.clone()));
        let loaded = device.load(&Kernel::new(&spirl::text::parse(text).unwrap()).unwrap()).unwrap();
        let bind = |buffer: &_| loaded.bind(&Launch::new([1, 1, 1]).resident("data", buffer));
        let old = device.zeros::<u32>(1).unwrap();
        let dispatch = bind(&old).unwrap();

        assert_eq!(fail(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY), ErrorKind::Limit);
        device.submit([&dispatch]).unwrap();
        assert_eq!(old.read::<u32>().unwrap(), [7]);

        assert_eq!(fail(vk::Result::ERROR_DEVICE_LOST), ErrorKind::Device);
        for error in [old.read::<u32>().err(), device.submit([&dispatch]).err(), bind(&old).err()] {
            assert!(error.unwrap().message().contains("was lost"));
        }
        let new = device.zeros::<u32>(1).unwrap();
        device.submit([&bind(&new).unwrap()]).unwrap();
        assert_eq!(new.read::<u32>().unwrap(), [7]);
    }
}
