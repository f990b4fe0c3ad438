//! Takes the sampler off texel buffers, which SPIR-V 1.6 no longer allows to have one.
//!
//! ```text
//! var @t: ptr<UniformConstant, sampled_image<image<f32, Buffer>>>    =>    ptr<UniformConstant, image<f32, Buffer>>
//! ```
//!
//! No op can sample a buffer, and the host binds a uniform texel buffer to either type.

use crate::Changed;
use crate::support::retype;
use spirl_ir::spv::Dim;
use spirl_ir::{Context, Module, Op, OpKind, Type, TypeKind};

pub(super) fn drop_buffer_samplers(module: &mut Module) -> Changed {
    let changed = module.cx.may_hold(spirl_ir::Contents::HANDLE)
        && retype(module, |cx, ty| {
            let TypeKind::SampledImage { image } = *cx.type_kind(ty) else { return None };
            is_texel_buffer(cx, image).then(|| (cx.type_kind(image).clone(), cx.type_data(image).decorations))
        });
    for id in if changed { module.funcs().to_vec() } else { Vec::new() } {
        let (func, cx) = module.edit(id);
        let conversions = func.ops_of(|kind| matches!(kind, OpKind::SampledImage | OpKind::Image));
        let idle: Vec<Op> = conversions
            .filter(|(_, data)| data.result().is_some_and(|result| is_texel_buffer(cx, func[result].ty)))
            .map(|(op, _)| op)
            .collect();
        // A copy keeps the op's `nonuniform`.
        for op in idle {
            let image: [_; 1] = func[op].unpack();
            func.rewrite(op, OpKind::CopyObject, image[..].into(), func[op].literals());
        }
    }
    changed
}

fn is_texel_buffer(cx: &Context, ty: Type) -> bool {
    matches!(cx.type_kind(ty), TypeKind::Image(image) if image.dim == Dim::Buffer)
}
