//! A kernel with its arguments, and the calls that run several in turn.

use super::{OpenCl, Pipeline, failed};
use crate::interface::{Address, Arguments};
use crate::resident::{Memory, lock};
use crate::{DeviceBuffer, foreign_work, unsupported};
use opencl3::event::Event;
use opencl3::kernel::set_kernel_arg;
use spirl_ir::Error;
use spirl_lower::KernelArgument;
use std::sync::Arc;
use std::time::Duration;

/// The dispatch that has it keeps its buffers alive.
pub struct Work {
    pipeline: Arc<Pipeline>,
    /// What the driver copies for each parameter.
    arguments: Vec<Vec<u8>>,
    global: [usize; 3],
}

impl Work {
    /// `buffers` has one for each of the arguments'.
    pub fn new(
        pipeline: Arc<Pipeline>,
        arguments: &Arguments,
        buffers: &[DeviceBuffer],
    ) -> Result<Self, Error> {
        let is_address =
            |at: usize| pipeline.parameters.contains(&KernelArgument::Address { offset: at as u32 });
        let mut given = arguments.buffers.iter();
        if let Some(buffer) =
            given.find(|it| matches!(it.slot.address, Address::Pushed(at) if !is_address(at)))
        {
            let message = format!("OpenCL can't give the address of buffer `{}` as an integer", buffer.key);
            return Err(unsupported(message).with_help("make the push constant a pointer"));
        }
        let bytes =
            pipeline.parameters.iter().map(|&parameter| argument_bytes(parameter, arguments, buffers));
        let global = std::array::from_fn(|axis| pipeline.local[axis] * arguments.groups[axis] as usize);
        Ok(Self { arguments: bytes.collect::<Result<_, _>>()?, global, pipeline })
    }

    fn enqueue(&self) -> Result<Event, Error> {
        let (kernel, (_, queue)) = (lock(&self.pipeline.kernel), self.pipeline.device.open()?);
        for ((bytes, local), index) in self.arguments.iter().zip(&self.pipeline.local_bytes).zip(0..) {
            let (size, value) =
                local.map_or((bytes.len(), bytes.as_ptr().cast()), |size| (size, std::ptr::null()));
            // SAFETY: the bytes are a number or a live buffer's handle, as the kernel's parameter is, and are copied.
            // Local memory has only a size.
            let set = unsafe { set_kernel_arg(kernel.get(), index, size, value) };
            set.map_err(|code| failed("set an argument")(code.into()))?;
        }
        let (global, local) = (self.global.as_ptr(), self.pipeline.local.as_ptr());
        // SAFETY: all arguments are set, and both arrays have three sizes.
        unsafe { queue.enqueue_nd_range_kernel(kernel.get(), 3, std::ptr::null(), global, local, &[]) }
            .map_err(failed("run the kernel"))
    }
}

/// A buffer that the kernel never uses may be missing or on the host, and is null.
fn argument_bytes(
    parameter: KernelArgument,
    arguments: &Arguments,
    buffers: &[DeviceBuffer],
) -> Result<Vec<u8>, Error> {
    let find = |address| arguments.bound_to(address).first().map(|&at| &buffers[at]);
    let handle = |address| match find(address).map(|buffer| &buffer.memory) {
        Some(Memory::OpenCl(allocation)) => allocation.handle().to_ne_bytes().to_vec(),
        _ => vec![0; size_of::<usize>()],
    };
    Ok(match parameter {
        KernelArgument::Buffer { set, binding } => handle(Address::Binding { set, binding }),
        KernelArgument::Address { offset } => handle(Address::Pushed(offset as usize)),
        KernelArgument::BufferSize { set, binding } => (find(Address::Binding { set, binding })
            .map_or(0, DeviceBuffer::size) as u64)
            .to_ne_bytes()
            .to_vec(),
        KernelArgument::PushConstant { offset, size } => {
            let byte = |at| arguments.push_constants.get(offset as usize + at).copied().unwrap_or(0);
            (0..size as usize).map(byte).collect()
        }
        KernelArgument::Local { .. } => Vec::new(),
        _ => return Err(unsupported(format!("the runner can't pass a {parameter:?}"))),
    })
}

/// The queue is in order, so each sees all that the one before it did.
pub fn submit(device: &Arc<OpenCl>, works: &[&Work]) -> Result<Duration, Error> {
    if !works.iter().all(|work| Arc::ptr_eq(&work.pipeline.device, device)) {
        return Err(foreign_work());
    }
    // An empty range is an error before OpenCL 2.1.
    let events = works.iter().filter(|work| !work.global.contains(&0)).map(|work| work.enqueue());
    let events = events.collect::<Result<Vec<_>, _>>();
    device.open()?.1.finish().map_err(failed("run the kernel"))?;
    let events = events?;
    events.iter().try_for_each(Event::wait).map_err(failed("run the kernel"))?;
    let (Some(first), Some(last)) = (events.first(), events.last()) else { return Ok(Duration::ZERO) };
    let time = first
        .profiling_command_start()
        .and_then(|start| Ok(last.profiling_command_end()?.saturating_sub(start)));
    time.map(Duration::from_nanos).map_err(failed("read timestamps"))
}
