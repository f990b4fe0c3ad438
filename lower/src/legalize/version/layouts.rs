//! Takes offsets and strides off the types of memory where Vulkan forbids them.
//!
//! That is `Function` and `Private` memory from SPIR-V 1.5 on, and `Workgroup` memory unless it is made
//! of blocks. Such memory gets plain twins of its types, and values are copied on the way in and out.

use crate::Changed;
use crate::support::{filtered, retype_memory};
use rustc_hash::FxHashMap;
use spirl_ir::spv::{Decoration, StorageClass, Version};
use spirl_ir::{Api, Contents, Context, Error, Module, Type, TypeKind};

pub fn strip_layouts(module: &mut Module) -> Result<Changed, Error> {
    if module.env.api() != Api::Vulkan {
        return Ok(false);
    }
    let (cx, is_new) = (&module.cx, module.version() >= Version::V1_5);
    let is_suspect = |ty| match *cx.type_kind(ty) {
        TypeKind::Pointer { storage, pointee, stride } => {
            (storage == StorageClass::Workgroup
                || is_new && matches!(storage, StorageClass::Function | StorageClass::Private))
                && (stride.is_some() || cx.type_data(pointee).depth > 0 && has_layout(cx, pointee))
        }
        _ => false,
    };
    if !cx.types().skip(Type::FIXED_COUNT).any(is_suspect) {
        return Ok(false);
    }
    let is_view = |value| {
        cx.as_pointer(cx.global(value).ty)
            .is_some_and(|(storage, ty)| storage == StorageClass::Workgroup && cx.is_block(ty))
    };
    let has_views = cx.declared().any(is_view);
    let mut twins = FxHashMap::default();
    retype_memory(module, |cx, ty| {
        let TypeKind::Pointer { storage, pointee, stride } = *cx.type_kind(ty) else { return None };
        let is_forbidden = match storage {
            StorageClass::Function | StorageClass::Private => is_new,
            StorageClass::Workgroup => !has_views,
            _ => false,
        };
        let plain = is_forbidden.then(|| plain(cx, pointee, &mut twins))?;
        let kind = TypeKind::Pointer { storage, pointee: plain, stride: None };
        (plain != pointee || stride.is_some()).then(|| (kind, cx.type_data(ty).decorations))
    })
}

/// A block, or a matrix's stride, may come without an offset, so any struct may have one.
fn has_layout(cx: &Context, ty: Type) -> bool {
    cx.holds(ty, Contents::LAYOUT)
        || matches!(cx.type_kind(cx.innermost_element(ty)), TypeKind::Struct { .. })
}

fn plain(cx: &mut Context, ty: Type, twins: &mut FxHashMap<Type, Type>) -> Type {
    if !matches!(cx.type_kind(ty), TypeKind::Struct { .. } | TypeKind::Array { .. }) {
        return ty;
    }
    if let Some(&twin) = twins.get(&ty) {
        return twin;
    }
    let is_kept = |kind| {
        !matches!(
            kind,
            Decoration::Block
                | Decoration::BufferBlock
                | Decoration::MatrixStride
                | Decoration::RowMajor
                | Decoration::ColMajor
        )
    };
    let old = cx.type_data(ty).clone();
    let (mut kind, marks) = (old.kind.clone(), filtered(cx, old.decorations, is_kept));
    match &mut kind {
        TypeKind::Array { element, stride, .. } => (*element, *stride) = (plain(cx, *element, twins), None),
        TypeKind::Struct { members } => {
            for member in members {
                (member.ty, member.offset) = (plain(cx, member.ty, twins), None);
                member.decorations = filtered(cx, member.decorations, is_kept);
            }
        }
        _ => {}
    }
    let twin = match kind {
        _ if kind == old.kind && marks == old.decorations => ty,
        TypeKind::Struct { members } => {
            let twin = cx.declare_struct(old.name, marks);
            cx.define_struct(twin, members);
            twin
        }
        _ => cx.intern_decorated_type(kind, marks),
    };
    twins.insert(ty, twin);
    twin
}
