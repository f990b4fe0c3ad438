//! The images and samplers that the host gives to a kernel.

use crate::Number;

/// The size and the texels of an image. Its type in the kernel says what they mean.
///
/// ```
/// use spirl::run::{Image, Launch, Sampler, Wrap};
///
/// // Two by two texels of four channels, and a second level of one texel.
/// let picture = Image::new(&[2, 2], 0..20).levels(2);
/// let launch = Launch::new([1, 1, 1])
///     .image("picture", picture)
///     .sampler("smooth", Sampler::linear().wrap(Wrap::Repeat));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Image {
    pub(crate) size: Vec<u32>,
    pub(crate) levels: u32,
    pub(crate) numbers: Vec<Number>,
}

impl Image {
    /// An image with a size for each of its axes, and then its number of layers if it is arrayed.
    ///
    /// A texel is a number for each channel of the kernel's format, or four if that is `Unknown`.
    /// Texels come row by row, then slice by slice or layer by layer, then level by level.
    pub fn new(size: &[u32], numbers: impl IntoIterator<Item: Into<Number>>) -> Self {
        Self { size: size.to_vec(), levels: 1, numbers: numbers.into_iter().map(Into::into).collect() }
    }

    /// Sets how many levels the numbers fill. Each is half the size of the one before, rounded down.
    pub fn levels(self, levels: u32) -> Self {
        Self { levels, ..self }
    }
}

/// How an image is read between its texels and beyond its edges. Coordinates run from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Sampler {
    pub(crate) is_linear: bool,
    pub(crate) wrap: Wrap,
}

/// What lies beyond the edges of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wrap {
    /// The texel at the edge.
    Clamp,
    /// The image again.
    Repeat,
    /// The image again, every second time mirrored.
    Mirror,
    /// Zeros.
    Border,
}

impl Sampler {
    /// Takes the nearest texel of the nearest level, and clamps.
    pub fn nearest() -> Self {
        Self { is_linear: false, wrap: Wrap::Clamp }
    }

    /// Blends neighbouring texels and levels, and clamps. Integers are never blended.
    pub fn linear() -> Self {
        Self { is_linear: true, ..Self::nearest() }
    }

    /// Sets what lies beyond the edges, on all axes.
    pub fn wrap(self, wrap: Wrap) -> Self {
        Self { wrap, ..self }
    }
}
