//! What images, arrays of descriptors and other types need.

use super::Usage;
use spirl_ir::spv::{Capability, Decoration, Dim, FPEncoding, Opcode, StorageClass};
use spirl_ir::{Api, GlobalKind, ImageType, Type, TypeKind, Value};

impl Usage<'_> {
    pub fn of_type(&mut self, ty: Type) {
        match self.cx.type_kind(ty) {
            TypeKind::Image(image) => self.of_image(image),
            TypeKind::Generic { opcode: Opcode::TypeCooperativeMatrixKHR, operands, .. } => {
                let Some(&GlobalKind::Type(element)) =
                    operands.first().and_then(|&it| self.cx.global_kind(it))
                else {
                    return;
                };
                match self.cx.float_encoding(element) {
                    Some(FPEncoding::BFloat16KHR) => self.demand(Capability::BFloat16CooperativeMatrixKHR),
                    Some(FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT) => {
                        self.demand(Capability::Float8CooperativeMatrixEXT);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn of_image(&mut self, image: &ImageType) {
        if image.sampled == 2 {
            of_storage_image(image).for_each(|capability| self.imply(capability));
        } else if image.dim == Dim::Cube && image.arrayed {
            self.imply(Capability::SampledCubeArray);
        }
        let is_attachment = matches!(image.dim, Dim::SubpassData | Dim::TileImageDataEXT);
        if image.sampled == 2 && image.multisampled && !is_attachment {
            self.demand(Capability::StorageImageMultisample);
        }
        match image.texel {
            Type::U64 | Type::I64 => self.demand(Capability::Int64ImageEXT),
            Type::F16 => self.imply(Capability::Float16ImageAMD),
            _ => {}
        }
    }

    /// Returns whether this is an array of descriptors.
    pub fn of_variable(&mut self, value: Value) -> bool {
        let cx = self.cx;
        let Some((storage, pointee)) = cx.as_pointer(cx.global(value).ty) else { return false };
        if storage == StorageClass::Workgroup
            && cx.decoration(cx.type_data(pointee).decorations, Decoration::Block).is_some()
        {
            self.imply(Capability::WorkgroupMemoryExplicitLayoutKHR);
        }
        let is_array = cx.descriptor_indexing(value).is_some();
        if is_array && matches!(cx.type_kind(pointee), TypeKind::RuntimeArray { .. }) {
            match self.module.env.api() {
                Api::OpenGl => self.imply(Capability::RuntimeDescriptorArray),
                _ => self.demand(Capability::RuntimeDescriptorArray),
            }
        }
        is_array
    }
}

/// What it takes to read or write a storage image of this shape.
pub(super) fn of_storage_image(image: &ImageType) -> impl Iterator<Item = Capability> {
    let rules = [
        (image.dim == Dim::Dim1D, Capability::Image1D),
        (image.dim == Dim::Rect, Capability::ImageRect),
        (image.dim == Dim::Buffer, Capability::ImageBuffer),
        (image.dim == Dim::Cube && image.arrayed, Capability::ImageCubeArray),
        (image.dim != Dim::SubpassData && image.multisampled && image.arrayed, Capability::ImageMSArray),
    ];
    rules.into_iter().filter_map(|(applies, capability)| applies.then_some(capability))
}
