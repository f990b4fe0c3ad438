//! Computes a shader's built-ins from those of a kernel.

use crate::support::Synth;
use rustc_hash::FxHashMap;
use spirl_ir::spv::{BuiltIn, Decoration, StorageClass};
use spirl_ir::{Attribute, GlobalKind, OpKind, Type, Value};

/// How many words a built-in of subgroups has.
pub fn subgroup_lanes(which: BuiltIn) -> Option<u32> {
    match which {
        BuiltIn::SubgroupSize
        | BuiltIn::NumSubgroups
        | BuiltIn::SubgroupId
        | BuiltIn::SubgroupLocalInvocationId => Some(1),
        BuiltIn::SubgroupEqMask
        | BuiltIn::SubgroupGeMask
        | BuiltIn::SubgroupGtMask
        | BuiltIn::SubgroupLeMask
        | BuiltIn::SubgroupLtMask => Some(4),
        _ => None,
    }
}

/// A built-in as a shader has it. The kernel's are of `size_t`, but for those of subgroups.
pub fn built_in(s: &Synth, which: BuiltIn, variables: &mut FxHashMap<BuiltIn, Value>) -> Value {
    if which == BuiltIn::LocalInvocationIndex {
        // OpenCL 1.2 has no linear id.
        let [id, size] = [BuiltIn::LocalInvocationId, BuiltIn::WorkgroupSize]
            .map(|it| s.parts(built_in(s, it, variables)));
        let step = |outer, axis: usize| {
            s.same(OpKind::IAdd, &[s.same(OpKind::IMul, &[outer, size[axis]]), id[axis]])
        };
        return step(step(id[2], 1), 0);
    }
    let words = subgroup_lanes(which);
    let held = words.map_or_else(|| s.vector(Type::U64, 3), |count| s.vector(Type::U32, count));
    // A kernel's `SubgroupSize` is less in a last subgroup that is not full.
    let which = if which == BuiltIn::SubgroupSize { BuiltIn::SubgroupMaxSize } else { which };
    let variable = *variables.entry(which).or_insert_with(|| {
        s.cx(|cx| {
            let pointer = cx.pointer_type(StorageClass::Input, held);
            let variable = cx.declare(pointer, GlobalKind::Variable { initializer: None });
            let marks =
                [Attribute::new(Decoration::BuiltIn, &[which.0]), Attribute::new(Decoration::Constant, &[])];
            cx.declared_mut(variable).decorations = cx.intern_decorations(&marks);
            variable
        })
    });
    let value = s.op(OpKind::Load, held, &[variable]);
    if words.is_some() {
        return value;
    }
    let lanes = s.parts(value).into_iter().map(|lane| s.zero_extend(lane, Type::U32));
    s.construct(s.vector(Type::U32, 3), &lanes.collect::<Vec<_>>())
}
