//! Rewrites what stands outside code and does not fit the module's version: workgroup sizes by id,
//! specialisation constant ops, hints, and texel buffers with samplers.

use super::spec_ops::legalize_spec_op;
use super::texel_buffers::drop_buffer_samplers;
use super::workgroup_sizes::legalize_workgroup_sizes;
use crate::Changed;
use crate::support::{as_spec_op, filtered, functions};
use spirl_ir::spv::{Capability, Decoration, Opcode, StorageClass, Version};
use spirl_ir::{Api, Context, Decorations, Error, Module, Type};

pub fn legalize_declarations(module: &mut Module) -> Result<Changed, Error> {
    let mut changed = legalize_workgroup_sizes(module)?;
    let (is_old, is_kernel) = (module.version() < Version::V1_4, module.is_kernel());
    if is_old || module.env.api() == Api::Vulkan {
        let spec_ops = module.cx.declared().filter(|&value| as_spec_op(&module.cx, value).is_some());
        for value in spec_ops.collect::<Vec<_>>() {
            changed |= legalize_spec_op(&mut module.cx, value, is_old, is_kernel)?;
        }
    }
    if module.version() >= Version::V1_6 {
        return Ok(drop_buffer_samplers(module) | changed);
    }
    if module.version() < Version::V1_5 {
        changed |= layer_capabilities(module);
    }
    if module.version() < Version::V1_4 {
        changed |= drop_hints(module);
    }
    if module.version() < Version::V1_1 {
        changed |=
            module.notes_mut().extract_if(.., |note| note.opcode == Opcode::ModuleProcessed).count() > 0;
    }
    Ok(changed)
}

/// The two capabilities that SPIR-V 1.5 made of an extension's one.
fn layer_capabilities(module: &mut Module) -> Changed {
    let is_new =
        |it: &mut Capability| matches!(*it, Capability::ShaderLayer | Capability::ShaderViewportIndex);
    let changed = module.capabilities_mut().extract_if(.., is_new).count() > 0;
    if changed {
        module.require_capability(Capability::ShaderViewportIndexLayerEXT);
    }
    changed
}

/// Drops the decorations of SPIR-V 1.4 that only promise something.
fn drop_hints(module: &mut Module) -> Changed {
    let has_wrap = module.extensions().iter().any(|name| name == "SPV_KHR_no_integer_wrap_decoration");
    let is_hint = |kind| {
        kind == Decoration::UniformId
            || !has_wrap && matches!(kind, Decoration::NoSignedWrap | Decoration::NoUnsignedWrap)
    };
    let is_local = |cx: &Context, ty| {
        matches!(cx.storage_class(ty), Some(StorageClass::Function | StorageClass::Private))
    };
    let cx = &module.cx;
    let is_constant = |ty, list| {
        list != Decorations::NONE
            && is_local(cx, ty)
            && cx.decoration(list, Decoration::NonWritable).is_some()
    };
    let has_constants = || {
        cx.declared().any(|it| is_constant(cx.global(it).ty, cx.global(it).decorations))
            || functions(module).any(|func| func.values().any(|it| is_constant(it.ty, it.decorations)))
    };
    let has_hints = [Decoration::UniformId, Decoration::NoSignedWrap, Decoration::NoUnsignedWrap]
        .into_iter()
        .any(|kind| cx.may_have_decoration(kind));
    if !(has_hints || cx.may_have_decoration(Decoration::NonWritable) && has_constants()) {
        return false;
    }
    let mut changed = false;
    let mut kept = |cx: &mut Context, ty: Type, list: Decorations| {
        let is_local = is_local(cx, ty);
        let kept = filtered(cx, list, |kind| !(is_hint(kind) || is_local && kind == Decoration::NonWritable));
        changed |= kept != list;
        kept
    };
    for value in module.cx.declared().collect::<Vec<_>>() {
        let cx = &mut module.cx;
        cx.declared_mut(value).decorations = kept(cx, cx.global(value).ty, cx.global(value).decorations);
    }
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        for value in func.values_mut().filter(|value| value.decorations != Decorations::NONE) {
            value.decorations = kept(cx, value.ty, value.decorations);
        }
    }
    changed
}
