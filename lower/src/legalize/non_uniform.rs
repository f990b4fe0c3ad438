//! Places `NonUniform` on the pointers and handles of descriptors that may differ between invocations.
//!
//! Vulkan looks for it on the operand that is finally used. A front end may have put it only on the
//! index or on a copy, or may have left it to the analysis.

use crate::support::{expand_where, functions};
use crate::{Changed, Uniform, Uniformity};
use spirl_ir::analysis::CallGraph;
use spirl_ir::marks::{self, Marks};
use spirl_ir::spv::{Capability, Decoration};
use spirl_ir::{
    Attribute, Context, Error, Flags, Func, Function, KindSet, Module, OpData, OpKind, Provenance, Role,
    Value, Walk,
};

/// Infers the marks for a module that leaves its needs to spirl.
///
/// One that was read has said what it asks of a device. Its producer may know an index to
/// be uniform where no analysis can, and a mark would demand a feature.
pub fn place_non_uniform(module: &mut Module) -> Result<Changed, Error> {
    if module.provenance() == Provenance::Read { Ok(false) } else { infer_non_uniform(module) }
}

/// Marks each access chain that picks a descriptor by an index that is not known to be uniform.
pub fn infer_non_uniform(module: &mut Module) -> Result<Changed, Error> {
    if !module.cx.declared().any(|value| is_descriptor_array(&module.cx, value)) {
        return Ok(false);
    }
    let mut chains = Vec::new();
    for &id in module.funcs() {
        let func = &module[id];
        let unmarked = func.ops_unordered().filter(|(_, data)| !data.flags().contains(Flags::NON_UNIFORM));
        chains.extend(unmarked.filter_map(|(op, data)| Some((id, op, descriptor_index(&module.cx, data)?))));
    }
    if chains.is_empty() {
        return Ok(false);
    }
    let uniformity = Uniformity::new(module);
    chains.retain(|&(func, _, index)| uniformity.value(func, index) > Uniform::InWorkgroup);
    for &(func, op, _) in &chains {
        let data = &module[func][op];
        let (flags, choice) = (data.flags() | Flags::NON_UNIFORM, data.descriptor_choice(&module.cx));
        module[func].set_flags(op, flags);
        // The emitter derives these only for a built module.
        if let Some((_, needs)) = choice.filter(|_| module.provenance() == Provenance::Read) {
            [Capability::ShaderNonUniform]
                .into_iter()
                .chain(needs)
                .for_each(|it| module.require_capability(it));
        }
    }
    Ok(!chains.is_empty())
}

/// Marks the index of each marked descriptor too, for the drivers that look there.
pub fn mark_non_uniform_indices(module: &mut Module) -> Result<Changed, Error> {
    let lacks_one = |cx: &Context, func: &Function, op: &OpData| {
        op.flags().contains(Flags::NON_UNIFORM)
            && descriptor_index(cx, op).is_some_and(|index| !Marks::of(func, cx, index).bind_uses(cx))
    };
    expand_where(module, &const { KindSet::with_role(Role::CHAIN) }, lacks_one, |s, op| {
        let (mut operands, [_, index]) = (op.operands.clone(), op.unpack());
        let (copy, ty) =
            (OpData::new(OpKind::CopyObject, &[index]).with_flags(Flags::NON_UNIFORM), s.ty(index));
        operands[1] = s.edit(|cursor, _| cursor.insert_value(copy, ty));
        s.set_operands(&operands);
        Ok(None)
    })
}

/// Whether `value` is a variable that holds an array of descriptors.
pub(crate) fn is_descriptor_array(cx: &Context, value: Value) -> bool {
    // Acceleration structures, which need only `Shader`, may be indexed in any way.
    cx.descriptor_indexing(value).is_some_and(|needs| needs[1] != Capability::Shader)
}

/// The index, computed at run time, by which an access chain picks a descriptor.
fn descriptor_index(cx: &Context, data: &OpData) -> Option<Value> {
    data.descriptor_choice(cx).filter(|(_, needs)| needs[1] != Capability::Shader).map(|(index, _)| index)
}

/// Carries each mark on to the pointers and handles that are made from what has it, through calls too.
pub fn spread_non_uniform(module: &mut Module) -> Result<Changed, Error> {
    let marks_matter = Capability::ShaderNonUniform..=Capability::StorageTexelBufferArrayNonUniformIndexing;
    let matters = module.provenance() == Provenance::Built
        || module.capabilities().iter().any(|it| marks_matter.contains(it))
        || module.cx.declared().any(|value| is_descriptor_array(&module.cx, value));
    let is_flagged =
        |func: &Function| func.ops_unordered().any(|(_, data)| data.flags().contains(Flags::NON_UNIFORM));
    if !matters
        || !module.cx.may_have_decoration(Decoration::NonUniform) && !functions(module).any(is_flagged)
    {
        return Ok(false);
    }
    let mut changed = false;
    for &id in CallGraph::without_effects(module).bottom_up().iter().rev() {
        let (func, cx) = module.edit(id);
        changed |= spread_in(func, cx) | spread_to_callees(module, id);
    }
    Ok(changed)
}

/// Marks each parameter for which a function passes a marked value.
fn spread_to_callees(module: &mut Module, caller: Func) -> Changed {
    let (func, cx, mut params) = (&module[caller], &module.cx, Vec::new());
    for (callee, arguments) in
        func.ops_of(|kind| kind == OpKind::FunctionCall).filter_map(|(_, data)| data.as_call())
    {
        let Some(callee) = cx.as_function(callee).filter(|&it| !module[it].is_declaration()) else {
            continue;
        };
        let gains = |&(&argument, &param): &(&Value, &Value)| {
            Marks::of(func, cx, argument).bind_uses(cx)
                && !Marks::of(&module[callee], cx, param).bind_uses(cx)
        };
        params.extend(
            arguments.iter().zip(module[callee].params()).filter(gains).map(|(_, &param)| (callee, param)),
        );
    }
    for &(callee, param) in &params {
        let (func, cx) = module.edit(callee);
        func[param].decorations =
            cx.with_decoration(func[param].decorations, Attribute::new(Decoration::NonUniform, &[]));
    }
    !params.is_empty()
}

fn spread_in(func: &mut Function, cx: &Context) -> Changed {
    let (mut walk, mut changed) = (Walk::new(func), false);
    while let Some(op) = walk.next_op(func) {
        if func.can_rebuild(cx, op) {
            // These operands decide which descriptor it refers to.
            let has_two = func[op].kind == OpKind::SampledImage || descriptor_index(cx, &func[op]).is_some();
            for index in 0..func[op].operands.len().min(1 + usize::from(has_two)) {
                changed |= marks::derive(func, cx, func.operand(op, index), op);
            }
        }
    }
    changed
}
