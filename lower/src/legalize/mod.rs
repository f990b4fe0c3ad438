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
mod left_out;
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
#[cfg(feature = "opencl-c")]
pub mod to_shader;
#[cfg(feature = "untyped-memory")]
pub mod untyped;
pub mod validity;
pub mod version;
pub mod wide_vectors;

#[cfg(not(feature = "opencl-c"))]
pub use left_out::to_shader;
#[cfg(not(feature = "untyped-memory"))]
pub use left_out::untyped;
