//! Types, and the values that are computed without memory.

mod bits;
mod composites;
pub mod constants;
mod convert;
mod math;
pub mod types;
