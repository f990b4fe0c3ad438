//! The one interface to everything that can run a kernel.

use crate::interface::{Arguments, Plan};
use crate::opencl::OpenCl;
use crate::vulkan::Vulkan;
use crate::{Interpreter, Kernel, Launch, Output};
use spirl_ir::{Env, Error, Target};
use std::fmt;

/// Something that runs kernels. It displays as its name.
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
pub struct Device(Backend);

enum Backend {
    Vulkan(Box<Vulkan>),
    OpenCl(Box<OpenCl>),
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
        Ok(Vulkan::all()?.into_iter().map(|vulkan| Self(Backend::Vulkan(Box::new(vulkan)))).collect())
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
        Ok(OpenCl::all()?.into_iter().map(|opencl| Self(Backend::OpenCl(Box::new(opencl)))).collect())
    }

    /// The interpreter with its default settings. For others, convert an [`Interpreter`].
    pub fn interpreter() -> Self {
        Interpreter::new().into()
    }

    /// The same Vulkan device as if it lacked a version, an extension, a feature or a property, to see how a
    /// program fares on a lesser one. The name is Vulkan's, such as `shaderFloat16` or `VK_VERSION_1_3`.
    pub fn without(&self, name: &str) -> Result<Self, Error> {
        match &self.0 {
            Backend::Vulkan(vulkan) => Ok(Self(Backend::Vulkan(Box::new(vulkan.without(name)?)))),
            _ => Err(crate::misuse(format!("`{name}` can be hidden only from Vulkan, and this is {self}"))),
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

    /// How many invocations its subgroups have. OpenCL decides that for each kernel, and gives 1 here.
    pub fn subgroup_size(&self) -> u32 {
        match &self.0 {
            Backend::Vulkan(vulkan) => vulkan.subgroup_size(),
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

    /// Runs a kernel to its end.
    ///
    /// A launch that does not suit the kernel is an error of the kind `Misuse`. A kernel that is beyond
    /// the device gives `Unsupported` or `Limit`, and a driver that fails gives `Device`.
    pub fn run(&self, kernel: &Kernel, launch: &Launch) -> Result<Output, Error> {
        self.run_with(kernel, Arguments::new(kernel, launch)?)
    }

    pub(crate) fn run_with(&self, kernel: &Kernel, arguments: Arguments) -> Result<Output, Error> {
        let plan = Plan::new(kernel, &arguments, self.is_interpreter())?;
        match &self.0 {
            Backend::Vulkan(vulkan) => vulkan.run(&plan, arguments),
            Backend::OpenCl(opencl) => opencl.run(&plan, arguments),
            Backend::Interpreter(interpreter) => interpreter.run(&plan, arguments),
        }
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
