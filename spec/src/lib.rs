//! What Khronos says, as data: SPIR-V's enums and grammar, the decoder of words, the environments, and
//! Vulkan's features.
//!
//! The error type is here too, since every other crate stands on this one.

pub mod binary;
pub mod error;
pub mod grammar;
#[doc(hidden)]
pub mod judge;
pub mod rules;
pub mod spv;
pub mod target;
pub mod vulkan;

pub use error::{Error, ErrorKind, Place, did_you_mean};
pub use target::{Api, Env, Limits, Target, Workaround};
