//! Textures, samplers and storage images, and the calls that declare them.

mod access;
mod lookup;
mod types;

pub use lookup::Lookup;

use crate::{Access, Builder, Slot, ensure};
use spirl_ir::spv::{Decoration, Dim, ImageFormat, StorageClass};
use spirl_ir::{Attribute, ImageType, Type, TypeKind, Value};

/// Images. Declaring one gives a pointer.
impl Builder<'_> {
    /// A texture together with its sampler.
    #[track_caller]
    pub fn texture<'n>(&self, slot: impl Into<Slot<'n>>, image: ImageType) -> Value {
        self.descriptor(slot, self.sampled_image_type(image))
    }

    /// An image without a sampler: a texture to pair with one, a texel buffer or a storage image.
    #[track_caller]
    pub fn image<'n>(&self, slot: impl Into<Slot<'n>>, image: ImageType, access: Access) -> Value {
        let slot = slot.into();
        self.value(|s| {
            let ty = s.image_type(image)?;
            ensure(image.sampled == 2 || access == Access::Read, || "only a storage image can be written")?;
            s.resource(slot, StorageClass::UniformConstant, ty, access.mark().filter(|_| image.sampled == 2))
        })
    }

    /// A sampler.
    #[track_caller]
    pub fn sampler<'n>(&self, slot: impl Into<Slot<'n>>) -> Value {
        self.descriptor(slot, self.new_type(|s| Ok(s.cx_mut().intern_type(TypeKind::Sampler))))
    }

    /// What an earlier subpass wrote to the attachment of this index. [`read`](Self::read) it at `0`.
    #[track_caller]
    pub fn input_attachment<'n>(&self, slot: impl Into<Slot<'n>>, index: u32, texel: Type) -> Value {
        let slot = slot.into();
        self.value(|s| {
            let ty = s.image_type(ImageType {
                texel,
                ..ImageType::storage(Dim::SubpassData, ImageFormat::Unknown)
            })?;
            let mark = Attribute::new(Decoration::InputAttachmentIndex, &[index]);
            s.resource(slot, StorageClass::UniformConstant, ty, Some(mark))
        })
    }

    /// The type of an image, for parameters.
    #[track_caller]
    pub fn image_type(&self, image: ImageType) -> Type {
        self.new_type(|s| s.image_type(image))
    }

    /// The type of a texture with its sampler, for parameters.
    #[track_caller]
    pub fn sampled_image_type(&self, image: ImageType) -> Type {
        self.new_type(|s| {
            ensure(
                image.sampled == 1 && image.dim != Dim::Buffer,
                || "this image takes no sampler; use `image`",
            )?;
            s.image_type(image).map(|image| s.cx_mut().intern_type(TypeKind::SampledImage { image }))
        })
    }
}
