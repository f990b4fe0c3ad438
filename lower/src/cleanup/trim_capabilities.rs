//! Forgets the declared capabilities that the emitter derives in full, so that unused ones are not emitted.
//!
//! What one implies stays declared, so a lesser form is left where that is enough.

use crate::Changed;
use crate::support::functions;
use rustc_hash::FxHashSet;
use spirl_ir::spv::{Capability, StorageClass};
use spirl_ir::{Contents, Def, Error, Function, Module, OpKind, Type, Value};

/// Every use of these shows in an opcode, an enumerant or a type.
const DERIVED: &[Capability] = &[
    Capability::Int64,
    Capability::Float64,
    Capability::Int64Atomics,
    Capability::DerivativeControl,
    Capability::InterpolationFunction,
    Capability::ImageQuery,
    Capability::GroupNonUniformVote,
    Capability::GroupNonUniformShuffle,
    Capability::GroupNonUniformShuffleRelative,
    Capability::GroupNonUniformQuad,
];

/// Likewise. They are forgotten only for a target that lacks them, since an extension or a kin may then be chosen anew.
const DERIVED_IF_LACKING: &[&[Capability]] = &[
    &[
        Capability::GroupNonUniform,
        Capability::GroupNonUniformArithmetic,
        Capability::GroupNonUniformBallot,
        Capability::GroupNonUniformClustered,
    ],
    &[
        Capability::GroupNonUniformRotateKHR,
        Capability::SubgroupBallotKHR,
        Capability::SubgroupVoteKHR,
        Capability::ShaderClockKHR,
    ],
    &[
        Capability::MinLod,
        Capability::SparseResidency,
        Capability::ImageGatherExtended,
        Capability::StorageImageMultisample,
        Capability::Int64ImageEXT,
    ],
    &[
        Capability::StorageImageReadWithoutFormat,
        Capability::StorageImageWriteWithoutFormat,
        Capability::SampledRect,
        Capability::ImageRect,
    ],
    &[
        Capability::InputAttachment,
        Capability::SampleRateShading,
        Capability::DrawParameters,
        Capability::DemoteToHelperInvocation,
        Capability::MultiView,
    ],
    &[
        Capability::ShaderNonUniform,
        Capability::RuntimeDescriptorArray,
        Capability::VulkanMemoryModelDeviceScope,
        Capability::RayQueryKHR,
    ],
    &[
        Capability::AtomicFloat16AddEXT,
        Capability::AtomicFloat32AddEXT,
        Capability::AtomicFloat64AddEXT,
        Capability::AtomicStorage,
    ],
    &[
        Capability::AtomicFloat16MinMaxEXT,
        Capability::AtomicFloat32MinMaxEXT,
        Capability::AtomicFloat64MinMaxEXT,
    ],
    &[
        Capability::DotProduct,
        Capability::DotProductInputAll,
        Capability::DotProductInput4x8Bit,
        Capability::DotProductInput4x8BitPacked,
    ],
    &[Capability::Groups, Capability::GenericPointer, Capability::Pipes, Capability::DeviceEnqueue],
];

/// For arithmetic on narrow numbers.
const COMPUTED: [(Capability, Contents); 3] = [
    (Capability::Int8, Contents::INT8),
    (Capability::Int16, Contents::INT16),
    (Capability::Float16, Contents::FLOAT16),
];

/// For narrow numbers in memory.
const STORAGE: &[Capability] = &[
    Capability::StorageBuffer8BitAccess,
    Capability::UniformAndStorageBuffer8BitAccess,
    Capability::StoragePushConstant8,
    Capability::StorageBuffer16BitAccess,
    Capability::UniformAndStorageBuffer16BitAccess,
    Capability::StoragePushConstant16,
    Capability::StorageInputOutput16,
];

pub fn trim_capabilities(module: &mut Module) -> Result<Changed, Error> {
    // An unknown capability may give the others new uses.
    Ok(!module.has_unknown_capability()
        && forget_where(module, |module, capability| {
            DERIVED.contains(&capability) || is_narrow(module, capability)
        }))
}

/// Forgets what the target lacks. If it is needed after all, the emitter says where.
pub fn forget_lacking(module: &mut Module) -> Result<Changed, Error> {
    forget_lacking_records(module);
    Ok(module.target().is_some()
        && forget_where(module, |module, capability| {
            let is_derived = || {
                DERIVED.contains(&capability)
                    || DERIVED_IF_LACKING.iter().any(|row| row.contains(&capability))
                    || is_narrow(module, capability)
                    || is_for_absent_descriptors(module, capability)
            };
            module.target().is_some_and(|target| !target.allows(capability)) && is_derived()
        }))
}

/// A debug record may not name a number that can only be stored.
fn forget_lacking_records(module: &mut Module) {
    let Some(target) = module.target().filter(|_| functions(module).any(Function::has_records)) else {
        return;
    };
    let lacking = COMPUTED.into_iter().filter(|&(capability, _)| !target.allows(capability));
    let lacking = lacking.fold(Contents::default(), |all, (_, one)| all | one);
    for id in module.funcs().to_vec() {
        let (func, cx) = module.edit(id);
        let named: FxHashSet<Value> =
            recorded(func).filter(|&it| cx.holds(func.type_of(cx, it), lacking)).collect();
        func.retain_records(|record| !record.operands.iter().any(|it| named.contains(it)));
    }
}

/// The values that debug records name.
fn recorded(func: &Function) -> impl Iterator<Item = Value> {
    let ops = func.has_records().then(|| func.ops()).into_iter().flatten();
    let named = ops.flat_map(|op| func.records(op)).flat_map(|record| record.operands.iter().copied());
    named.filter(|&value| value.is_global() || func.get(value).is_some())
}

/// Forgets capabilities, and the extensions that only they needed.
pub fn forget_where(module: &mut Module, is_idle: impl Fn(&Module, Capability) -> bool) -> Changed {
    let (mut dropped, mut position) = (Vec::new(), 0);
    while let Some(&capability) = module.capabilities().get(position) {
        if !is_idle(module, capability) {
            position += 1;
            continue;
        }
        module.capabilities_mut().remove(position);
        let implied = capability.enumerant().map_or(&[][..], |it| it.requires.capabilities);
        implied.iter().for_each(|&implied| module.require_capability(implied));
        dropped.push(capability);
    }
    let brings = |list: &[Capability], name: &str| {
        list.iter().filter_map(|it| it.enumerant()).any(|it| it.requires.extensions.contains(&name))
    };
    let kept = module.capabilities().to_vec();
    module.extensions_mut().retain(|name| !brings(&dropped, name) || brings(&kept, name));
    !dropped.is_empty()
}

/// Whether it is about 8 or 16-bit numbers, and either nothing needs it or the emitter would find the reason.
fn is_narrow(module: &Module, capability: Capability) -> bool {
    let cx = &module.cx;
    let computed = match COMPUTED.into_iter().find(|&(own, _)| own == capability) {
        Some((_, contents)) => contents,
        _ if STORAGE.contains(&capability) => Contents::default(),
        _ => return false,
    };
    // Validators let the capability for arithmetic stand for one of storage.
    let relies_on_it = |(storage, held): (StorageClass, Type)| {
        let needs = cx.holds(held, Contents::NARROW).then(|| cx.narrow_storage(storage, held)).flatten();
        let widths = [Contents::INT8, Contents::INT16 | Contents::FLOAT16];
        widths.into_iter().zip(needs.into_iter().flatten()).any(|(width, need)| {
            cx.holds(held, width) && need == capability
                || cx.holds(held, width & computed)
                    && !module.capabilities().iter().any(|it| it.implies(need))
        })
    };
    // The emitter does not count an op that only makes such a number.
    let makes_one = |func: &Function| {
        func.values().filter(|value| cx.holds(value.ty, computed)).any(|value| match value.def() {
            Def::Result(op, _) if func.has_op(op) => !matches!(
                func[op].kind,
                OpKind::Load | OpKind::FConvert | OpKind::SConvert | OpKind::UConvert
            ),
            Def::Param(block, _) => func.has_block(block),
            _ => false,
        })
    };
    let records_one = |func: &Function| recorded(func).any(|it| cx.holds(func.type_of(cx, it), computed));
    let is_address = |it: &(StorageClass, Type)| it.0 == StorageClass::PhysicalStorageBuffer;
    let has_address = || cx.types().filter_map(|ty| cx.as_pointer(ty)).filter(is_address).any(relies_on_it);
    !(module.is_kernel()
        || module.capabilities().contains(&Capability::UntypedPointersKHR)
        || cx.declared().filter_map(|value| cx.as_pointer(cx.global(value).ty)).any(relies_on_it)
        || cx.may_hold(Contents::ADDRESS) && has_address()
        || computed != Contents::default()
            && functions(module).any(|func| makes_one(func) || records_one(func)))
}

/// Whether it is for indexing descriptors, and the module picks none of that sort at run time.
fn is_for_absent_descriptors(module: &Module, capability: Capability) -> bool {
    let is_for_indexing = (Capability::UniformBufferArrayDynamicIndexing
        ..=Capability::StorageImageArrayDynamicIndexing)
        .contains(&capability)
        || (Capability::InputAttachmentArrayDynamicIndexing
            ..=Capability::StorageTexelBufferArrayNonUniformIndexing)
            .contains(&capability);
    // An array that is passed on may be indexed anywhere.
    let may_pick = |op: &spirl_ir::OpData| {
        let is_array =
            |&value| module.cx.descriptor_indexing(value).is_some_and(|it| it.contains(&capability));
        op.operands.iter().any(is_array)
            && (op.as_plain_chain().is_none() || op.descriptor_choice(&module.cx).is_some())
    };
    is_for_indexing && !crate::support::has_op(module, may_pick)
}
