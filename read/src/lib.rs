//! The SPIR-V reader and disassembler of spirl.

pub mod disassembler;
mod reader;

pub use reader::{MAX_BOUND, read, read_unverified};
