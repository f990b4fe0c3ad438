//! Buffers on an OpenCL device.

use super::{OpenCl, failed};
use crate::beyond_limit;
use crate::resident::lock;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;
use spirl_ir::Error;
use std::sync::{Arc, Mutex};

pub struct Allocation {
    pub device: Arc<OpenCl>,
    buffer: Mutex<Buffer<u8>>,
}

impl Allocation {
    /// Memory that holds anything.
    pub fn new(device: &Arc<OpenCl>, size: usize) -> Result<Self, Error> {
        let limit = device.device.max_mem_alloc_size().map_err(failed("describe the device"))?;
        if size as u64 > limit {
            return Err(beyond_limit(format!("its size is {size}, and {} allows {limit}", device.name)));
        }
        // SAFETY: there is no pointer.
        let buffer =
            unsafe { Buffer::create(&device.open()?.0, CL_MEM_READ_WRITE, size, std::ptr::null_mut()) };
        Ok(Self { device: device.clone(), buffer: Mutex::new(buffer.map_err(failed("make a buffer"))?) })
    }

    /// `size` is the buffer's.
    pub fn clear(&self, size: usize) -> Result<(), Error> {
        // SAFETY: the pattern is copied before the call returns.
        let filled =
            unsafe { self.device.open()?.1.enqueue_fill_buffer(&mut lock(&self.buffer), &[0], 0, size, &[]) };
        filled.and_then(|event| event.wait()).map_err(failed("clear a buffer"))
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), Error> {
        // SAFETY: the write blocks, so the bytes outlive it.
        unsafe {
            self.device.open()?.1.enqueue_write_buffer(&mut lock(&self.buffer), CL_BLOCKING, 0, bytes, &[])
        }
        .map(drop)
        .map_err(failed("write a buffer"))
    }

    pub fn read(&self, bytes: &mut [u8]) -> Result<(), Error> {
        // SAFETY: the read blocks, so the bytes outlive it.
        unsafe { self.device.open()?.1.enqueue_read_buffer(&lock(&self.buffer), CL_BLOCKING, 0, bytes, &[]) }
            .map(drop)
            .map_err(failed("read a buffer"))
    }

    /// What a kernel's argument is set to.
    pub(super) fn handle(&self) -> usize {
        lock(&self.buffer).get() as usize
    }
}
