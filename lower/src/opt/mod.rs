//! Passes that make code smaller or faster, a file or folder each, and what they share.

pub mod bit_fields;
pub mod call_copies;
pub mod constant_privates;
pub mod countdowns;
pub mod dead_lanes;
pub mod forward_copies;
pub mod hoist;
pub mod merge_functions;
pub mod merge_structs;
pub mod narrow_loads;
pub mod propagate_constants;
pub mod reciprocals;
pub mod regroup;
pub mod rotate_loops;
pub mod simplify_calls;
pub mod sink_work;
pub mod spec_constant_ops;
pub mod strict_float;
pub mod whole_loads;
