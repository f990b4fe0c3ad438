//! Passes that make code smaller or faster, a file or folder each, and what they share.

pub mod dead_lanes;
pub mod forward_copies;
pub mod hoist;
pub mod image_offsets;
pub mod merge_functions;
pub mod merge_structs;
pub mod propagate_constants;
pub mod simplify_calls;
pub mod spec_constant_ops;
pub mod strict_float;
