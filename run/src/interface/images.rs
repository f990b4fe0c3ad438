//! How an image lies in memory. It is held as a buffer of its texels, with a full number for each channel.

use crate::{Image, Number, NumberType, unsupported};
use spirl_ir::spv::{Dim, ImageFormat};
use spirl_ir::{Context, Error, ImageType};

/// What the type of an image says of its texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texels {
    pub number: NumberType,
    pub channels: usize,
    pub precision: Precision,
    /// How many coordinates choose a texel within a layer.
    pub axes: usize,
    pub is_arrayed: bool,
}

/// What a format keeps of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Full,
    Half,
    /// A float from 0 to 1, in steps of one part in this many.
    Unorm(u16),
    /// Likewise, from -1 to 1.
    Snorm(u16),
    /// An integer of this many bits.
    Bits(u8),
}

impl Texels {
    pub fn of(cx: &Context, image: &ImageType) -> Result<Self, Error> {
        let refusal = |what: String| unsupported(format!("{what} can't be run yet"));
        if image.multisampled {
            return Err(refusal("multisampled images".into()));
        }
        if !matches!(image.dim, Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::Buffer) {
            return Err(refusal(format!("{} images", image.dim)));
        }
        let number = NumberType::of(cx, image.texel)
            .ok_or_else(|| refusal(format!("images of {}", cx.type_name(image.texel))))?;
        let (channels, precision) = describe(image.format)
            .ok_or_else(|| refusal(format!("images of the format {}", image.format)))?;
        Ok(Self { number, channels, precision, axes: image.axes() as usize, is_arrayed: image.arrayed })
    }

    /// How many coordinates choose a texel, its layer included.
    pub fn coordinates(self) -> usize {
        self.axes + usize::from(self.is_arrayed)
    }

    /// How many bytes one takes.
    pub fn size(self) -> usize {
        self.channels * self.number.size()
    }

    /// The bits that a read gives for a channel that the format lacks: 1 for alpha, and else 0.
    pub fn missing(self, channel: usize) -> u64 {
        self.number.encode(Number::Int((channel == 3).into())).unwrap_or(0)
    }

    /// What is read back after these bits have been written to a channel.
    pub fn keep(self, bits: u64) -> u64 {
        let steps = |value: f64, least, count: u16| {
            let value = if value.is_nan() { 0.0 } else { value.clamp(least, 1.0) };
            Number::Float((value * f64::from(count)).round_ties_even() / f64::from(count) + 0.0)
        };
        let kept = match (self.precision, self.number.decode(bits)) {
            (Precision::Half, Number::Float(value)) => Number::Float(crate::number::as_half(value)),
            (Precision::Unorm(count), Number::Float(value)) => steps(value, 0.0, count),
            (Precision::Snorm(count), Number::Float(value)) => steps(value, -1.0, count),
            (Precision::Bits(width), Number::Int(value)) if self.number.is_signed() => {
                Number::Int(value << (128 - width) >> (128 - width))
            }
            (Precision::Bits(width), Number::Int(value)) => Number::Int(value & ((1 << width) - 1)),
            _ => return bits,
        };
        self.number.encode(kept).unwrap_or(bits)
    }
}

/// The channels and the precision of a format whose channels are all alike.
fn describe(format: ImageFormat) -> Option<(usize, Precision)> {
    let families = [
        ([ImageFormat::R32f, ImageFormat::Rg32f, ImageFormat::Rgba32f], Precision::Full),
        ([ImageFormat::R32i, ImageFormat::Rg32i, ImageFormat::Rgba32i], Precision::Full),
        ([ImageFormat::R32ui, ImageFormat::Rg32ui, ImageFormat::Rgba32ui], Precision::Full),
        ([ImageFormat::R16f, ImageFormat::Rg16f, ImageFormat::Rgba16f], Precision::Half),
        ([ImageFormat::R16, ImageFormat::Rg16, ImageFormat::Rgba16], Precision::Unorm(65535)),
        ([ImageFormat::R8, ImageFormat::Rg8, ImageFormat::Rgba8], Precision::Unorm(255)),
        ([ImageFormat::R16Snorm, ImageFormat::Rg16Snorm, ImageFormat::Rgba16Snorm], Precision::Snorm(32767)),
        ([ImageFormat::R8Snorm, ImageFormat::Rg8Snorm, ImageFormat::Rgba8Snorm], Precision::Snorm(127)),
        ([ImageFormat::R16i, ImageFormat::Rg16i, ImageFormat::Rgba16i], Precision::Bits(16)),
        ([ImageFormat::R16ui, ImageFormat::Rg16ui, ImageFormat::Rgba16ui], Precision::Bits(16)),
        ([ImageFormat::R8i, ImageFormat::Rg8i, ImageFormat::Rgba8i], Precision::Bits(8)),
        ([ImageFormat::R8ui, ImageFormat::Rg8ui, ImageFormat::Rgba8ui], Precision::Bits(8)),
    ];
    match format {
        ImageFormat::Unknown => Some((4, Precision::Full)),
        ImageFormat::R64i | ImageFormat::R64ui => Some((1, Precision::Full)),
        _ => families.into_iter().find_map(|(formats, precision)| {
            Some((1 << formats.iter().position(|&it| it == format)?, precision))
        }),
    }
}

/// One level of an image that has been given.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    /// Along each axis, then the layers, then 1.
    pub size: [u32; 3],
    /// How many texels come before it.
    pub start: u64,
}

impl Level {
    /// The number of a texel among those of all levels, if there is one at this place.
    pub fn texel(&self, place: [i64; 3]) -> Option<u64> {
        let within = |index: u64, axis: usize| {
            let size = u64::from(self.size[axis]);
            u64::try_from(place[axis]).ok().filter(|&at| at < size).map(|at| index * size + at)
        };
        (0..3).rev().try_fold(0, within).map(|index| self.start + index)
    }
}

/// The levels of an image, or why its size and its numbers don't suit the kernel's type.
pub fn levels(image: &Image, texels: Texels) -> Result<Vec<Level>, String> {
    let (wanted, given) = (texels.coordinates(), image.size.len());
    if wanted != given || given > 3 {
        return Err(format!("its size takes {wanted} numbers, not {given}"));
    }
    if image.size.contains(&0) {
        return Err("it has no texels".into());
    }
    let most = image.size[..texels.axes].iter().map(|size| size.ilog2() + 1).max().unwrap_or(1);
    if !(1..=most).contains(&image.levels) {
        return Err(format!("it can have 1 to {most} levels, not {}", image.levels));
    }
    let (mut levels, mut count) = (Vec::new(), 0u64);
    for level in 0..image.levels {
        let size = std::array::from_fn(|axis| {
            let halvings = if axis < texels.axes { level } else { 0 };
            image.size.get(axis).map_or(1, |size| (size >> halvings).max(1))
        });
        levels.push(Level { size, start: count });
        count = count.saturating_add(size.iter().fold(1, |all: u64, &it| all.saturating_mul(it.into())));
    }
    let (channels, given) = (texels.channels, image.numbers.len());
    if count.saturating_mul(channels as u64) != given as u64 {
        return Err(format!("it takes {channels} numbers for each of {count} texels, not {given} in all"));
    }
    Ok(levels)
}
