//! The passes that optimising, legalising and linking all need.

pub mod dce;
pub mod dead_globals;
mod liveness;
pub mod localize_private;
pub mod split_aggregates;
pub mod strip_debug;
pub mod trim_capabilities;
