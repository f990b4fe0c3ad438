//! Making image types, and what follows from their shape.

use super::{ImageType, Type};
use crate::spv::{Dim, ImageFormat};

impl ImageType {
    /// An image that is sampled or fetched, and gives four of `texel`: `f32`, `i32` or `u32`.
    pub fn texture(dim: Dim, texel: Type) -> Self {
        let format = ImageFormat::Unknown;
        Self { texel, dim, depth: 0, arrayed: false, multisampled: false, sampled: 1, format, access: None }
    }

    /// An image that is read and written. Its texels follow from the format, and are `f32` if that is unknown.
    pub fn storage(dim: Dim, format: ImageFormat) -> Self {
        Self { sampled: 2, format, ..Self::texture(dim, Self::texel_of(format).unwrap_or(Type::F32)) }
    }

    /// With layers, which the last coordinate chooses.
    #[must_use]
    pub fn arrayed(self) -> Self {
        Self { arrayed: true, ..self }
    }

    /// With several samples for each texel.
    #[must_use]
    pub fn multisampled(self) -> Self {
        Self { multisampled: true, ..self }
    }

    /// Of depths, to compare with.
    #[must_use]
    pub fn depth(self) -> Self {
        Self { depth: 1, ..self }
    }

    /// How many coordinates choose a texel within a layer.
    #[doc(hidden)]
    pub fn axes(&self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        }
    }

    #[doc(hidden)]
    pub fn has_levels(&self) -> bool {
        self.dim <= Dim::Cube && !self.multisampled && self.sampled != 2
    }

    /// The type of the texels of a format, if that is known.
    #[doc(hidden)]
    pub fn texel_of(format: ImageFormat) -> Option<Type> {
        Some(match format.name().filter(|_| format != ImageFormat::Unknown)? {
            "R64ui" => Type::U64,
            "R64i" => Type::I64,
            name if name.ends_with("ui") => Type::U32,
            name if name.ends_with('i') => Type::I32,
            _ => Type::F32,
        })
    }
}
