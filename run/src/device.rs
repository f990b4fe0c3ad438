//! The one interface to everything that can run a kernel.

use crate::element::{to_bytes, zeroed};
use crate::opencl::{self, OpenCl};
use crate::resident::{Memory, Work};
use crate::vulkan::Vulkan;
use crate::{DeviceBuffer, Dispatch, Element, Interpreter, Kernel, Launch, LoadedKernel, Output};
use crate::{beyond_limit, foreign_work, interpreter, misuse, unsupported};
use spirl_ir::{Env, Error, Target};
use std::fmt;
use std::sync::Arc;

/// Something that runs kernels. It displays as its name. A clone is the same device, and shares its buffers.
///
/// ```
/// use spirl::run::{Device, Kernel, Launch};
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// # let data = b.buffer("data", spirl::Type::U32, spirl::builder::Access::ReadWrite);
/// # b.compute("double", 4, || b.set(data, b.global_id(0), b.mul(b.get(data, b.global_id(0)), 2)));
/// # let mut module = b.finish()?;
///
/// let device = Device::best();
/// println!("on {device}, with subgroups of {}", device.subgroup_size());
/// let options = spirl::Options::new().level(spirl::Level::Speed).target(device.target());
/// let kernel = Kernel::from_words(&spirl::compile(&mut module, &options)?)?;
/// let output = device.run(&kernel, &Launch::new([1, 1, 1]).numbers("data", 1..=4))?;
/// assert_eq!(output.read::<u32>("data")?, [2, 4, 6, 8]);
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(pub(crate) Backend);

#[derive(Clone)]
pub(crate) enum Backend {
    Vulkan(Vulkan),
    OpenCl(Arc<OpenCl>),
    Interpreter(Interpreter),
}

impl Device {
    /// A GPU, else any Vulkan driver, else the interpreter.
    pub fn best() -> Self {
        Self::vulkan().unwrap_or_else(|_| Self::interpreter())
    }

    /// The best Vulkan device: a discrete GPU, else another GPU, else a driver for the CPU. Or why there is none.
    pub fn vulkan() -> Result<Self, Error> {
        Ok(Self::all_vulkan()?.swap_remove(0))
    }

    /// All Vulkan devices, the best first, or why there is none.
    pub fn all_vulkan() -> Result<Vec<Self>, Error> {
        Ok(Vulkan::all()?.into_iter().map(|vulkan| Self(Backend::Vulkan(vulkan))).collect())
    }

    /// The device that a person asks for: `interpreter`, `vulkan`, `opencl`, or a part of a Vulkan device's name.
    pub fn named(name: &str) -> Result<Self, Error> {
        match name {
            "interpreter" => return Ok(Self::interpreter()),
            "vulkan" => return Self::vulkan(),
            "opencl" => return Self::opencl(),
            _ => {}
        }
        let all = Self::all_vulkan()?;
        let names: Vec<_> = all.iter().map(|device| device.name().to_owned()).collect();
        let found =
            all.into_iter().find(|device| device.name().to_lowercase().contains(&name.to_lowercase()));
        found.ok_or_else(|| {
            Error::new(spirl_ir::ErrorKind::Device, format!("no device has `{name}` in its name"))
                .with_note(format!("the devices are: {}, interpreter", names.join(", ")))
        })
    }

    /// The best OpenCL device that takes SPIR-V. It runs compute shaders, lowered to kernels.
    ///
    /// Some builds of lavapipe and PoCL crash when both compile in one process, so [`Self::best`] never loads OpenCL.
    pub fn opencl() -> Result<Self, Error> {
        Ok(Self::all_opencl()?.swap_remove(0))
    }

    /// All OpenCL devices that take SPIR-V, GPUs first, or why there is none.
    pub fn all_opencl() -> Result<Vec<Self>, Error> {
        Ok(OpenCl::all()?.into_iter().map(|opencl| Self(Backend::OpenCl(Arc::new(opencl)))).collect())
    }

    /// The interpreter with its default settings. For others, convert an [`Interpreter`].
    pub fn interpreter() -> Self {
        Interpreter::new().into()
    }

    /// Another Vulkan device, like this one as if it lacked a version, an extension, a feature or a property, to see how a
    /// program fares on a lesser one. The name is Vulkan's, such as `shaderFloat16` or `VK_VERSION_1_3`.
    pub fn without(&self, name: &str) -> Result<Self, Error> {
        match &self.0 {
            Backend::Vulkan(vulkan) => Ok(Self(Backend::Vulkan(vulkan.without(name)?))),
            _ => Err(misuse(format!("`{name}` can be hidden only from Vulkan, and this is {self}"))),
        }
    }

    /// The driver's name for it, or `interpreter`.
    pub fn name(&self) -> &str {
        match &self.0 {
            Backend::Vulkan(vulkan) => vulkan.name(),
            Backend::OpenCl(opencl) => &opencl.name,
            Backend::Interpreter(_) => "interpreter",
        }
    }

    /// Whether it is a GPU, and not a program for the CPU.
    pub fn is_gpu(&self) -> bool {
        match &self.0 {
            Backend::Vulkan(vulkan) => vulkan.is_gpu(),
            Backend::OpenCl(opencl) => opencl.is_gpu,
            Backend::Interpreter(_) => false,
        }
    }

    /// What it offers to compute kernels, to compile for.
    pub fn target(&self) -> Target {
        match &self.0 {
            Backend::Vulkan(vulkan) => vulkan.target(),
            Backend::OpenCl(opencl) => opencl.target.clone(),
            Backend::Interpreter(_) => Target::new(Env::VULKAN_1_4),
        }
    }

    /// Whether it is the interpreter.
    pub fn is_interpreter(&self) -> bool {
        matches!(self.0, Backend::Interpreter(_))
    }

    /// How many invocations its subgroups have, to which each kernel is held. OpenCL decides that for each kernel, and gives 1 here.
    pub fn subgroup_size(&self) -> u32 {
        match &self.0 {
            Backend::Vulkan(vulkan) => vulkan.subgroup_size,
            Backend::OpenCl(_) => 1,
            Backend::Interpreter(interpreter) => interpreter.subgroup_size,
        }
    }

    /// The sizes that its subgroups can be held to.
    pub fn subgroup_sizes(&self) -> Vec<u32> {
        match &self.0 {
            Backend::Vulkan(vulkan) => vulkan.subgroup_sizes(),
            Backend::OpenCl(_) => Vec::new(),
            Backend::Interpreter(_) => (0..=7).map(|power| 1 << power).collect(),
        }
    }

    /// The same device, on which kernels that are loaded from now on get subgroups of this size.
    pub fn with_subgroup_size(&self, size: u32) -> Result<Self, Error> {
        match &self.0 {
            Backend::Vulkan(vulkan) => Ok(Self(Backend::Vulkan(vulkan.with_subgroup_size(size)?))),
            Backend::Interpreter(it) if self.subgroup_sizes().contains(&size) => {
                Ok(it.subgroup_size(size).into())
            }
            _ => Err(unsupported(format!("{self} can't be held to subgroups of {size}"))),
        }
    }

    /// Runs a kernel to its end, and copies its buffers back.
    ///
    /// A launch that does not suit the kernel is an error of the kind `Misuse`. A kernel that is beyond
    /// the device gives `Unsupported` or `Limit`, and a driver that fails gives `Device`.
    pub fn run(&self, kernel: &Kernel, launch: &Launch) -> Result<Output, Error> {
        let dispatch = self.load(kernel)?.bind(launch)?;
        let output = self.submit([&dispatch])?;
        Ok(Output { buffers: dispatch.into_buffers()?, ..output })
    }

    /// A buffer on the device with the bytes of a slice.
    pub fn upload<T: Element>(&self, data: &[T]) -> Result<DeviceBuffer, Error> {
        let size = size_of_buffer::<T>(data.len())?;
        Ok(DeviceBuffer { memory: self.memory_with(to_bytes(data)?)?, size, ty: T::TYPE })
    }

    /// A buffer on the device with this many elements that are zero.
    pub fn zeros<T: Element>(&self, length: usize) -> Result<DeviceBuffer, Error> {
        let size = size_of_buffer::<T>(length)?;
        let memory = self.memory(size)?;
        match &memory {
            Memory::Vulkan(allocation) => allocation.clear()?,
            Memory::OpenCl(allocation) => allocation.clear(size)?,
            Memory::Host(_) => {}
        }
        Ok(DeviceBuffer { memory, size, ty: T::TYPE })
    }

    /// Makes a kernel ready for many launches, or names the features that the device lacks for it.
    pub fn load(&self, kernel: &Kernel) -> Result<LoadedKernel, Error> {
        LoadedKernel::new(self, kernel)
    }

    /// Runs dispatches in one submission, and waits for them. Each sees all that those before it wrote.
    ///
    /// The output has no buffers, since they stay on the device.
    ///
    /// ```
    /// use spirl::run::{Device, Kernel, Launch};
    /// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
    /// # let data = b.buffer("data", spirl::Type::U32, spirl::builder::Access::ReadWrite);
    /// # b.compute("double", 4, || b.set(data, b.global_id(0), b.mul(b.get(data, b.global_id(0)), 2)));
    /// # let module = b.finish()?;
    ///
    /// let device = Device::best();
    /// let data = device.upload(&[1u32, 2, 3, 4])?;
    /// let double = device.load(&Kernel::new(&module)?)?.bind(&Launch::new([1, 1, 1]).resident("data", &data))?;
    /// let output = device.submit([&double, &double, &double])?;
    /// println!("the device took {:?}", output.time());
    /// assert_eq!(data.read::<u32>()?, [8, 16, 24, 32]);
    /// # Ok::<(), spirl::Error>(())
    /// ```
    pub fn submit<'a>(&self, dispatches: impl IntoIterator<Item = &'a Dispatch>) -> Result<Output, Error> {
        let (mut vulkan, mut opencl, mut interpreted) = (Vec::new(), Vec::new(), Vec::new());
        for dispatch in dispatches {
            match (&self.0, &dispatch.work) {
                (Backend::Vulkan(_), Work::Vulkan(work)) => vulkan.push(work),
                (Backend::OpenCl(_), Work::OpenCl(work)) => opencl.push(work),
                (Backend::Interpreter(_), Work::Interpreter(work)) => interpreted.push(&**work),
                _ => return Err(foreign_work()),
            }
        }
        match &self.0 {
            Backend::Vulkan(device) => device.submit(&vulkan).map(Output::new),
            Backend::OpenCl(device) => opencl::submit(device, &opencl).map(Output::new),
            Backend::Interpreter(_) => interpreter::submit(&interpreted),
        }
    }

    /// A driver's memory holds anything, and the host's zeros.
    fn memory(&self, size: usize) -> Result<Memory, Error> {
        Ok(match &self.0 {
            Backend::Vulkan(vulkan) => Memory::Vulkan(Arc::new(vulkan.allocate(size)?)),
            Backend::OpenCl(opencl) => Memory::OpenCl(Arc::new(opencl::Allocation::new(opencl, size)?)),
            Backend::Interpreter(_) => Memory::host(zeroed(size)?),
        })
    }

    pub(crate) fn memory_with(&self, bytes: Vec<u8>) -> Result<Memory, Error> {
        let memory = if self.is_interpreter() { Memory::host(Vec::new()) } else { self.memory(bytes.len())? };
        memory.write(bytes).map(|()| memory)
    }

    pub(crate) fn owns(&self, memory: &Memory) -> bool {
        match (&self.0, memory) {
            (Backend::Vulkan(vulkan), Memory::Vulkan(allocation)) => vulkan.owns(allocation),
            (Backend::OpenCl(opencl), Memory::OpenCl(allocation)) => Arc::ptr_eq(opencl, &allocation.device),
            (Backend::Interpreter(_), Memory::Host(_)) => true,
            _ => false,
        }
    }
}

fn size_of_buffer<T>(length: usize) -> Result<usize, Error> {
    match isize::try_from(length.saturating_mul(size_of::<T>())) {
        Ok(0) => Err(misuse("a buffer can't be empty")),
        Ok(size) => Ok(size as usize),
        Err(_) => Err(beyond_limit(format!("no device has room for a buffer of {length} elements"))),
    }
}

impl From<Interpreter> for Device {
    fn from(interpreter: Interpreter) -> Self {
        Self(Backend::Interpreter(interpreter))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Backend::Vulkan(vulkan) => write!(f, "{} (Vulkan)", vulkan.name()),
            Backend::OpenCl(opencl) => write!(f, "{} (OpenCL)", opencl.name),
            Backend::Interpreter(it) if it.sanitizes => f.write_str("the interpreter, with its sanitiser"),
            Backend::Interpreter(_) => f.write_str("the interpreter"),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
