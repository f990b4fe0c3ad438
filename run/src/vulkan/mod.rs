//! Runs kernels on a Vulkan driver, which is loaded at run time.
//!
//! Drivers check nothing, so all is checked first: features, limits, matrices and subgroups. That is what makes
//! the calls here valid. Every submission is waited for, so an object that can be dropped is not in use.

#![allow(unsafe_code)]

mod adapter;
mod features;
mod limits;
mod matrices;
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
        let is_full =
            matches!(result, vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY);
        let kind = if is_full { ErrorKind::Limit } else { ErrorKind::Device };
        Error::new(kind, format!("Vulkan failed to {task}: {result:?}"))
    }
}
