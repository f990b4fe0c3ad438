//! Where invocations start to differ: in what they read, and in ops that look at other invocations.

use super::Uniform;
use spirl_ir::spv::{BuiltIn, Decoration, GroupOperation, Scope, StorageClass};
use spirl_ir::{Contents, Context, Effects, Function, OpData, OpKind, Role, Value, ops};

/// How the result of an op follows from its operands.
pub(super) enum Rule {
    /// It is as divergent as they are, and at least this much.
    AtLeast(Uniform),
    /// It is as divergent as they are, but at most this much.
    AtMost(Uniform),
    /// The operands make no difference.
    Exactly(Uniform),
}

pub(super) fn of_op(cx: &Context, func: &Function, data: &OpData) -> Rule {
    let group = match data.operands.first().and_then(|&scope| cx.as_u32(scope)).map(Scope) {
        Some(Scope::Workgroup) => Uniform::InWorkgroup,
        Some(Scope::Subgroup) => Uniform::InSubgroup,
        _ => Uniform::Nowhere,
    };
    let is_reduction = cx.literals(data.literals()) == [GroupOperation::Reduce.0];
    let holds_matrix = || data.operands.iter().any(|&it| cx.holds(func.type_of(cx, it), Contents::GENERIC));
    let effects = ops::effects_of(cx, func, data);
    match data.kind {
        OpKind::GroupNonUniformAll
        | OpKind::GroupNonUniformAny
        | OpKind::GroupNonUniformAllEqual
        | OpKind::GroupNonUniformBroadcast
        | OpKind::GroupNonUniformBroadcastFirst => Rule::AtMost(group),
        OpKind::GroupNonUniformBallot => Rule::Exactly(group),
        OpKind::GroupNonUniformBallotFindLSB | OpKind::GroupNonUniformBallotFindMSB => {
            Rule::AtLeast(Uniform::Everywhere)
        }
        OpKind::GroupNonUniformBallotBitCount if is_reduction => Rule::AtLeast(Uniform::Everywhere),
        kind if is_reduction && kind.combiner().is_some() => Rule::Exactly(group),
        // Each invocation has its own elements of a cooperative matrix, and its own texel of an attachment.
        OpKind::CompositeExtract if holds_matrix() => Rule::Exactly(Uniform::Nowhere),
        OpKind::ImageRead | OpKind::ImageSparseRead | OpKind::IsHelperInvocationEXT => {
            Rule::Exactly(Uniform::Nowhere)
        }
        _ if effects.intersects(Effects::WRITES | Effects::CONVERGENT | Effects::UNIQUE) => {
            Rule::Exactly(Uniform::Nowhere)
        }
        // An input, a ray query or what a user's op reads may be the invocation's own. A texture never is.
        kind if effects.intersects(Effects::READS) && !kind.is(Role::IMAGE) => {
            Rule::Exactly(Uniform::Nowhere)
        }
        _ => Rule::AtLeast(Uniform::Everywhere),
    }
}

/// How uniform a load from a uniform address is. `root` is the variable, if that is known.
pub(super) fn of_load(cx: &Context, storage: StorageClass, root: Option<Value>) -> Uniform {
    let decorations =
        root.filter(|root| root.is_global()).map(|root| cx.global(root).decorations).unwrap_or_default();
    match storage {
        _ if cx.decoration(decorations, Decoration::Volatile).is_some() && storage != StorageClass::Input => {
            Uniform::Nowhere
        }
        StorageClass::UniformConstant
        | StorageClass::PushConstant
        | StorageClass::Uniform
        | StorageClass::StorageBuffer => Uniform::Everywhere,
        StorageClass::PhysicalStorageBuffer | StorageClass::CrossWorkgroup => Uniform::Everywhere,
        StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => Uniform::InWorkgroup,
        StorageClass::Input => cx
            .decoration_word(decorations, Decoration::BuiltIn)
            .map_or(Uniform::Nowhere, |it| of_built_in(BuiltIn(it))),
        _ => Uniform::Nowhere,
    }
}

fn of_built_in(built_in: BuiltIn) -> Uniform {
    match built_in {
        BuiltIn::NumWorkgroups
        | BuiltIn::WorkgroupSize
        | BuiltIn::EnqueuedWorkgroupSize
        | BuiltIn::GlobalSize
        | BuiltIn::GlobalOffset => Uniform::Everywhere,
        BuiltIn::WorkDim
        | BuiltIn::SubgroupMaxSize
        | BuiltIn::NumEnqueuedSubgroups
        | BuiltIn::LaunchSizeKHR => Uniform::Everywhere,
        BuiltIn::DrawIndex
        | BuiltIn::BaseVertex
        | BuiltIn::BaseInstance
        | BuiltIn::DeviceIndex
        | BuiltIn::PatchVertices => Uniform::Everywhere,
        BuiltIn::WorkgroupId | BuiltIn::NumSubgroups | BuiltIn::SubgroupSize => Uniform::InWorkgroup,
        BuiltIn::SubgroupId => Uniform::InSubgroup,
        _ => Uniform::Nowhere,
    }
}
