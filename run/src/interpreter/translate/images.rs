//! Ops on images. A read or a write finds its texel's address, and is then a load or a store like any other.

use super::{Translator, cannot_run, malformed};
use crate::NumberType;
use crate::interface::{Precision, Shape, Texels};
use crate::interpreter::program::{
    Access, Adjustment, ImageSize, Reading, Row, Rows, Sample, Step, TexelPointer,
};
use spirl_ir::spv::{ImageOperands as Mask, MemoryAccess, Opcode, StorageClass};
use spirl_ir::{Error, OpData, OpKind, Type, TypeKind, Value};

/// The optional operands of an op.
#[derive(Default)]
struct Options {
    mask: Mask,
    level: Option<Value>,
    gradients: Option<[Value; 2]>,
    /// One offset, or an array of four.
    offsets: Option<Value>,
    least_level: Option<Value>,
}

impl Options {
    fn new(literals: &[u32], operands: &[Value]) -> Result<Self, Error> {
        let mask = Mask(literals.first().copied().unwrap_or(0));
        if mask.contains(Mask::Bias) {
            return Err(cannot_run("a gather with a bias"));
        }
        let mut operands = operands.iter().copied();
        let mut next = |bits| mask.intersects(bits).then(|| operands.next()).flatten();
        let (level, gradients) = (next(Mask::Lod), next(Mask::Grad).zip(next(Mask::Grad)).map(Into::into));
        let offsets = next(Mask::ConstOffset | Mask::Offset | Mask::ConstOffsets);
        let least_level = next(Mask::MinLod);
        // `Offsets` has the last bit, so it comes after any scopes.
        let offsets = offsets.or(operands.last().filter(|_| mask.contains(Mask::Offsets)));
        Ok(Self { mask, level, gradients, offsets, least_level })
    }
}

impl Translator<'_> {
    /// The rows of the result, if the op is of this family.
    pub(super) fn image_op(&mut self, opcode: Opcode, data: &OpData) -> Result<Option<Rows>, Error> {
        let (operands, ty) = (&*data.operands, self.result_type(data));
        let options = |fixed: usize| Options::new(self.cx.literals(data.literals()), &operands[fixed..]);
        Ok(Some(match opcode {
            Opcode::SampledImage => self.rows_of_all(operands)?.into(),
            Opcode::Image => self.rows(operands[0])?[..1].into(),
            Opcode::ImageTexelPointer => {
                let image = self.load(operands[0], 0)?[0];
                let texels =
                    self.texels(self.cx.as_pointer(self.type_of(operands[0])).ok_or_else(malformed)?.1)?;
                [self.texel_pointer(image, texels, operands[1], &Options::default())?].into()
            }
            Opcode::ImageFetch | Opcode::ImageRead => {
                let (options, texels) = (options(2)?, self.texels_for(operands[0], ty)?);
                let count = self.cx.lanes(ty).1 as usize;
                let mut rows = self.new_rows(count.min(texels.channels) as u64)?.to_vec();
                let access = self.texel_access(operands, texels, &rows, &options, false)?;
                self.push(Step::Load(access));
                for channel in rows.len()..count {
                    rows.push(self.scalar(Some(texels.missing(channel)))?);
                }
                rows.into()
            }
            Opcode::ImageWrite => {
                let (options, texels) =
                    (options(3)?, self.texels_for(operands[0], self.type_of(operands[2]))?);
                let mut rows = self.rows(operands[2])?.to_vec();
                rows.truncate(texels.channels);
                for row in rows.iter_mut().filter(|_| texels.precision != Precision::Full) {
                    *row = self.adjusted(Adjustment::Format(texels), *row)?;
                }
                let access = self.texel_access(operands, texels, &rows, &options, true)?;
                self.push(Step::Store(access));
                Rows::default()
            }
            Opcode::ImageSampleExplicitLod => self.sample(operands, None, &options(2)?, ty)?,
            Opcode::ImageGather => self.sample(operands, Some(operands[2]), &options(3)?, ty)?,
            Opcode::ImageQuerySize | Opcode::ImageQuerySizeLod => {
                let (image, level) = (self.handle(operands[0])?[0], self.level(operands.get(1).copied())?);
                let results = self.new_value(ty)?;
                self.push(Step::ImageSize(ImageSize { image, level, results: results.clone() }));
                results
            }
            Opcode::ImageQueryLevels => {
                let (image, result) = (self.handle(operands[0])?[0], self.new_row()?);
                self.push(Step::ImageLevels { image, result });
                [result].into()
            }
            _ => return Ok(None),
        }))
    }

    /// The rows of the image, or the image and the sampler, that an op uses.
    fn handle(&mut self, handle: Value) -> Result<Rows, Error> {
        self.use_descriptor(handle)?;
        self.rows(handle)
    }

    fn texels(&self, handle: Type) -> Result<Texels, Error> {
        match self.cx.type_kind(handle) {
            TypeKind::Image(image) => Texels::of(self.cx, image),
            &TypeKind::SampledImage { image } => self.texels(image),
            _ => Err(malformed()),
        }
    }

    /// The texels of an image that is read or written as `ty`.
    fn texels_for(&self, handle: Value, ty: Type) -> Result<Texels, Error> {
        let texels = self.texels(self.type_of(handle))?;
        match NumberType::of(self.cx, self.cx.lanes(ty).0) {
            Some(number) if number.size() == texels.number.size() => Ok(texels),
            _ => Err(cannot_run(format_args!("an image of {} as {}", texels.number, self.cx.type_name(ty)))),
        }
    }

    /// The numbers of a scalar, a vector or an array of vectors, as `i64` or as `f64`.
    fn widened(&mut self, value: Value, to: Type) -> Result<Vec<Row>, Error> {
        let mut from = self.type_of(value);
        while let Some(part) = self.cx.part_type(from, 0) {
            from = part;
        }
        self.rows(value)?.iter().map(|&row| self.convert(row, from, to, true)).collect()
    }

    fn level(&mut self, level: Option<Value>) -> Result<Row, Error> {
        match level {
            Some(level) => self.row(level),
            None => self.scalar(Some(0)),
        }
    }

    fn texel_pointer(
        &mut self,
        image: Row,
        texels: Texels,
        place: Value,
        options: &Options,
    ) -> Result<Row, Error> {
        let mut place = self.widened(place, Type::I64)?;
        place.truncate(texels.coordinates());
        if let Some(offset) = options.offsets {
            for (row, by) in place.iter_mut().zip(self.widened(offset, Type::I64)?) {
                *row = self.compute_scalar(OpKind::IAdd, &[(Type::I64, *row), (Type::I64, by)], Type::I64)?;
            }
        }
        let (level, result) = (self.level(options.level)?, self.new_row()?);
        self.push(Step::TexelPointer(TexelPointer { image, level, place: place.into(), result }));
        Ok(result)
    }

    /// An access to the first channels of a texel. `operands` start with the image and the place.
    fn texel_access(
        &mut self,
        operands: &[Value],
        texels: Texels,
        rows: &[Row],
        options: &Options,
        writes: bool,
    ) -> Result<Access, Error> {
        let image = self.handle(operands[0])?[0];
        let pointer = self.texel_pointer(image, texels, operands[1], options)?;
        let shape = Shape::repeat(Shape::number(texels.number), Some(rows.len() as u64), None);
        self.count_if_volatile(
            operands[0],
            options.mask.contains(Mask::VolatileTexel),
            shape.numbers,
            writes,
        )?;
        let mask =
            if options.mask.contains(Mask::NonPrivateTexel) { MemoryAccess::NonPrivatePointer.0 } else { 0 };
        self.access_to(pointer, &shape, rows, StorageClass::Image, mask)
    }

    /// A gather of `channel`, or else a sample. `operands` start with the sampled image and the point.
    fn sample(
        &mut self,
        operands: &[Value],
        channel: Option<Value>,
        options: &Options,
        ty: Type,
    ) -> Result<Rows, Error> {
        let texels = self.texels_for(operands[0], ty)?;
        let [image, sampler] = *self.handle(operands[0])? else { return Err(malformed()) };
        let reading = match (channel, options.level, options.gradients) {
            (Some(channel), None, _) => Reading::Gather { channel: self.row(channel)? },
            (None, Some(level), _) => Reading::Level(self.widened(level, Type::F64)?[0]),
            (None, None, Some([x, y])) => Reading::Gradients {
                along: [self.widened(x, Type::F64)?.into(), self.widened(y, Type::F64)?.into()],
                least: match options.least_level {
                    Some(level) => self.widened(level, Type::F64)?[0],
                    None => self.scalar(Some(0))?,
                },
            },
            _ => return Err(cannot_run("a gather with a level")),
        };
        let offsets = options.offsets.map_or(Ok(Vec::new()), |offsets| self.widened(offsets, Type::I64))?;
        let offsets = offsets.chunks(texels.axes).map(Rows::from).collect();
        let (point, results) = (self.widened(operands[1], Type::F64)?.into(), self.new_rows(4)?);
        let sample = Sample { image, sampler, point, offsets, reading, results: results.clone() };
        self.push(Step::Sample(Box::new(sample)));
        Ok(results)
    }
}
