//! The optional operands of image ops: which go with which op and image, and their types.

use super::OpKind;
use super::check::Call;
use super::signature::{Constancy, Extent, Param, Pattern, Word, shape_of, shape_parts};
use crate::spv::{Dim, ImageOperands};
use crate::{Error, Type, TypeKind};

/// The operands that one bit of the mask brings.
struct Operands {
    bit: ImageOperands,
    count: usize,
    is_float: bool,
    /// Whether each has a component for each axis of the image, or is a scalar.
    per_axis: bool,
}

/// Those that the table types, in the order of their bits. The level of a fetch is an integer.
const OPTIONS: [Operands; 8] = [
    Operands { bit: ImageOperands::Bias, count: 1, is_float: true, per_axis: false },
    Operands { bit: ImageOperands::Lod, count: 1, is_float: true, per_axis: false },
    Operands { bit: ImageOperands::Grad, count: 2, is_float: true, per_axis: true },
    Operands { bit: ImageOperands::ConstOffset, count: 1, is_float: false, per_axis: true },
    Operands { bit: ImageOperands::Offset, count: 1, is_float: false, per_axis: true },
    Operands { bit: ImageOperands::ConstOffsets, count: 1, is_float: false, per_axis: false },
    Operands { bit: ImageOperands::Sample, count: 1, is_float: false, per_axis: false },
    Operands { bit: ImageOperands::MinLod, count: 1, is_float: true, per_axis: false },
];

/// How an op finds its level of detail.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Implicit,
    Explicit,
    Gathered,
    Fetched,
}

fn level(kind: OpKind) -> Level {
    match kind.instruction().map_or("", |instruction| instruction.name) {
        name if name.ends_with("ImplicitLod") => Level::Implicit,
        name if name.ends_with("ExplicitLod") => Level::Explicit,
        name if name.ends_with("Gather") => Level::Gathered,
        _ => Level::Fetched,
    }
}

/// What is wrong with these options for this op and an image of this shape.
fn conflict(level: Level, shape: u32, mask: ImageOperands) -> Option<&'static str> {
    let (dim, _, multisampled) = shape_parts(shape);
    let offsets = mask
        & (ImageOperands::ConstOffset
            | ImageOperands::Offset
            | ImageOperands::ConstOffsets
            | ImageOperands::Offsets);
    let has_levels = !multisampled && !matches!(dim, Dim::Buffer | Dim::SubpassData);
    let rules = [
        (
            level == Level::Explicit
                && mask.contains(ImageOperands::Lod) == mask.contains(ImageOperands::Grad),
            "needs either Lod or Grad",
        ),
        (level != Level::Explicit && mask.contains(ImageOperands::Grad), "can't take Grad"),
        (level == Level::Implicit && mask.contains(ImageOperands::Lod), "can't take Lod"),
        (
            matches!(level, Level::Explicit | Level::Fetched) && mask.contains(ImageOperands::Bias),
            "can't take Bias",
        ),
        (
            !has_levels
                && mask.intersects(
                    ImageOperands::Bias | ImageOperands::Lod | ImageOperands::Grad | ImageOperands::MinLod,
                ),
            "can't take a level for this image",
        ),
        (multisampled && !mask.contains(ImageOperands::Sample), "needs Sample for a multisampled image"),
        (!multisampled && mask.contains(ImageOperands::Sample), "takes Sample only for a multisampled image"),
        (dim == Dim::Cube && !offsets.is_empty(), "can't take an offset for a cube"),
        (offsets.0.count_ones() > 1, "takes one offset at most"),
    ];
    rules.into_iter().find(|&(broken, _)| broken).map(|(_, complaint)| complaint)
}

impl Operands {
    fn is_float(&self, level: Level) -> bool {
        self.is_float && !(self.bit == ImageOperands::Lod && level == Level::Fetched)
    }
}

/// Checks the options of a call that follows the grammar. They start at the operand `next`.
pub(super) fn check(call: &Call, mut next: usize) -> Result<(), Error> {
    let (cx, level) = (call.cx, level(call.kind));
    let image = match *cx.type_kind(call.ty(0)) {
        TypeKind::SampledImage { image } => image,
        _ => call.ty(0),
    };
    let TypeKind::Image(image) = cx.type_kind(image) else { return Ok(()) };
    let (shape, mask) = (shape_of(image), ImageOperands(call.literals.first().copied().unwrap_or(0)));
    if let Some(complaint) = conflict(level, shape, mask) {
        return Err(call.error(complaint));
    }
    for option in OPTIONS.iter().filter(|option| mask.contains(option.bit)) {
        for operand in next..next + option.count {
            let (bit, is_float) = (option.bit, option.is_float(level));
            if matches!(bit, ImageOperands::ConstOffset | ImageOperands::ConstOffsets)
                && !call.is_constant(operand)
            {
                return Err(call.error(format!("needs a constant for {bit}")));
            }
            let (element, count) = cx.lanes(call.ty(operand));
            let wanted = if option.per_axis { Extent::Plane.count(shape) } else { 1 };
            let fits = match cx.type_kind(element) {
                TypeKind::Array { .. } => bit == ImageOperands::ConstOffsets,
                TypeKind::Float { .. } => is_float && count == wanted,
                TypeKind::Int { .. } => !is_float && count == wanted && bit != ImageOperands::ConstOffsets,
                kind => matches!(kind, TypeKind::Generic { .. }),
            };
            if !fits {
                let (what, given) =
                    (if is_float { "float" } else { "integer" }, cx.type_name(call.ty(operand)));
                let wanted = match wanted {
                    _ if bit == ImageOperands::ConstOffsets => "an array of four offsets".to_owned(),
                    1 => format!("one {what}"),
                    _ => format!("a vector of {wanted} {what}s"),
                };
                return Err(call.error(format!("needs {wanted} for {bit}, not {given}")));
            }
        }
        next += option.count;
    }
    Ok(())
}

/// The parameters that a mask adds to a permutation, if it goes with the op and this concrete image.
pub(super) fn parameters(kind: OpKind, image: &Pattern, mask: u32) -> Option<Vec<Param>> {
    let &Pattern::Image { shape: Word::Fixed(shape, _), .. } = image else { return None };
    let (level, mask) = (level(kind), ImageOperands(mask));
    let fetches_buffer = shape_parts(shape).0 == Dim::Buffer && !mask.is_empty();
    if conflict(level, shape, mask).is_some() || fetches_buffer {
        return None;
    }
    let options = OPTIONS.iter().filter(|option| mask.contains(option.bit));
    let params = options.flat_map(|option| {
        let count = if option.per_axis { Extent::Plane.count(shape) } else { 1 };
        let pattern = Pattern::vector(count, if option.is_float(level) { Type::F32 } else { Type::I32 });
        let constancy =
            if option.bit == ImageOperands::ConstOffset { Constancy::Always } else { Constancy::Free };
        vec![Param { pattern, constancy, test_value: Some(1.0), like: None }; option.count]
    });
    Some(params.collect())
}
