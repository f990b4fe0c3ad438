//! Work that stays on a device: buffers that are copied once, kernels that are compiled once, and dispatches
//! that are checked once and submitted any number of times.

mod buffer;
mod dispatch;
mod loaded;

pub use buffer::{DeviceBuffer, Memory};
pub use dispatch::{Dispatch, Work};
pub use loaded::LoadedKernel;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// What these locks guard is whole at every moment, so a panic in another thread spoils nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
