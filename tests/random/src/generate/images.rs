//! Pictures, which are fetched, sampled, gathered and measured, and canvases, of which each invocation owns a row.

use super::descriptors::{ELEMENTS, Picked};
use super::interface::INVOCATIONS;
use super::{Generator, domains};
use spirl::ir::{OpKind, TypeKind};
use spirl::spv::{Decoration, ImageOperands, StorageClass};
use spirl::{Type, Value};

pub const CANVAS: [u32; 2] = [2, INVOCATIONS];
/// The size of the first of two levels.
pub const PICTURE: [u32; 2] = [4, 4];

impl Generator {
    fn load_handle(&mut self, mut picked: Picked) -> Value {
        let handle = self.op(OpKind::Load, picked.place.ty, &[picked.place.pointer]);
        self.settle(&mut picked, handle)
    }

    /// Uses a handle where it is loaded, and then elsewhere: under a guard, after one, or in another function.
    fn use_handle(&mut self, picked: Picked, use_it: impl Fn(&mut Self, Value) -> Value) -> Value {
        let handle = self.load_handle(picked);
        let first = if self.chance(70) { use_it(self, handle) } else { self.frame.index };
        let second = match self.below(5) {
            0 => use_it(self, handle),
            1 => self.through_call(handle, |this, param| {
                let param = if picked.differs { this.mark(param, Decoration::NonUniform) } else { param };
                use_it(this, param)
            }),
            choice => {
                let condition = self.comparison();
                let inner = self.choose(condition, Type::U32, |this, when| match when {
                    true if choice == 2 => use_it(this, handle),
                    true => {
                        let again = this.load_handle(picked);
                        use_it(this, again)
                    }
                    false => first,
                });
                let after = if self.chance(40) { use_it(self, handle) } else { first };
                self.mix(inner, after)
            }
        };
        self.mix(first, second)
    }

    fn pair(&mut self, element: Type, parts: [Value; 2]) -> Value {
        let ty = self.cx().vector_type(element, 2);
        self.op(OpKind::CompositeConstruct, ty, &parts)
    }

    fn below_two(&mut self) -> Value {
        let (word, constant) = (self.word(), self.below(2));
        if self.chance(50) { self.cx().u32(constant) } else { self.op_by(OpKind::BitwiseAnd, word, 1) }
    }

    pub(super) fn paint(&mut self) {
        self.with_descriptor("canvas", |this, picked| {
            let own_texel = |this: &mut Self| {
                let column = this.below_two();
                this.pair(Type::U32, [column, this.frame.index])
            };
            let texel = this.cx().vector_type(Type::U32, 4);
            let word = this.use_handle(picked, |this, image| {
                // Two reads of a texel, and between them what may be a write to it.
                let place = own_texel(this);
                let before = this.op(OpKind::ImageRead, texel, &[image, place]);
                let before = this.extract(before, 0);
                if !this.frame.flow.is_pure && this.chance(60) {
                    let (other, word) = (own_texel(this), this.digest(before));
                    this.effect(OpKind::ImageWrite, &[image, other, word]);
                }
                let after = this.op(OpKind::ImageRead, texel, &[image, place]);
                let after = this.extract(after, 0);
                this.mix(before, after)
            });
            if this.frame.flow.is_pure || this.chance(60) {
                return word;
            }
            let operands = [picked.place.pointer, own_texel(this), this.cx().u32(0)];
            let ty = this.cx().pointer_type(StorageClass::Image, Type::U32);
            let pointer = this.op(OpKind::ImageTexelPointer, ty, &operands);
            let pointer = this.settle(&mut { picked }, pointer);
            this.atomic_add(pointer, word)
        });
    }

    pub(super) fn look_at_picture(&mut self) {
        let name = self.pick(&["picture", "combined"]);
        self.with_descriptor(name, |this, picked| {
            this.use_handle(picked, |this, handle| {
                let value = if this.chance(60) { this.sample(handle) } else { this.fetch_or_measure(handle) };
                this.digest(value)
            })
        });
    }

    fn fetch_or_measure(&mut self, handle: Value) -> Value {
        let ty = self.type_of(handle);
        let image = match *self.cx().type_kind(ty) {
            TypeKind::SampledImage { image } => self.op(OpKind::Image, image, &[handle]),
            _ => handle,
        };
        let (level, [size, texel]) =
            (self.below_two(), [(Type::U32, 2), (Type::F32, 4)].map(|it| self.cx().vector_type(it.0, it.1)));
        match self.below(5) {
            0 => self.op(OpKind::ImageQuerySizeLod, size, &[image, level]),
            1 => self.op(OpKind::ImageQueryLevels, Type::U32, &[image]),
            _ => {
                let parts = [(); 2].map(|()| self.below_two());
                let place = self.pair(Type::U32, parts);
                self.op_with(OpKind::ImageFetch, texel, &[image, place, level], &[ImageOperands::Lod.0])
            }
        }
    }

    fn sample(&mut self, handle: Value) -> Value {
        let (both, texel) = (self.with_sampler(handle), self.cx().vector_type(Type::F32, 4));
        let parts = [(); 2].map(|()| self.fraction());
        let point = self.pair(Type::F32, parts);
        let parts = [(); 2]
            .map(|()| self.pick(&[0, 0, 1, -2, 3i32]))
            .map(|it| self.cx().scalar(Type::I32, (it as u32).into()));
        let ty = self.cx().vector_type(Type::I32, 2);
        let constant = self.cx().composite(ty, &parts);
        if self.chance(50) {
            let (operands, options) =
                ([both, point, self.fraction(), constant], ImageOperands::Lod | ImageOperands::ConstOffset);
            return self.op_with(OpKind::ImageSampleExplicitLod, texel, &operands, &[options.0]);
        }
        // Vulkan takes an offset that is not a constant only on a gather. Most of these become one.
        let offset = match self.below(4) {
            0 => self.pair(Type::I32, parts),
            1 => {
                let word = self.below_two();
                let varying = self.op(OpKind::Bitcast, Type::I32, &[word]);
                self.pair(Type::I32, [parts[0], varying])
            }
            _ => self.through_local(constant),
        };
        let channel = self.below(4);
        let operands = [both, point, self.cx().u32(channel), offset];
        self.op_with(OpKind::ImageGather, texel, &operands, &[ImageOperands::Offset.0])
    }

    /// A float from 0 to a little under 2.
    fn fraction(&mut self) -> Value {
        let word = self.word();
        let bits = self.op_by(OpKind::BitwiseAnd, word, 31);
        let whole = self.op(OpKind::ConvertUToF, Type::F32, &[bits]);
        self.op_by(OpKind::FMul, whole, domains::float_bits(0.0625, Type::F32))
    }

    fn with_sampler(&mut self, handle: Value) -> Value {
        let image = self.type_of(handle);
        if matches!(self.cx().type_kind(image), TypeKind::SampledImage { .. }) {
            return handle;
        }
        let (mut place, mut differs) = (self.whole(self.declared("sampler")), false);
        if self.style.has_arrays_of_descriptors() {
            differs = self.chance(50);
            let index = if differs { self.dynamic_index(ELEMENTS) } else { self.cx().u32(1) };
            place = self.chain(place, &[index]);
        }
        let sampler = self.load_handle(Picked { place, differs, needs_mark: differs });
        let ty = self.cx().intern_type(TypeKind::SampledImage { image });
        self.op(OpKind::SampledImage, ty, &[handle, sampler])
    }
}
