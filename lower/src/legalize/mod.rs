//! Passes that each meet one rule of the target, so that the emitter can take what they leave.

pub mod addresses;
pub mod bit_widths;
pub mod built_ins;
pub mod custom_ops;
pub mod drivers;
pub mod emulate;
pub mod exits;
pub mod graphics_apis;
pub mod guarantees;
pub mod hlsl;
pub mod indices;
pub mod kernel;
pub mod limits;
pub mod memory_model;
pub mod memory_rules;

pub mod non_uniform;
pub mod notes;
pub mod ordering;
pub mod pointers;
pub mod recursion;
pub mod sampled_images;
pub mod sized_copies;
pub mod small_floats;
pub mod strides;
pub mod validity;
pub mod version;
pub mod wide_vectors;
