//! A kernel on a device, with the pipelines that its launches have needed.

use super::{DeviceBuffer, Dispatch, Memory, Work, lock};
use crate::device::Backend;
use crate::interface::{Arguments, Plan, Specialization, specializations};
use crate::{Device, Kernel, Launch, NumberType, interpreter, misuse, opencl, vulkan};
use rustc_hash::FxHashMap;
use spirl_ir::Error;
use std::collections::hash_map::Entry;
use std::fmt;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

/// A kernel that a device has all the features for, from [`Device::load`].
///
/// The driver compiles it when it is first bound, and once more for each other set of specialisation constants.
pub struct LoadedKernel {
    device: Device,
    kernel: Kernel,
    plans: Cache<Vec<Specialization>, Plan>,
    /// A Vulkan pipeline also depends on how many buffers each array of them has.
    vulkan: Cache<(Vec<Specialization>, Vec<usize>), vulkan::Pipeline>,
    opencl: Cache<Vec<Specialization>, opencl::Pipeline>,
}

struct Cache<K, V>(Mutex<FxHashMap<K, Arc<V>>>);

impl<K: Hash + Eq, V> Cache<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get(&self, key: K, make: impl FnOnce() -> Result<V, Error>) -> Result<Arc<V>, Error> {
        Ok(match lock(&self.0).entry(key) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => entry.insert(Arc::new(make()?)).clone(),
        })
    }
}

impl LoadedKernel {
    pub(crate) fn new(device: &Device, kernel: &Kernel) -> Result<Self, Error> {
        kernel.entry_point(&kernel.module)?;
        let kernel = match &device.0 {
            // What is held against the device is what its driver gets.
            Backend::Vulkan(vulkan) => kernel.emitted().and_then(|it| vulkan.check(&it).map(|()| it))?,
            Backend::Interpreter(_) => kernel.ensure_shader().map(|()| kernel.clone())?,
            Backend::OpenCl(_) => kernel.clone(),
        };
        Ok(Self {
            device: device.clone(),
            kernel,
            plans: Cache::new(),
            vulkan: Cache::new(),
            opencl: Cache::new(),
        })
    }

    /// Checks a launch, and makes it ready to [submit](Device::submit). The launch's own data is copied to
    /// the device, and its [resident](Launch::resident) buffers are used where they are.
    pub fn bind(&self, launch: &Launch) -> Result<Dispatch, Error> {
        let constants = specializations(self.kernel.interface(), launch)?;
        let make_plan = || Plan::new(&self.kernel, &constants, self.device.is_interpreter());
        let plan = self.plans.get(constants.clone(), make_plan)?;
        let mut arguments = Arguments::new(&plan, launch)?;
        let (work, buffers);
        match &self.device.0 {
            Backend::Vulkan(vulkan) => {
                vulkan.check_launch(&plan, &arguments)?;
                let counts = plan.slots.buffers.iter().map(|slot| arguments.bound_to(slot.address).len());
                // A device that was lost has been opened anew, without these.
                lock(&self.vulkan.0).retain(|_, pipeline| !pipeline.is_lost());
                let pipeline =
                    self.vulkan.get((constants, counts.collect()), || vulkan.pipeline(&plan, &arguments))?;
                buffers = self.place(&plan, &mut arguments)?;
                work = Work::Vulkan(vulkan::Work::new(pipeline, &arguments, &buffers)?);
            }
            Backend::OpenCl(opencl) => {
                let pipeline = self.opencl.get(constants, || opencl::Pipeline::new(opencl, &plan))?;
                buffers = self.place(&plan, &mut arguments)?;
                work = Work::OpenCl(opencl::Work::new(pipeline, &arguments, &buffers)?);
            }
            Backend::Interpreter(settings) => {
                buffers = self.place(&plan, &mut arguments)?;
                work = Work::Interpreter(Box::new(interpreter::Work::new(
                    *settings, plan, &arguments, &buffers,
                )?));
            }
        }
        Ok(Dispatch { work, arguments, buffers })
    }

    /// Moves the launch's own data to the device, unless the kernel can't reach it.
    fn place(&self, plan: &Plan, arguments: &mut Arguments) -> Result<Vec<DeviceBuffer>, Error> {
        let mut placed = Vec::new();
        for (buffer, resident) in arguments.buffers.iter_mut().zip(&arguments.residents) {
            let (size, bytes) = (buffer.bytes.len(), std::mem::take(&mut buffer.bytes));
            let memory = match resident {
                Some(resident) if self.device.owns(&resident.memory) => {
                    placed.push(resident.clone());
                    continue;
                }
                Some(resident) => {
                    let foreign = misuse(format!("it is on another device than {}", self.device));
                    match &resident.memory {
                        Memory::Vulkan(allocation) => allocation.check().and(Err(foreign)),
                        _ => Err(foreign),
                    }
                }
                None if plan.slots.reaches(buffer.slot.address) => self.device.memory_with(bytes),
                None => Ok(Memory::host(bytes)),
            };
            let memory = memory.map_err(|error| crate::about_buffer(&buffer.key, &error))?;
            placed.push(DeviceBuffer { memory, size, ty: NumberType::U8 });
        }
        Ok(placed)
    }
}

impl fmt::Debug for LoadedKernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "LoadedKernel(on {})", self.device)
    }
}
