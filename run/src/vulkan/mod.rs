//! Runs a kernel on a Vulkan driver, which is loaded at run time.
//!
//! The device is opened at the first run, with all the features that it has for kernels.

#![allow(unsafe_code)]

mod adapter;
mod dispatch;
mod features;
mod limits;
mod matrices;
mod objects;
mod subgroups;
mod target;

use crate::Output;
use crate::interface::{Address, Arguments, Plan};
use adapter::Adapter;
use ash::vk;
use objects::Logical;
use spirl_ir::{Error, ErrorKind};
use std::sync::{Mutex, PoisonError};

/// A Vulkan device.
pub struct Vulkan {
    adapter: Adapter,
    subgroup_size: u32,
    /// The lock also keeps two threads off one queue.
    logical: Mutex<Option<Logical>>,
}

impl Vulkan {
    /// All devices, GPUs first. There is at least one.
    pub fn all() -> Result<Vec<Self>, Error> {
        let open = |adapter: Adapter| Self {
            subgroup_size: adapter.subgroups.usual,
            adapter,
            logical: Mutex::new(None),
        };
        Ok(Adapter::all()?.into_iter().map(open).collect())
    }

    pub fn without(&self, name: &str) -> Result<Self, Error> {
        let mut adapter = self.adapter.clone();
        adapter.offers.hide(name)?;
        Ok(Self { subgroup_size: adapter.subgroups.usual, adapter, logical: Mutex::new(None) })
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

    pub fn subgroup_size(&self) -> u32 {
        self.subgroup_size
    }

    pub fn target(&self) -> spirl_ir::Target {
        target::describe(&self.adapter)
    }

    pub fn run(&self, plan: &Plan, arguments: Arguments) -> Result<Output, Error> {
        let words = plan.kernel.words()?;
        let binary = spirl_reflect::describe(spirl_read::read(words)?);
        features::check(&self.adapter, &binary.vulkan)?;
        let is_pushed = |buffer: &crate::Buffer| matches!(buffer.slot.address, Address::Pushed(_));
        if arguments.buffers.iter().any(is_pushed)
            && !self.adapter.offers.has(spirl_spec::offer!("bufferDeviceAddress"))
        {
            return Err(self
                .adapter
                .lacks("`bufferDeviceAddress`", "a buffer that is passed by its address"));
        }
        matrices::check(&self.adapter, plan)?;
        let subgroups = subgroups::demand(&self.adapter, self.subgroup_size, &binary, plan)?;
        limits::check(&self.adapter, plan, &arguments)?;
        let mut kept = self.logical.lock().unwrap_or_else(PoisonError::into_inner);
        let logical = match kept.take() {
            Some(logical) => logical,
            None => Logical::new(&self.adapter)?,
        };
        // After a failure the device may be lost, so it is not kept.
        let output = dispatch::run(&self.adapter, &logical, plan, words, subgroups, arguments)?;
        *kept = Some(logical);
        Ok(output)
    }
}

fn failed(task: &'static str) -> impl Fn(vk::Result) -> Error {
    move |result| Error::new(ErrorKind::Device, format!("Vulkan failed to {task}: {result:?}"))
}
