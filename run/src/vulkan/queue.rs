//! Submits commands, waits for them, and times them.

use super::adapter::Adapter;
use super::memory::Staging;
use super::objects::{Logical, Objects};
use super::{failed, is_full};
use crate::resident::lock;
use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use spirl_ir::{Error, ErrorKind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// An open device and its one queue.
pub struct Queue {
    pub logical: Arc<Logical>,
    pub staging: Mutex<Option<Staging>>,
    /// The lock keeps two threads off the queue.
    recorder: Mutex<Recorder>,
    is_lost: AtomicBool,
    _objects: Objects,
}

struct Recorder {
    queue: vk::Queue,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    /// A start and an end, if the queue has timestamps.
    times: Option<vk::QueryPool>,
}

impl Queue {
    pub fn open(adapter: Arc<Adapter>) -> Result<Self, Error> {
        let logical = Arc::new(Logical::new(adapter)?);
        let (Logical { device, adapter, .. }, mut objects) = (&*logical, Objects::new(&logical));
        // SAFETY: the device was made with this queue, and each object is kept as soon as it is made.
        let recorder = unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(adapter.queue_family);
            let made = device.create_command_pool(&info, None);
            let pool = objects.keep(made, ash::Device::destroy_command_pool, "make a command pool")?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info).map_err(failed("allocate commands"))?[0];
            let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
            let made = (adapter.timestamp_bits > 0).then(|| device.create_query_pool(&info, None));
            let times =
                made.map(|made| objects.keep(made, ash::Device::destroy_query_pool, "make timestamps"));
            let queue = device.get_device_queue(adapter.queue_family, 0);
            Mutex::new(Recorder { queue, pool, commands, times: times.transpose()? })
        };
        Ok(Self { logical, staging: Mutex::new(None), recorder, is_lost: false.into(), _objects: objects })
    }

    pub fn is_lost(&self) -> bool {
        self.is_lost.load(Ordering::Relaxed)
    }

    /// Refuses a device that was lost.
    pub fn check(&self) -> Result<(), Error> {
        if !self.is_lost() {
            return Ok(());
        }
        let message = format!("{} was lost, with its buffers and dispatches", self.logical.adapter.name);
        Err(Error::new(ErrorKind::Device, message).with_help("make them again"))
    }

    /// A submission that finds no memory changes nothing. After any other failure the commands may still be running.
    pub(super) fn conclude(
        &self,
        submitted: VkResult<()>,
        wait: impl FnOnce() -> VkResult<()>,
    ) -> Result<(), Error> {
        let ended = submitted.and_then(|()| wait());
        self.is_lost.fetch_or(ended.is_err() && !submitted.is_err_and(is_full), Ordering::Relaxed);
        ended.map_err(failed("run its commands"))
    }

    /// Runs commands to their end, with their writes visible to all that follows, and tells how long they took.
    ///
    /// # Safety
    ///
    /// What `record` records is valid, and what it uses is alive until this returns.
    pub unsafe fn run(
        &self,
        record: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<Duration, Error> {
        let (Logical { device, adapter, .. }, recorder) = (&*self.logical, lock(&self.recorder));
        self.check()?;
        let Recorder { queue, pool, commands, times } = *recorder;
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ)];
        // SAFETY: the lock is held, and the commands of the last run have ended.
        unsafe {
            device.reset_command_pool(pool, Default::default()).map_err(failed("record commands"))?;
            let once =
                vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            device.begin_command_buffer(commands, &once).map_err(failed("record commands"))?;
            if let Some(times) = times {
                device.cmd_reset_query_pool(commands, times, 0, 2);
                device.cmd_write_timestamp(commands, Stage::TOP_OF_PIPE, times, 0);
            }
            record(device, commands);
            if let Some(times) = times {
                device.cmd_write_timestamp(commands, Stage::BOTTOM_OF_PIPE, times, 1);
            }
            let (before, after) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
            device.cmd_pipeline_barrier(commands, before, after, Default::default(), &barrier, &[], &[]);
            device.end_command_buffer(commands).map_err(failed("record commands"))?;

            let (start, commands) = (Instant::now(), [commands]);
            let info = [vk::SubmitInfo::default().command_buffers(&commands)];
            let submitted = device.queue_submit(queue, &info, vk::Fence::null());
            self.conclude(submitted, || device.queue_wait_idle(queue))?;
            let Some(times) = times else { return Ok(start.elapsed()) };
            let (mut ticks, flags) = ([0u64; 2], vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT);
            device.get_query_pool_results(times, 0, &mut ticks, flags).map_err(failed("read timestamps"))?;
            Ok(between(ticks, adapter.timestamp_bits, adapter.properties.limits.timestamp_period))
        }
    }
}

/// A counter of few bits may have wrapped. `period` is in nanoseconds.
fn between([start, end]: [u64; 2], bits: u32, period: f32) -> Duration {
    let ticks = end.wrapping_sub(start) & u64::MAX >> (64 - bits);
    Duration::from_nanos((ticks as f64 * f64::from(period)) as u64)
}

#[cfg(test)]
mod tests {
    #[test]
    fn timestamps_may_wrap() {
        assert_eq!(super::between([(1 << 36) - 2, 3], 36, 80.0).as_nanos(), 400);
        assert_eq!(super::between([7, 9], 64, 1.0).as_nanos(), 2);
    }
}
