//! Binds a kernel's images and samplers.
//!
//! A kernel's image has no texel type, so it is declared once for each that its ops have. One that is only read is
//! a sampled image, and any other a storage image of an unknown format.

use super::arguments::bound_at;
use super::formula::Term;
use super::samplers::Sampler;
use crate::legalize::untyped::cells::declare;
use crate::support::{Expansion, Synth};
use spirl_ir::spv::{AccessQualifier, Decoration, Dim, ImageOperands, Opcode, StorageClass};
use spirl_ir::{
    Attribute, Contents, Error, ErrorKind, Func, ImageType, Module, Name, OpData, OpKind, Type, TypeKind,
    Value,
};

/// An argument that is an image or a sampler.
pub struct Handle {
    pub value: Value,
    pub binding: u32,
    pub name: Name,
}

pub struct Images {
    handles: Vec<Handle>,
    /// The variable for a binding and a type.
    variables: Vec<(u32, Type, Value)>,
}

impl Images {
    pub fn new(handles: Vec<Handle>) -> Self {
        Self { handles, variables: Vec::new() }
    }

    pub fn lower(&mut self, s: &Synth, op: &OpData) -> Expansion {
        let (ty, written) = (s.result_type(), op.named("texel"));
        let pair = s.maker(op.operands[0]).filter(|maker| maker.kind == OpKind::SampledImage);
        let old = pair.as_ref().map_or(op.operands[0], |pair| pair.operands[0]);
        let TypeKind::Image(shape) = s.kind_of(s.ty(old)) else { return s.refuse(NOT_AN_ARGUMENT) };
        if op.kind == OpKind::SampledImage {
            return Ok(None);
        }
        let is_sampled = shape.access.is_none_or(|access| access == AccessQualifier::ReadOnly);
        let is_query = matches!(op.kind, OpKind::ImageQuerySize | OpKind::ImageQuerySizeLod);
        let moved = written.map_or(ty, |texel| s.ty(texel));
        let is_float = is_query || matches!(s.kind_of(s.lanes(moved).0), TypeKind::Float { .. });
        let texel = if is_float { Type::F32 } else { Type::U32 };
        let new = ImageType { texel, sampled: if is_sampled { 1 } else { 2 }, access: None, ..shape };
        let is_unread = shape.access == Some(AccessQualifier::WriteOnly);
        let image = self.load(s, old, TypeKind::Image(new), is_unread)?;
        let (has_levels, zero) = (is_sampled && shape.dim != Dim::Buffer, s.int(Type::U32, 0));
        let texels = s.vector(texel, 4);
        let converted = |value, ty| match is_float && s.ty(value) != ty {
            true => s.op(OpKind::FConvert, ty, &[value]),
            false => s.zero_extend(value, ty),
        };
        let axes = u32::from(shape.arrayed)
            + [Dim::Dim2D, Dim::Dim3D].iter().position(|&it| it == shape.dim).map_or(1, |at| at as u32 + 2);
        let place = || first_lanes(s, op.operands[1], axes);
        let size = || {
            let (kind, operands) = if has_levels {
                (OpKind::ImageQuerySizeLod, &[image, zero][..])
            } else {
                (OpKind::ImageQuerySize, &[image][..])
            };
            Term::new(s, s.op(kind, s.vector(Type::U32, axes), operands))
        };
        let constant = pair.as_ref().and_then(|pair| s.cx(|cx| Sampler::of(cx, pair.operands[1])));
        let read = match (op.kind, &pair, op.operands.len()) {
            _ if is_query => return Ok(Some(s.zero_extend(size().value, ty))),
            (OpKind::ImageWrite, None, 3) if matches!(s.lanes(moved).1, 1 | 4) => {
                // A depth is one number.
                s.effect(op.kind, &[image, place(), converted(s.splat(op.operands[2], 4), texels)], &[]);
                return Ok(s.erase());
            }
            (OpKind::ImageRead, None, 2) => s.op(
                if is_sampled { OpKind::ImageFetch } else { OpKind::ImageRead },
                texels,
                &[image, place()],
            ),
            (OpKind::ImageSampleExplicitLod, _, 3) if constant.is_some() => {
                let (place, sampler) = (Term::new(s, place()), constant.expect("it was tested"));
                let fetch = |at: Term| place.with(s.op(OpKind::ImageFetch, texels, &[image, at.value]));
                sampler.sample([&place.lanes(), &size().lanes()], shape.arrayed, &fetch).value
            }
            (OpKind::ImageSampleExplicitLod, Some(pair), 3) => {
                // An integer names a texel. A quarter further on is inside that, and rounds to the same layer.
                let given = Term::new(s, place());
                let place = if given.is_float() {
                    given
                } else {
                    given.convert(OpKind::ConvertSToF, Type::F32) + 0.25
                };
                let sampler = self.load(s, pair.operands[1], TypeKind::Sampler, false)?;
                let both = TypeKind::SampledImage { image: s.ty(image) };
                let both = s.op(OpKind::SampledImage, s.cx(|cx| cx.intern_type(both)), &[image, sampler]);
                s.op_with(op.kind, texels, &[both, place.value, op.operands[2]], &[ImageOperands::Lod.0])
            }
            _ => return s.refuse("Vulkan has nothing like this use of an image"),
        };
        Ok(Some(converted(first_lanes(s, read, s.lanes(ty).1), ty)))
    }

    /// The argument `old`, as a value of the type `kind`.
    fn load(&mut self, s: &Synth, old: Value, kind: TypeKind, is_unread: bool) -> Result<Value, Error> {
        let Some(handle) = self.handles.iter().find(|it| it.value == old) else {
            // clang makes one access of those in the two arms of an `if`.
            let is_argument = |value: &Value| self.handles.iter().any(|it| it.value == *value);
            let choice = s
                .maker(old)
                .filter(|it| it.kind == OpKind::Select && it.operands[1..].iter().all(is_argument));
            let Some([condition, a, b]) = choice.map(|it| it.unpack()) else {
                return s.refuse(NOT_AN_ARGUMENT);
            };
            let (a, b) = (self.load(s, a, kind.clone(), is_unread)?, self.load(s, b, kind, is_unread)?);
            return Ok(s.select(condition, a, b));
        };
        let ty = s.cx(|cx| cx.intern_type(kind));
        let known = self.variables.iter().find(|it| (it.0, it.1) == (handle.binding, ty)).map(|it| it.2);
        Ok(s.load(known.unwrap_or_else(|| {
            let mut marks = bound_at(handle.binding);
            marks.extend(is_unread.then(|| Attribute::new(Decoration::NonReadable, &[])));
            let marks = s.cx(|cx| cx.intern_decorations(&marks));
            let variable =
                s.cx(|cx| declare(cx, (StorageClass::UniformConstant, ty), None, Some(handle.name), marks));
            self.variables.push((handle.binding, ty, variable));
            variable
        })))
    }

    /// Refuses any use of a handle that is left once unused ops are gone.
    pub fn finish(&self, module: &Module, id: Func) -> Result<(), Error> {
        let (func, cx) = (&module[id], &module.cx);
        let is_left = |&value: &Value| cx.is_undef(value) && cx.holds(cx.global(value).ty, Contents::HANDLE);
        let found = func.ops().find(|&op| func[op].operands.iter().any(is_left));
        found.map_or(Ok(()), |op| {
            let asks = [Opcode::ImageQueryFormat, Opcode::ImageQueryOrder]
                .map(OpKind::core)
                .contains(&func[op].kind);
            let message =
                if asks { "a Vulkan shader can't ask for the format of an image" } else { NOT_AN_ARGUMENT };
            Err(func.error_at(cx, op, ErrorKind::Unsupported, message))
        })
    }
}

const NOT_AN_ARGUMENT: &str =
    "on Vulkan, each image and sampler must come straight from an argument of the kernel";

fn first_lanes(s: &Synth, value: Value, count: u32) -> Value {
    match s.lanes(s.ty(value)) {
        (_, own) if own <= count => value,
        _ if count == 1 => s.part(value, 0),
        (lane, _) => s.construct(s.vector(lane, count), &s.parts(value)[..count as usize]),
    }
}
