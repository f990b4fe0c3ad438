//! What the `spirl` command and the bindings for C and Python share, on the public API of `spirl` alone.
//!
//! Each task has a struct in [`flags`], which declares its options once and does the work. The command fills it from
//! its arguments, and a binding from [`Settings`]. This crate has no stable API.

mod failure;
pub mod flags;
mod reflection;
#[cfg(feature = "run")]
pub mod run;
mod settings;
mod source;
mod text;
mod variants;

pub use failure::Failure;
pub use reflection::reflect;
pub use settings::{Settings, describe};
pub use source::{Source, set_source_folder};
pub use text::{inert, is_order};
pub use variants::Variants;
