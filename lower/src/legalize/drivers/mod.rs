//! Passes that stay clear of what some Vulkan driver gets wrong. `docs/targets.md` gives each one's reason.

mod float_tests;
mod remainders;
pub mod rules;
pub mod workarounds;
