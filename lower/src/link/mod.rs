//! Whole modules: specialising one, joining several, and splitting one by entry point.

pub mod host;
pub mod specialize;
pub mod symbols;

mod copy;
mod entry;
mod join;
mod stages;
mod unify;
mod varyings;

pub use host::Host;
pub use join::Linker;
pub use specialize::Specialization;
pub use varyings::Neighbours;
