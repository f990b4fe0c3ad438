//! Runs a compute shader on an OpenCL driver, which is loaded at run time, by lowering it to a kernel.
//!
//! OpenCL checks no bounds, so on a driver for the CPU a stray access can end the process.

#![allow(unsafe_code)]

mod adapter;
mod memory;
mod pipeline;
mod work;

pub use adapter::OpenCl;
pub use memory::Allocation;
pub use pipeline::Pipeline;
pub use work::{Work, submit};

use opencl3::error_codes::ClError;
use spirl_ir::{Error, ErrorKind};

fn failed(task: &'static str) -> impl Fn(ClError) -> Error {
    move |error| Error::new(ErrorKind::Device, format!("OpenCL failed to {task}: {error}"))
}
