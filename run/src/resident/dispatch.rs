//! A launch that is ready to be submitted.

use super::DeviceBuffer;
use crate::interface::Arguments;
use crate::{Buffer, interpreter, opencl, vulkan};
use spirl_ir::Error;
use std::fmt;

/// A kernel with its buffers and constants, from [`LoadedKernel::bind`](crate::LoadedKernel::bind).
///
/// It can be [submitted](crate::Device::submit) any number of times, and each time finds in its buffers what was
/// left there.
pub struct Dispatch {
    pub(crate) work: Work,
    /// Its buffers have no bytes, which are in `buffers`.
    pub(super) arguments: Arguments,
    pub(super) buffers: Vec<DeviceBuffer>,
}

pub enum Work {
    Vulkan(vulkan::Work),
    OpenCl(opencl::Work),
    Interpreter(Box<interpreter::Work>),
}

impl Dispatch {
    /// Copies its buffers to the host, in the order in which they were given.
    pub fn into_buffers(self) -> Result<Vec<Buffer>, Error> {
        // The interpreter's bytes can then be taken, in place of a copy.
        drop(self.work);
        let filled = |(buffer, held): (Buffer, DeviceBuffer)| {
            let bytes = held.into_bytes().map_err(|error| crate::about_buffer(&buffer.key, &error))?;
            Ok(Buffer { bytes, ..buffer })
        };
        self.arguments.buffers.into_iter().zip(self.buffers).map(filled).collect()
    }
}

impl fmt::Debug for Dispatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Dispatch")
            .field("groups", &self.arguments.groups)
            .field("buffers", &self.buffers)
            .finish()
    }
}
