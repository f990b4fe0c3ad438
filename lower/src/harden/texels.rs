//! Finds whether a fetch, read or write of an image is at a texel that the image has.

use crate::support::Synth;
use spirl_ir::spv::{Dim, ImageOperands};
use spirl_ir::{OpData, OpKind, Type, TypeKind, Value};

/// Whether the coordinate, the layer, the level and the sample are all in range. `None` if the image can't be asked.
pub(super) fn is_inside(s: &Synth, op: &OpData) -> Option<Value> {
    let [image, coordinate] = op.unpack();
    let TypeKind::Image(shape) = s.kind_of(s.ty(image)) else { return None };
    let mask = s.literals(op).first().copied().unwrap_or(0);
    // None of these ops has a gradient, so each bit before the one that is asked for brings one operand.
    let option = |bit: ImageOperands| {
        let position = op.kind.operand_names().iter().take_while(|&&name| name != "options").count();
        op.operands
            .get(position + (mask & (bit.0 - 1)).count_ones() as usize)
            .copied()
            .filter(|_| mask & bit.0 != 0)
    };
    if shape.sampled == 0
        || shape.dim > Dim::Buffer
        || option(ImageOperands::Lod).is_some() && !shape.has_levels()
    {
        return None;
    }
    let is_below = |index, end| s.compare(OpKind::ULessThan, s.index(index, Type::U32), end);
    let lane = |value, index| if s.lanes(s.ty(value)).1 == 1 { value } else { s.part(value, index) };
    let axes = if shape.dim == Dim::Cube { 2 } else { shape.axes() };
    let size = s.vector(Type::U32, axes + u32::from(shape.arrayed));
    let mut conditions = Vec::new();
    let size = if shape.has_levels() {
        let level = s.index(option(ImageOperands::Lod).unwrap_or_else(|| s.int(Type::U32, 0)), Type::U32);
        conditions.extend(
            (s.bits(level) != Some(0))
                .then(|| is_below(level, s.op(OpKind::ImageQueryLevels, Type::U32, &[image]))),
        );
        let asked = conditions.first().map_or(level, |&exists| s.select(exists, level, s.int(Type::U32, 0)));
        s.op(OpKind::ImageQuerySizeLod, size, &[image, asked])
    } else {
        s.op(OpKind::ImageQuerySize, size, &[image])
    };
    for axis in 0..axes {
        let parts = [Some(coordinate), option(ImageOperands::ConstOffset), option(ImageOperands::Offset)]
            .into_iter()
            .flatten();
        let at = s.reduce(OpKind::IAdd, parts.map(|part| s.index(lane(part, axis), Type::U32)));
        conditions.push(is_below(at, lane(size, axis)));
    }
    if shape.arrayed || shape.dim == Dim::Cube {
        let layers = if shape.arrayed { lane(size, axes) } else { s.int(Type::U32, 1) };
        // A cube's faces count as layers.
        let layers = if shape.dim == Dim::Cube { s.with_int(OpKind::IMul, layers, 6) } else { layers };
        conditions.push(is_below(lane(coordinate, axes), layers));
    }
    conditions.extend(
        option(ImageOperands::Sample)
            .map(|it| is_below(it, s.op(OpKind::ImageQuerySamples, Type::U32, &[image]))),
    );
    Some(s.reduce(OpKind::LogicalAnd, conditions))
}
