//! Places `NonUniform` on the pointers and handles of descriptors that may differ between invocations.
//!
//! Vulkan looks for it on the operand that is finally used. A front end may have put it only on the
//! index or on a copy, or may have left it to the analysis.

use crate::{Changed, FuncContext, Uniform, Uniformity};
use spirl_builder::rewrite::Cursor;
use spirl_ir::spv::{Capability, Decoration};
use spirl_ir::{Context, Error, Flags, Module, Op, OpData, OpKind, Role, Value, Walk};

/// Infers the marks for a module that leaves its needs to spirl.
///
/// One that lists its capabilities has said what it asks of a device. Its producer may know an index to
/// be uniform where no analysis can, and a mark would demand a feature.
pub fn place_non_uniform(module: &mut Module) -> Result<Changed, Error> {
    if module.lists_capabilities() { Ok(false) } else { infer_non_uniform(module) }
}

/// Marks each access chain that picks a descriptor by an index that is not known to be uniform.
pub fn infer_non_uniform(module: &mut Module) -> Result<Changed, Error> {
    if !module.cx.declared().any(|value| is_descriptor_array(&module.cx, value)) {
        return Ok(false);
    }
    let mut chains = Vec::new();
    for &id in module.funcs() {
        let func = &module[id];
        let unmarked = func.ops_unordered().filter(|(_, data)| !data.flags.contains(Flags::NON_UNIFORM));
        chains.extend(unmarked.filter_map(|(op, data)| Some((id, op, descriptor_index(&module.cx, data)?))));
    }
    if chains.is_empty() {
        return Ok(false);
    }
    let uniformity = Uniformity::new(module);
    chains.retain(|&(func, _, index)| uniformity.value(func, index) > Uniform::InWorkgroup);
    for &(func, op, _) in &chains {
        module[func][op].flags = module[func][op].flags | Flags::NON_UNIFORM;
        // The emitter derives this only for a module without a list.
        let needs = module.cx.descriptor_indexing(module[func][op].operands[0]);
        if let Some([_, capability]) = needs.filter(|_| module.lists_capabilities()) {
            module.require_capability(Capability::ShaderNonUniform);
            module.require_capability(capability);
        }
    }
    Ok(!chains.is_empty())
}

/// Marks the index of each marked descriptor too, for the drivers that look there.
pub fn mark_non_uniform_indices(module: &mut Module) -> Result<Changed, Error> {
    let mut changed = false;
    for id in module.funcs().to_vec() {
        let (func, cx) = module.edit(id);
        Cursor::new(func, cx).rewrite(|cursor, op| {
            let is_marked = |op: Op| cursor.func[op].flags.contains(Flags::NON_UNIFORM);
            let index = descriptor_index(cursor.cx, &cursor.func[op]).filter(|_| is_marked(op))?;
            if !cursor.func.def_op(index).is_some_and(is_marked) {
                let copy = OpData::new(OpKind::CopyObject, &[index]).with_flags(Flags::NON_UNIFORM);
                cursor.func[op].operands[1] = cursor.insert_value(copy, cursor.type_of(index));
                changed = true;
            }
            None
        });
    }
    Ok(changed)
}

/// Whether `value` is a variable that holds an array of descriptors.
pub(crate) fn is_descriptor_array(cx: &Context, value: Value) -> bool {
    // Acceleration structures, which need only `Shader`, may be indexed in any way.
    cx.descriptor_indexing(value).is_some_and(|needs| needs[1] != Capability::Shader)
}

/// The index, computed at run time, by which an access chain picks a descriptor.
fn descriptor_index(cx: &Context, data: &OpData) -> Option<Value> {
    let picks = data.kind.is(Role::CHAIN) && is_descriptor_array(cx, data.operands[0]);
    data.operands.get(1).copied().filter(|index| picks && !index.is_global())
}

/// Carries each mark on to the pointers and handles that are made from what has it.
pub fn spread_non_uniform(cx: &mut FuncContext) -> Changed {
    let is_flagged = cx.func.ops_unordered().any(|(_, data)| data.flags.contains(Flags::NON_UNIFORM));
    if !is_flagged && !cx.cx.may_have_decoration(Decoration::NonUniform) {
        return false;
    }
    let (mut walk, mut changed) = (Walk::new(cx.func), false);
    while let Some(op) = walk.next_op(cx.func) {
        if !cx.func[op].flags.contains(Flags::NON_UNIFORM)
            && cx.func.can_rebuild(cx.cx, op)
            && choosers(cx, op).iter().any(|&it| is_non_uniform(cx, it))
        {
            cx.func[op].flags = cx.func[op].flags | Flags::NON_UNIFORM;
            changed = true;
        }
    }
    changed
}

/// The operands that decide which descriptor a pointer or handle refers to.
fn choosers<'a>(cx: &'a FuncContext, op: Op) -> &'a [Value] {
    let data = &cx.func[op];
    let has_two = data.kind == OpKind::SampledImage || descriptor_index(cx.cx, data).is_some();
    &data.operands[..data.operands.len().min(1 + usize::from(has_two))]
}

fn is_non_uniform(cx: &FuncContext, value: Value) -> bool {
    cx.func.def_op(value).is_some_and(|op| cx.func[op].flags.contains(Flags::NON_UNIFORM))
        || (!value.is_global()
            && cx.cx.decoration(cx.func[value].decorations, Decoration::NonUniform).is_some())
}
