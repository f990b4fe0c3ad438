//! Gives its offset to the one member of a block that has none. glslang leaves it out for a counter that it passes.

use crate::support::retype;
use spirl_ir::spv::StorageClass;
use spirl_ir::{Context, Member, Module, Type, TypeKind};

pub(super) fn lay_out_counters(module: &mut Module) {
    if module.cx.types().skip(Type::FIXED_COUNT).any(|ty| counter(&module.cx, ty).is_some()) {
        retype(module, |cx, ty| {
            let members = [Member { offset: Some(0), ..counter(cx, ty)? }].into();
            Some((TypeKind::Struct { members }, cx.type_data(ty).decorations))
        });
    }
}

fn counter(cx: &Context, ty: Type) -> Option<Member> {
    let TypeKind::Struct { members } = cx.type_kind(ty) else { return None };
    let &[member @ Member { offset: None, ty: Type::U32 | Type::I32, .. }] = &members[..] else {
        return None;
    };
    let is_buffer = |it| matches!(cx.as_pointer(it), Some((StorageClass::StorageBuffer, held)) if held == ty);
    (cx.is_buffer_block(ty) || cx.is_block(ty) && cx.types().any(is_buffer)).then_some(member)
}
