//! Whether a module may be meant for wgpu, whose translator, naga, reads only a part of SPIR-V.
//!
//! No target says so. An optimisation must not take a module out of that part, so one that would waits for a sign
//! that the module is outside it already.

use super::{as_spec_op, has_decoration};
use spirl_ir::spv::{Decoration, StorageClass};
use spirl_ir::{Contents, Context, TypeKind};

/// Whether the module has what WGSL can't say: a buffer that is only written, a device address, or an
/// `OpSpecConstantOp`.
pub fn is_beyond_webgpu(cx: &Context) -> bool {
    let is_unread = |list| has_decoration(cx, list, Decoration::NonReadable);
    cx.declared().any(|value| {
        let global = cx.global(value);
        let is_unread_buffer =
            match cx.as_pointer(global.ty).map(|(class, block)| (class, cx.type_kind(block))) {
                Some((StorageClass::StorageBuffer | StorageClass::Uniform, TypeKind::Struct { members })) => {
                    is_unread(global.decorations)
                        || members.iter().all(|member| is_unread(member.decorations))
                }
                _ => false,
            };
        is_unread_buffer || cx.holds(global.ty, Contents::ADDRESS) || as_spec_op(cx, value).is_some()
    })
}
