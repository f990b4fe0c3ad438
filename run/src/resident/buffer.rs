//! A buffer that stays on its device.

use super::lock;
use crate::element::{from_bytes, to_bytes, zeroed};
use crate::{Element, NumberType, misuse, opencl, vulkan};
use spirl_ir::Error;
use std::fmt;
use std::sync::{Arc, Mutex};

/// A buffer in a device's memory. A clone is the same buffer, which is freed with the last one.
///
/// ```
/// let buffer = spirl::run::Device::best().upload(&[1.0f32, 2.0])?;
/// buffer.write(&[3.0f32, 4.0])?;
/// assert_eq!(buffer.read::<f32>()?, [3.0, 4.0]);
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone)]
pub struct DeviceBuffer {
    pub(crate) memory: Memory,
    pub(crate) size: usize,
    /// That of the elements that it was made of.
    pub(crate) ty: NumberType,
}

#[derive(Clone)]
pub enum Memory {
    Vulkan(Arc<vulkan::Allocation>),
    OpenCl(Arc<opencl::Allocation>),
    Host(Arc<Mutex<Vec<u8>>>),
}

impl DeviceBuffer {
    /// How many bytes it has.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Copies it to the host, as elements.
    pub fn read<T: Element>(&self) -> Result<Vec<T>, Error> {
        self.check_type(T::TYPE)?;
        from_bytes(&self.clone().into_bytes()?, format_args!("the buffer"))
    }

    /// Replaces all that it holds.
    pub fn write<T: Element>(&self, data: &[T]) -> Result<(), Error> {
        self.check_type(T::TYPE)?;
        if size_of_val(data) != self.size {
            return Err(misuse(format!(
                "{} bytes are given for a buffer of {}",
                size_of_val(data),
                self.size
            )));
        }
        self.memory.write(to_bytes(data)?)
    }

    fn check_type(&self, given: NumberType) -> Result<(), Error> {
        match self.ty.is_unsigned() || self.ty.passes_as(given) {
            true => Ok(()),
            false => Err(misuse(format!("the buffer holds {}, not {given}", self.ty))),
        }
    }

    pub(crate) fn into_bytes(self) -> Result<Vec<u8>, Error> {
        if let Memory::Host(held) = &self.memory
            && Arc::strong_count(held) == 1
        {
            return Ok(std::mem::take(&mut *lock(held)));
        }
        let mut bytes = zeroed(self.size)?;
        match &self.memory {
            Memory::Vulkan(allocation) => allocation.read(&mut bytes)?,
            Memory::OpenCl(allocation) => allocation.read(&mut bytes)?,
            Memory::Host(held) => bytes.copy_from_slice(&lock(held)),
        }
        Ok(bytes)
    }
}

impl Memory {
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Vulkan(one), Self::Vulkan(other)) => Arc::ptr_eq(one, other),
            (Self::OpenCl(one), Self::OpenCl(other)) => Arc::ptr_eq(one, other),
            (Self::Host(one), Self::Host(other)) => Arc::ptr_eq(one, other),
            _ => false,
        }
    }

    /// `bytes` has the buffer's size.
    pub fn write(&self, bytes: Vec<u8>) -> Result<(), Error> {
        match self {
            Self::Vulkan(allocation) => allocation.write(&bytes)?,
            Self::OpenCl(allocation) => allocation.write(&bytes)?,
            Self::Host(held) => *lock(held) = bytes,
        }
        Ok(())
    }

    pub fn host(bytes: Vec<u8>) -> Self {
        Self::Host(Arc::new(Mutex::new(bytes)))
    }
}

impl fmt::Debug for DeviceBuffer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "DeviceBuffer({} bytes of {})", self.size, self.ty)
    }
}
