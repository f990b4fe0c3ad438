//! The types of images, and which of them Vulkan has.

use crate::state::State;
use crate::{Result, ensure};
use spirl_ir::spv::Dim;
use spirl_ir::{ImageType, Type, TypeKind};

impl State<'_> {
    pub(super) fn image_type(&mut self, image: ImageType) -> Result<Type> {
        self.check_type(image.texel)?;
        self.attribute(image.dim, &[])?;
        self.attribute(image.format, &[])?;
        let texel = self.show(image.texel);
        let is_texel = [Type::F32, Type::I32, Type::U32, Type::I64, Type::U64].contains(&image.texel);
        ensure(is_texel, || format!("an image can't have texels of {texel}"))?;
        let suits = ImageType::texel_of(image.format).is_none_or(|ty| ty == image.texel);
        ensure(suits, || format!("an image of the format {} has no texels of {texel}", image.format))?;
        let is_plain = image.depth <= 2 && matches!(image.sampled, 1 | 2) && image.access.is_none();
        ensure(is_plain, || "an image is a texture or a storage image, and has no access qualifier")?;
        let is_flat = matches!(image.dim, Dim::Dim2D | Dim::SubpassData);
        ensure(!image.multisampled || is_flat, || "only a 2D image can be multisampled")?;
        let has_layers = matches!(image.dim, Dim::Dim1D | Dim::Dim2D | Dim::Cube);
        ensure(!image.arrayed || has_layers, || format!("an image of the kind {} has no layers", image.dim))?;
        Ok(self.cx_mut().intern_type(TypeKind::Image(image)))
    }
}
