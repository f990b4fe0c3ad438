//! Where the parts of a value lie in memory that the host shares.
//!
//! SPIR-V puts offsets and strides into types, and forbids such types in most other places. So a
//! user's struct stays plain, and each buffer gets a laid-out *twin* of it:
//!
//! ```text
//! struct { on: bool, at: vec3<f32> }   =>   struct { on: u32 @0, at: vec3<f32> @16 }
//! ```
//!
//! The rules are those of "Offset and Stride Assignment" in the Vulkan specification, and of
//! "Alignment of Types" in OpenCL C's. Matrices are column-major, and a boolean is a `u32`.

mod blocks;
mod measure;
mod sizes;
mod twins;

pub use blocks::{Judge, RequiredLayout, laid_out_blocks};
pub use measure::Dictated;
pub use sizes::{Extent, MatrixLayout, Sizes, Step, step};
pub use twins::Layouts;

use crate::rules::layout::Rules;

/// A set of rules for offsets and strides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// As `Std430`, with arrays, matrices and structs aligned to 16 bytes. Uniform buffers have it by default.
    Std140,
    /// A vector is aligned to its size, and one of three as one of four. All other memory has it by default.
    Std430,
    /// Everything is aligned to its scalars, as under `#[repr(C)]`. The device needs `scalarBlockLayout`.
    Scalar,
    /// As `Std430`, but a vector of three also takes the room of four.
    OpenCl,
}

impl Layout {
    fn rules(self) -> Rules {
        match self {
            Self::Std140 => Rules::STD140,
            Self::Std430 | Self::OpenCl => Rules::STD430,
            Self::Scalar => Rules::SCALAR,
        }
    }
}

/// The size, alignment and offsets of a type under some [`Layout`], in bytes.
///
/// ```
/// use spirl::{Type, builder::Layout};
/// # let b = spirl::builder::Builder::new(spirl::Env::VULKAN_1_1);
/// let light = b.structure("Light", [("power", Type::F32), ("at", b.vector(Type::F32, 3))]);
/// assert_eq!(b.layout_of(light, Layout::Std430).offset("at"), Some(16));
/// assert_eq!(b.layout_of(light, Layout::Scalar).offset("at"), Some(4));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TypeLayout {
    size: u32,
    align: u32,
    stride: u32,
    /// Whether it ends in an array whose length is decided after compilation.
    open: bool,
    members: Vec<(String, u32)>,
}

impl TypeLayout {
    /// The room that it takes. A runtime array takes none, and a specialised length counts as its default.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// What its offset must be a multiple of.
    pub fn align(&self) -> u32 {
        self.align
    }

    /// The distance from one value of this type to the next in an array.
    pub fn stride(&self) -> u32 {
        self.stride
    }

    /// The offsets of a struct's members, in order.
    pub fn offsets(&self) -> impl ExactSizeIterator<Item = u32> {
        self.members.iter().map(|&(_, offset)| offset)
    }

    /// The offset of the member with this name.
    pub fn offset(&self, name: &str) -> Option<u32> {
        self.members.iter().find(|(member, _)| member == name).map(|&(_, offset)| offset)
    }
}
