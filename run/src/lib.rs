//! Runs the compute kernels of spirl modules: on Vulkan, on OpenCL, or on an interpreter that needs no driver.
//!
//! A [`Device`] runs a [`Kernel`] with the inputs of a [`Launch`], and gives an [`Output`]:
//!
//! ```
//! use spirl::builder::{Access, Builder};
//! use spirl::run::{Device, Kernel, Launch};
//! use spirl::{Env, Type};
//!
//! let b = Builder::new(Env::VULKAN_1_1);
//! let data = b.buffer("data", Type::U32, Access::ReadWrite);
//! b.compute("double", 4, || b.set(data, b.global_id(0), b.mul(b.get(data, b.global_id(0)), 2)));
//! let kernel = Kernel::new(&b.finish()?)?;
//!
//! let launch = Launch::new([1, 1, 1]).buffer("data", &[1u32, 2, 3, 4]);
//! let output = Device::best().run(&kernel, &launch)?;
//! assert_eq!(output.read::<u32>("data")?, [2, 4, 6, 8]);
//! # Ok::<(), spirl::Error>(())
//! ```
//!
//! The other examples here take that module as given. [`Device::submit`] runs many kernels on buffers that stay
//! on the device. An [`Interpreter`] can also [report](Report) what a
//! kernel does wrong, and a [`Comparison`] finds whose fault a wrong result is.

mod compare;
mod device;
mod element;
mod image;
mod interface;
mod interpreter;
mod kernel;
mod launch;
mod native;
mod number;
mod opencl;
mod output;
mod resident;
mod vulkan;

pub use compare::{Comparison, Culprit, Verdict};
pub use device::Device;
pub use element::Element;
pub use image::{Image, Sampler, Wrap};
pub use interpreter::{Fault, Interpreter, Occurrence, Report};
pub use kernel::Kernel;
pub use launch::{Key, Launch};
pub use number::{Number, NumberType};
pub use output::{Buffer, Output};
pub use resident::{DeviceBuffer, Dispatch, LoadedKernel};

use spirl_ir::{Error, ErrorKind};

fn misuse(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Misuse, message)
}

fn unsupported(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}

fn beyond_limit(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Limit, message)
}

/// An error, with the buffer that it is about in front.
fn about_buffer(key: &Key, error: &Error) -> Error {
    Error::new(error.kind(), format!("buffer `{key}`: {}", error.message()))
}

fn foreign_work() -> Error {
    misuse("the dispatch is of another device, or of this one before it was lost")
}

/// Items with commas between them, for a message.
fn list(items: &[String]) -> String {
    if items.is_empty() { "none".into() } else { items.join(", ") }
}
