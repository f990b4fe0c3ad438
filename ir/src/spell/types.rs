//! Spells types.

use super::Speller;
use crate::spv::ImageFormat;
use crate::{Decorations, ImageType, Type, TypeKind, grammar};

impl Speller<'_> {
    /// What a type is made of. Of a struct, only the types of its members.
    pub fn type_shape(&mut self, ty: Type) -> &mut Self {
        let data = self.cx.type_data(ty);
        if data.decorations == Decorations::NONE || matches!(data.kind, TypeKind::Struct { .. }) {
            return self.type_kind(&data.kind);
        }
        self.text("decorated<").type_kind(&data.kind).text(",").decorations(data.decorations).text(">")
    }

    fn type_kind(&mut self, kind: &TypeKind) -> &mut Self {
        let cx = self.cx;
        match *kind {
            TypeKind::Void => self.text("void"),
            TypeKind::Bool => self.text("bool"),
            TypeKind::Int { width, signed } => self.text(if signed { "i" } else { "u" }).show(width),
            TypeKind::Float { width } => self.text("f").show(width),
            TypeKind::Vector { element, count } => {
                self.text("vec").show(count).text("<").ty(element).text(">")
            }
            TypeKind::Matrix { column, count } => {
                let (element, rows) = cx.lanes(column);
                self.show(format_args!("mat{count}x{rows}<")).ty(element).text(">")
            }
            TypeKind::Array { element, length, stride } => {
                self.text("array<").ty(element).text(", ").value(length).close_with_stride(stride)
            }
            TypeKind::RuntimeArray { element, stride } => {
                self.text("array<").ty(element).close_with_stride(stride)
            }
            TypeKind::Struct { ref members } => {
                self.text("struct { ").list(members, |this, member| _ = this.ty(member.ty)).text(" }")
            }
            TypeKind::Pointer { storage, pointee, stride } => {
                self.text("ptr<").show(storage).text(", ").ty(pointee).close_with_stride(stride)
            }
            TypeKind::Function { result, ref params } => {
                self.text("fn(").list(params, |this, &param| _ = this.ty(param)).text(")").result_type(result)
            }
            TypeKind::Image(image) => self.image(image),
            TypeKind::Sampler => self.text("sampler"),
            TypeKind::SampledImage { image } => self.text("sampled_image<").ty(image).text(">"),
            TypeKind::Generic { opcode, ref operands, literals } => {
                let name = opcode.to_string();
                self.text(name.strip_prefix("OpType").unwrap_or(&name));
                let list = grammar::instruction(opcode).map_or(&[][..], |instruction| instruction.operands);
                self.enclosed("<", ">", |this| _ = this.operands(list, operands, cx.literals(literals)))
            }
        }
    }

    /// ` -> T`, unless that is void.
    pub fn result_type(&mut self, result: Type) -> &mut Self {
        if result == Type::VOID { self } else { self.text(" -> ").ty(result) }
    }

    fn close_with_stride(&mut self, stride: Option<u32>) -> &mut Self {
        if let Some(stride) = stride {
            self.text(", stride ").show(stride);
        }
        self.text(">")
    }

    fn image(&mut self, image: ImageType) -> &mut Self {
        self.text("image<").ty(image.texel).text(", ").show(image.dim);
        let traits = [
            (image.depth == 1, ", depth"),
            (image.depth > 1, ", maybe_depth"),
            (image.arrayed, ", arrayed"),
            (image.multisampled, ", multisampled"),
            (image.sampled == 1, ", sampled"),
            (image.sampled > 1, ", storage"),
        ];
        self.out.extend(traits.iter().filter(|(holds, _)| *holds).map(|(_, word)| *word));
        if image.format != ImageFormat::Unknown {
            self.text(", ").show(image.format);
        }
        if let Some(access) = image.access {
            self.text(", ").show(access);
        }
        self.text(">")
    }
}
