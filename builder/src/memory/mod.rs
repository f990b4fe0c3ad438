//! Declaring memory, and reading and writing it.

pub mod interface;
pub mod pointers;
pub mod resources;
mod transfer;
mod untyped;
