//! Turns `LocalSizeId` into `LocalSize`, and into the built-in constant if it can be specialised.

use crate::Changed;
use crate::support::{spec_composite, spec_op, unsupported};
use spirl_ir::analysis::size_constant;
use spirl_ir::spv::{BuiltIn, Decoration, ExecutionMode, Opcode, Version};
use spirl_ir::{Api, Attribute, Context, Error, GlobalKind, Module, Type, Value};

pub fn legalize_workgroup_sizes(module: &mut Module) -> Result<Changed, Error> {
    // Before 1.3, Vulkan takes the mode only with `maintenance4`.
    let is_old_vulkan = module.env.api() == Api::Vulkan && module.env.api_version() < (1, 3);
    let has_ids = |entry: &spirl_ir::EntryPoint| {
        module[entry.func].modes().iter().any(|mode| mode.kind == ExecutionMode::LocalSizeId)
    };
    if module.version() >= Version::V1_2 && !is_old_vulkan || !module.entry_points.iter().any(has_ids) {
        return Ok(false);
    }
    let (mut sizes, mut changed) = (Vec::new(), false);
    for index in 0..module.entry_points.len() {
        let (func, cx) = module.edit(module.entry_points[index].func);
        for mode in func.modes_mut() {
            if mode.kind == ExecutionMode::LocalSizeId {
                let default = |&value: &Value| match cx.global(value).kind {
                    GlobalKind::Scalar(bits) | GlobalKind::Spec(bits) => bits as u32,
                    _ => 1,
                };
                let numbers: Vec<u32> = mode.values.iter().map(default).collect();
                sizes
                    .push(std::mem::replace(mode, Attribute::new(ExecutionMode::LocalSize, &numbers)).values);
                changed = true;
            } else if mode.kind == ExecutionMode::LocalSize {
                sizes.push(Default::default());
            }
        }
    }
    let cx = &mut module.cx;
    let specialised = sizes.iter().find(|size| size.iter().any(|&value| !cx.is_constant(value)));
    let Some(size) = specialised.filter(|_| size_constant(cx).is_none()) else { return Ok(changed) };
    if sizes.iter().any(|other| other != size) {
        let message = format!("for {}, a specialised workgroup size holds for every entry point", module.env);
        return Err(unsupported(message).with_help("compile one entry point at a time, or for Vulkan 1.3"));
    }
    let parts: Vec<Value> = size.iter().map(|&value| as_u32(cx, value)).collect();
    let ty = cx.vector_type(Type::U32, 3);
    let constant = spec_composite(cx, ty, &parts);
    let mark = Attribute::new(Decoration::BuiltIn, &[BuiltIn::WorkgroupSize.0]);
    cx.declared_mut(constant).decorations = cx.intern_decorations(&[mark]);
    Ok(true)
}

fn as_u32(cx: &mut Context, value: Value) -> Value {
    if cx.global(value).ty == Type::U32 {
        return value;
    }
    let zero = cx.u32(0);
    let kind = spec_op(cx, Opcode::IAdd, &[value, zero]);
    cx.declare(Type::U32, kind)
}
