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
    use OpKind as K;
    let group = match data.operands.first().and_then(|&scope| cx.as_u32(scope)).map(Scope) {
        Some(Scope::Workgroup) => Uniform::InWorkgroup,
        Some(Scope::Subgroup) => Uniform::InSubgroup,
        _ => Uniform::Nowhere,
    };
    let is_reduction = cx.literals(data.literals()) == [GroupOperation::Reduce.0];
    let holds_matrix = || data.operands.iter().any(|&it| cx.holds(func.type_of(cx, it), Contents::GENERIC));
    let effects = ops::effects_of(cx, func, data);
    match data.kind {
        K::GroupNonUniformAll
        | K::GroupNonUniformAny
        | K::GroupNonUniformAllEqual
        | K::GroupNonUniformBroadcast
        | K::GroupNonUniformBroadcastFirst => Rule::AtMost(group),
        K::GroupNonUniformBallot => Rule::Exactly(group),
        K::GroupNonUniformBallotFindLSB | K::GroupNonUniformBallotFindMSB => {
            Rule::AtLeast(Uniform::Everywhere)
        }
        K::GroupNonUniformBallotBitCount if is_reduction => Rule::AtLeast(Uniform::Everywhere),
        kind if is_reduction && kind.combiner().is_some() => Rule::Exactly(group),
        // Each invocation has its own elements of a cooperative matrix, and its own texel of an attachment.
        K::CompositeExtract if holds_matrix() => Rule::Exactly(Uniform::Nowhere),
        K::ImageRead | K::ImageSparseRead | K::IsHelperInvocationEXT => Rule::Exactly(Uniform::Nowhere),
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
    use StorageClass as S;
    let decorations =
        root.filter(|root| root.is_global()).map(|root| cx.global(root).decorations).unwrap_or_default();
    match storage {
        _ if cx.decoration(decorations, Decoration::Volatile).is_some() && storage != S::Input => {
            Uniform::Nowhere
        }
        S::UniformConstant | S::PushConstant | S::Uniform | S::StorageBuffer => Uniform::Everywhere,
        S::PhysicalStorageBuffer | S::CrossWorkgroup => Uniform::Everywhere,
        S::Workgroup | S::TaskPayloadWorkgroupEXT => Uniform::InWorkgroup,
        S::Input => cx
            .decoration_word(decorations, Decoration::BuiltIn)
            .map_or(Uniform::Nowhere, |it| of_built_in(BuiltIn(it))),
        _ => Uniform::Nowhere,
    }
}

fn of_built_in(built_in: BuiltIn) -> Uniform {
    use BuiltIn as B;
    match built_in {
        B::NumWorkgroups | B::WorkgroupSize | B::EnqueuedWorkgroupSize | B::GlobalSize | B::GlobalOffset => {
            Uniform::Everywhere
        }
        B::WorkDim | B::SubgroupMaxSize | B::NumEnqueuedSubgroups | B::LaunchSizeKHR => Uniform::Everywhere,
        B::DrawIndex | B::BaseVertex | B::BaseInstance | B::DeviceIndex | B::PatchVertices => {
            Uniform::Everywhere
        }
        B::WorkgroupId | B::NumSubgroups | B::SubgroupSize => Uniform::InWorkgroup,
        B::SubgroupId => Uniform::InSubgroup,
        _ => Uniform::Nowhere,
    }
}
