//! The optional operands of an access to an image.

use crate::grammar::mask_bits;
use crate::spv::{Dim, ImageOperands};

use super::prelude::*;
use super::scopes;

/// How an instruction gets at texels. The sparse instructions are as their plain twins.
#[derive(Clone, Copy, PartialEq)]
pub enum Lookup {
    Sample { is_implicit: bool, compares: bool, projects: bool },
    Gather { compares: bool },
    Fetch,
    Read,
    Write,
}

impl Lookup {
    pub fn of(op: Opcode) -> Option<Self> {
        let sample = |is_implicit, compares, projects| Self::Sample { is_implicit, compares, projects };
        Some(match op {
            op!(ImageSampleImplicitLod ImageSparseSampleImplicitLod) => sample(true, false, false),
            op!(ImageSampleExplicitLod ImageSparseSampleExplicitLod) => sample(false, false, false),
            op!(ImageSampleDrefImplicitLod ImageSparseSampleDrefImplicitLod) => sample(true, true, false),
            op!(ImageSampleDrefExplicitLod ImageSparseSampleDrefExplicitLod) => sample(false, true, false),
            op!(ImageSampleProjImplicitLod) => sample(true, false, true),
            op!(ImageSampleProjExplicitLod) => sample(false, false, true),
            op!(ImageSampleProjDrefImplicitLod) => sample(true, true, true),
            op!(ImageSampleProjDrefExplicitLod) => sample(false, true, true),
            op!(ImageGather ImageSparseGather) => Self::Gather { compares: false },
            op!(ImageDrefGather ImageSparseDrefGather) => Self::Gather { compares: true },
            op!(ImageFetch ImageSparseFetch) => Self::Fetch,
            op!(ImageRead ImageSparseRead) => Self::Read,
            op!(ImageWrite) => Self::Write,
            _ => return None,
        })
    }

    pub fn samples(self) -> bool {
        matches!(self, Self::Sample { .. } | Self::Gather { .. })
    }

    pub fn compares(self) -> bool {
        matches!(self, Self::Sample { compares: true, .. } | Self::Gather { compares: true })
    }

    pub fn projects(self) -> bool {
        matches!(self, Self::Sample { projects: true, .. })
    }

    /// Whether it may have an operand, given the others.
    fn takes(self, m: &impl View, operand: ImageOperands, mask: ImageOperands) -> bool {
        let is_implicit = matches!(self, Self::Sample { is_implicit: true, .. });
        let is_explicit = matches!(self, Self::Sample { is_implicit: false, .. });
        let gathers_levels = self == Self::Gather { compares: false } && has!(m, ImageGatherBiasLodAMD);
        let stores_levels =
            matches!(self, Self::Read | Self::Write) && has!(m, ImageReadWriteLodAMD ImageMipmap);
        match operand {
            ImageOperands::Bias => is_implicit || gathers_levels,
            ImageOperands::Lod => is_explicit || self == Self::Fetch || gathers_levels || stores_levels,
            ImageOperands::Grad => is_explicit,
            ImageOperands::ConstOffsets => matches!(self, Self::Gather { .. }),
            ImageOperands::Sample => !self.samples(),
            ImageOperands::MinLod => is_implicit || mask.contains(ImageOperands::Grad),
            ImageOperands::MakeTexelAvailable => self == Self::Write,
            ImageOperands::MakeTexelVisible => self == Self::Read,
            _ => true,
        }
    }
}

/// `words` are the mask and its parameters, or nothing.
pub fn check(
    m: &impl View,
    inst: &Inst,
    lookup: Lookup,
    image: &Image,
    texel: u32,
    words: &[u32],
) -> Verdict {
    let (op, mask) = (inst.op, ImageOperands(words.first().copied().unwrap_or(0)));
    ensure!(
        mask.contains(ImageOperands::Sample) == (image.multisampled != 0),
        "the operand Sample is for multisampled images, and they need it"
    );
    let offsets = mask
        & (ImageOperands::Offset
            | ImageOperands::ConstOffset
            | ImageOperands::ConstOffsets
            | ImageOperands::Offsets);
    ensure!(offsets.0.count_ones() <= 1, "there can be only one of {offsets}");
    ensure!(
        offsets.without(ImageOperands::Offsets).is_empty() || image.dim != Dim::Cube,
        "a cube takes no {offsets}"
    );
    ensure!(
        !mask.contains(ImageOperands::Lod | ImageOperands::Grad),
        "there can be only one of Lod and Grad"
    );
    ensure!(
        !mask.intersects(ImageOperands::Bias | ImageOperands::Lod | ImageOperands::MinLod)
            || image.has_levels(),
        "an image of {} has no levels",
        image.dim
    );
    ensure!(
        !mask.intersects(ImageOperands::Lod | ImageOperands::MinLod) || image.multisampled == 0,
        "a multisampled image has no levels"
    );
    let is_explicit = matches!(lookup, Lookup::Sample { is_implicit: false, .. });
    advise!(
        m,
        inst,
        !is_explicit || mask.intersects(ImageOperands::Lod | ImageOperands::Grad),
        "{op} needs Lod or Grad"
    );

    let format = image.format.name().filter(|_| image.format.0 != 0).unwrap_or_default();
    if m.is_vulkan() && format.ends_with('i') {
        let is_signed = mask.contains(ImageOperands::SignExtend)
            || !mask.contains(ImageOperands::ZeroExtend) && !m.fits(image.texel, UINT);
        ensure!(is_signed != format.ends_with("ui"),
            ["Image-04965"] "the format {format} and the access differ in signedness";
            "change the image's sampled type, or add SignExtend or ZeroExtend");
    }

    let mut parameters = words.iter().copied().skip(1);
    let mut next = || parameters.next().unwrap_or(0);
    let float = if has!(m, Float16ImageAMD) { FLOAT } else { F32 };
    for operand in mask_bits(mask.0).map(ImageOperands) {
        ensure!(lookup.takes(m, operand, mask), "{op} can't have the operand {operand} here");
        match operand {
            ImageOperands::Bias | ImageOperands::MinLod => m.value_is(next(), float)?,
            ImageOperands::Lod => m.value_is(next(), if lookup.samples() { float } else { I32 })?,
            ImageOperands::Grad => (0..2).try_for_each(|_| m.value_is(next(), float.vec(image.plane())))?,
            ImageOperands::ConstOffset => m.constant_is(next(), I32.vec(image.plane()))?,
            ImageOperands::Offset => {
                m.value_is(next(), I32.vec(image.plane()))?;
                let is_allowed = m.relaxes(Relaxation::OffsetTextureOperand)
                    || m.relaxes(Relaxation::BeforeHlslLegalization);
                ensure!(!m.is_vulkan() || is_allowed || matches!(lookup, Lookup::Gather { .. }),
                    ["VUID-RuntimeSpirv-Offset-10213"]
                    "in Vulkan, only a gather takes an Offset";
                    "use ConstOffset, or the feature maintenance8 and --allow-offset-texture-operand");
            }
            ImageOperands::ConstOffsets => m.constant_is(next(), I32.vec(2).array_of(4))?,
            ImageOperands::Sample => m.value_is(next(), I32)?,
            ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible => {
                ensure!(mask.contains(ImageOperands::NonPrivateTexel), "{operand} needs NonPrivateTexel too");
                scopes::memory(m, inst, next())?;
            }
            ImageOperands::SignExtend | ImageOperands::ZeroExtend => {
                let shape = if operand == ImageOperands::SignExtend { INT } else { UINT };
                if !m.fits(texel, shape.or_vector()) {
                    m.judge_if(
                        lookup != Lookup::Write && texel == inst.ty,
                        inst,
                        Err(fault!("with {operand}, a component of the texel is {shape}")),
                    );
                }
            }
            _ => {}
        }
    }
    Ok(())
}
