//! Sampling, fetching, reading and writing texels, and asking about an image.

use super::lookup::{Call, Lookup, Setting};
use crate::args::Arg;
use crate::state::State;
use crate::{Args, Builder, Field, Operand, Result, ensure, misuse};
use spirl_ir::ops::Stages;
use spirl_ir::spv::{Decoration, Dim, ImageOperands};
use spirl_ir::{Decorations, ImageType, OpKind, Operands, Type, TypeKind, Value};

/// Image accesses. Each takes the pointer that declaring an image gave, or [`at`](Self::at) of an array of them.
impl Builder<'_> {
    /// Samples a [`texture`](Self::texture), or a pair of an image and a sampler, at a float coordinate.
    #[track_caller]
    pub fn sample(&self, source: impl Args, coordinate: impl Operand, options: impl Into<Lookup>) -> Value {
        let (source, coordinate, options) = (source.args(), coordinate.arg(), options.into());
        self.value(|s| {
            let source = s.sampled_image(&source.0)?;
            s.access_image(Call::Sample, source, &[coordinate], options)
        })
    }

    /// One texel of a texture, at an integer coordinate.
    #[track_caller]
    pub fn fetch(&self, image: Value, coordinate: impl Operand, options: impl Into<Lookup>) -> Value {
        let (coordinate, options) = (coordinate.arg(), options.into());
        self.value(|s| {
            s.bare_image(image).and_then(|image| s.access_image(Call::Fetch, image, &[coordinate], options))
        })
    }

    /// One texel of a storage image or an input attachment.
    #[track_caller]
    pub fn read(&self, image: Value, coordinate: impl Operand, options: impl Into<Lookup>) -> Value {
        let (coordinate, options) = (coordinate.arg(), options.into());
        self.value(|s| {
            let handle = s.bare_image(image)?;
            s.check_allowed(image, Decoration::NonReadable)?;
            s.access_image(Call::Read, handle, &[coordinate], options)
        })
    }

    /// Writes a vector of four to one texel of a storage image.
    #[track_caller]
    pub fn write(
        &self,
        image: Value,
        coordinate: impl Operand,
        texel: impl Operand,
        options: impl Into<Lookup>,
    ) {
        let (args, options) = ([coordinate.arg(), texel.arg()], options.into());
        self.attempt(|s| {
            let handle = s.bare_image(image)?;
            s.check_allowed(image, Decoration::NonWritable)?;
            s.access_image(Call::Write, handle, &args, options)
        });
    }

    /// The size of an image's first level in `u32`s: one for each axis, then the number of layers if it has any.
    #[track_caller]
    pub fn image_size(&self, image: Value) -> Value {
        self.value(|s| {
            let handle = s.bare_image(image)?;
            let image = s.image_of(handle)?;
            ensure(image.dim != Dim::SubpassData, || "an input attachment has no size")?;
            let axes = if image.dim == Dim::Cube { 2 } else { image.axes() };
            let (ty, level) =
                (s.cx_mut().vector_type(Type::U32, axes + u32::from(image.arrayed)), s.cx_mut().u32(0));
            match image.has_levels() {
                true => s.emit(OpKind::ImageQuerySizeLod, ty, &[handle, level], &[]),
                false => s.emit(OpKind::ImageQuerySize, ty, &[handle], &[]),
            }
        })
    }

    /// Whether all texels of a sparse access were in memory, given its `residency`.
    #[track_caller]
    pub fn is_resident(&self, residency: Value) -> Value {
        self.value(|s| {
            let code = s.index(Arg::Value(residency), "a residency code")?;
            s.emit(OpKind::ImageSparseTexelsResident, Type::BOOL, &[code], &[])
        })
    }
}

impl State<'_> {
    /// A handle, loaded here if a pointer was given.
    fn handle(&mut self, arg: Arg) -> Result<Value> {
        let value = self.operand(arg)?;
        if self.cx().as_pointer(self.ty(value)).is_some() {
            self.load(self.pointer(value)?)
        } else {
            Ok(value)
        }
    }

    fn image_of(&self, handle: Value) -> Result<ImageType> {
        let ty = self.ty(handle);
        let bare = if let TypeKind::SampledImage { image } = *self.cx().type_kind(ty) { image } else { ty };
        match *self.cx().type_kind(bare) {
            TypeKind::Image(image) => Ok(image),
            _ => Err(misuse(format!("expected an image, not {}", self.show(ty)))),
        }
    }

    fn derived_handle(&mut self, kind: OpKind, ty: Type, operands: &[Value]) -> Result<Value> {
        let handle = self.emit(kind, ty, operands, &[])?;
        self.inherit_non_uniform(handle, operands);
        Ok(handle)
    }

    fn bare_image(&mut self, source: Value) -> Result<Value> {
        let handle = self.handle(Arg::Value(source))?;
        match *self.cx().type_kind(self.ty(handle)) {
            TypeKind::SampledImage { image } => self.derived_handle(OpKind::Image, image, &[handle]),
            _ => Ok(handle),
        }
    }

    fn sampled_image(&mut self, source: &[Arg]) -> Result<Value> {
        let handles = source.iter().map(|&arg| self.handle(arg)).collect::<Result<Operands>>()?;
        let kinds: Vec<&TypeKind> =
            handles.iter().map(|&handle| self.cx().type_kind(self.ty(handle))).collect();
        match kinds[..] {
            [TypeKind::SampledImage { .. }] => Ok(handles[0]),
            [TypeKind::Image(_), TypeKind::Sampler] => {
                let image = self.ty(handles[0]);
                let ty = self.cx_mut().intern_type(TypeKind::SampledImage { image });
                self.derived_handle(OpKind::SampledImage, ty, &handles)
            }
            _ => Err(misuse("`sample` takes a texture, or a pair of an image and a sampler")),
        }
    }

    /// `args` are the coordinate and, to write, the texel.
    fn access_image(&mut self, call: Call, handle: Value, args: &[Arg], options: Lookup) -> Result<Value> {
        let image = self.image_of(handle)?;
        options.conflict(call, &image).map_or(Ok(()), |rule| Err(misuse(rule)))?;
        let samples = call == Call::Sample;
        // Outside sampling, a cube's face and layer are one coordinate.
        let has_layer = image.arrayed && (samples || image.dim != Dim::Cube);
        let lanes = image.axes() + u32::from(has_layer) + u32::from(options.projective);
        let mut operands =
            Operands::from_slice(&[handle, self.numbers(args[0], samples, lanes, "the coordinate")?]);
        let mut ty = self.cx_mut().vector_type(image.texel, 4);
        if let Some(&texel) = args.get(1) {
            operands.push(self.operand_of(texel, std::mem::replace(&mut ty, Type::VOID), "the texel")?);
        } else if let Some(reference) = options.compare {
            operands.push(self.setting(reference, true, 1, "the depth to compare with")?);
            ty = if options.gather.is_some() { ty } else { image.texel };
        } else if let Some(component) = options.gather {
            operands.push(self.cx_mut().u32(component));
        }
        let mask = self.image_operands(samples, &image, &options, &mut operands)?;
        if options.sparse {
            ty = self.sparse_result(ty)?;
        }
        let kind = OpKind::core(options.opcode(call));
        let needs_fragment = image.dim == Dim::SubpassData;
        self.limit_stages(kind, if needs_fragment { Stages::FRAGMENT } else { kind.stages() });
        self.emit(kind, ty, &operands, (!mask.is_empty()).then_some(mask.0).as_slice())
    }

    fn sparse_result(&mut self, texel: Type) -> Result<Type> {
        if let Some(&ty) = self.bindings.sparse_results.get(&texel) {
            return Ok(ty);
        }
        let fields = vec![Field::new("residency", Type::U32), Field::new("texel", texel)];
        let ty = self.structure("Sparse", fields, Decorations::NONE)?;
        self.bindings.sparse_results.insert(texel, ty);
        Ok(ty)
    }

    /// Appends the optional operands in the order of their bits, and returns those.
    fn image_operands(
        &mut self,
        samples: bool,
        image: &ImageType,
        options: &Lookup,
        operands: &mut Operands,
    ) -> Result<ImageOperands> {
        use ImageOperands as Bit;
        let [dx, dy] = options.gradients.map_or([None; 2], |gradients| gradients.map(Some));
        let settings = [
            (Bit::Bias, options.bias, true, 1, "the bias"),
            (Bit::Lod, options.level, samples, 1, "the level"),
            (Bit::Grad, dx, true, image.axes(), "a gradient"),
            (Bit::Grad, dy, true, image.axes(), "a gradient"),
            (Bit::Offset, options.offset, false, image.axes(), "the offset"),
            (Bit::Sample, options.sample, false, 1, "the sample"),
            (Bit::MinLod, options.min_level, true, 1, "the lowest level"),
        ];
        let mut mask = Bit::None;
        for (mut bit, setting, is_float, lanes, what) in settings {
            let Some(setting) = setting else { continue };
            let value = match setting {
                Setting::Value(value) if bit == Bit::Offset && self.are_four_offsets(value)? => {
                    bit = Bit::ConstOffsets;
                    value
                }
                _ => self.setting(setting, is_float, lanes, what)?,
            };
            if bit == Bit::Offset && self.is_spec_or_constant(value) {
                bit = Bit::ConstOffset;
            }
            let needs_gather = matches!(bit, Bit::Offset | Bit::ConstOffsets);
            ensure(
                !needs_gather || options.gather.is_some(),
                || "outside a gather, an offset must be one constant",
            )?;
            mask |= bit;
            operands.push(value);
        }
        Ok(mask)
    }

    fn are_four_offsets(&mut self, value: Value) -> Result<bool> {
        let pair = self.cx_mut().vector_type(Type::I32, 2);
        Ok(self.check(value)? == self.cx_mut().array_type(pair, 4) && self.cx().is_constant(value))
    }

    fn setting(&mut self, setting: Setting, is_float: bool, lanes: u32, what: &str) -> Result<Value> {
        match setting {
            Setting::Value(value) => self.numbers(Arg::Value(value), is_float, lanes, what),
            Setting::Number(number) => self.numbers(Arg::Number(number), is_float, lanes, what),
            Setting::Neither => Err(misuse(format!("{what} must be a value or a number"))),
        }
    }

    /// An operand of so many `f32`s, or else of 32-bit integers.
    fn numbers(&mut self, arg: Arg, is_float: bool, lanes: u32, what: &str) -> Result<Value> {
        let wanted = self.cx_mut().vector_type(if is_float { Type::F32 } else { Type::I32 }, lanes);
        let value = self.operand_or(arg, wanted)?;
        if is_float || self.cx().lanes(self.ty(value)) != (Type::U32, lanes) {
            self.expect(what, wanted, self.ty(value))?;
        }
        Ok(value)
    }
}
