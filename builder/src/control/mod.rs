//! Where code goes: functions, entry points, structured ops and raw blocks.

pub mod blocks;
mod entry_points;
pub mod frames;
pub mod functions;
mod loops;
pub mod structured;
