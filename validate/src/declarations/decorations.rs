//! Each decoration on its target.

use spirl_spec::rules::decorations::{self as table, Target};
use spirl_spec::rules::locations;
use spirl_spec::spv::{BuiltIn, FPFastMathMode, FPRoundingMode, MemoryModel};

use crate::code::scopes;
use crate::module::Decorated;
use crate::prelude::*;

pub(super) fn check(m: &Module) {
    let all = m.all_decorations();
    for (position, it) in all.iter().enumerate() {
        let (inst, target) = (m.at(it.inst), m.def(it.target));
        if is!(target, DecorationGroup) {
            continue;
        }
        let placed =
            placement(m, it, target).and_then(|()| company(m, it, all.get(position.wrapping_sub(1))));
        m.judge_if(!is!(inst, GroupDecorate GroupMemberDecorate), inst, placed);
        m.judge(inst, meaning(m, it, target));
    }
    if has!(m, Shader) && all.iter().any(|it| it.kind == Decoration::FPRoundingMode) {
        for inst in m.insts() {
            m.judge(inst, rounded_uses(m, inst));
        }
    }
}

pub(super) fn describe(it: &Decorated) -> String {
    if it.is_on_member() {
        format!("member {} of %{}", it.member, it.target)
    } else {
        format!("%{}", it.target)
    }
}

fn placement(m: &Module, it: &Decorated, target: &Inst) -> Verdict {
    let (kind, id, row) = (it.kind, it.target, table::row(it.kind));
    if it.is_on_member() {
        ensure!(row.on_members, ["3.20"] "{kind} can't decorate a member of a struct");
        return Ok(());
    }
    let fits = match row.target {
        Target::Any => true,
        Target::Member => false,
        Target::Struct => is!(target, TypeStruct),
        Target::Array => m.is_array(id),
        Target::ArrayOrPointer => is!(target, TypeArray TypeRuntimeArray TypePointer TypeUntypedPointerKHR),
        Target::ScalarSpecConstant => {
            is!(target, SpecConstant SpecConstantTrue SpecConstantFalse SpecConstantDataKHR SpecConstantStringAMDX)
        }
        Target::Variable => target.is_variable(),
        Target::MemoryObject => {
            (target.is_variable() || is!(target, FunctionParameter RawAccessChainNV BufferPointerEXT))
                && m.pointer(target.ty).is_some()
        }
    };
    ensure!(fits, ["3.20"] "{kind} is for {}, but %{id} is an {}", row.target, target.op);
    if kind == Decoration::BuiltIn {
        let is_size = BuiltIn(it.value()) == BuiltIn::WorkgroupSize && has!(m, Shader);
        let (fits, wanted) =
            if is_size { (target.is_constant(), "constant") } else { (target.is_variable(), "variable") };
        ensure!(fits, ["3.20"] "the built-in {} is a {wanted}, but %{id} is an {}", BuiltIn(it.value()), target.op);
    }
    if let Some(((allows, rule), (class, _))) =
        row.storage.zip(m.pointer(target.ty)).filter(|_| m.is_vulkan())
    {
        ensure!(allows(class), [rule] "in Vulkan, %{id} in {class} can't have {kind}");
    }
    Ok(())
}

/// `before` is the decoration before it in the index, where those of one kind are together.
fn company(m: &Module, it: &Decorated, before: Option<&Decorated>) -> Verdict {
    let is_repeated = before.is_some_and(|other| {
        (other.target, other.member, other.kind) == (it.target, it.member, it.kind)
            && is!(m.at(other.inst), Decorate MemberDecorate)
    });
    ensure!(!is_repeated || table::may_repeat(it.kind) || !is!(m.at(it.inst), Decorate MemberDecorate),
        ["2.16.1"] "{} has {} twice", describe(it), it.kind);
    for [first, second] in table::EXCLUSIVE.iter().filter(|pair| pair[0] == it.kind) {
        ensure!(m.member_decoration(it.target, it.member, *second).is_none(),
            ["3.20"] "{} can't be both {first} and {second}", describe(it));
    }
    Ok(())
}

fn meaning(m: &Module, it: &Decorated, target: &Inst) -> Verdict {
    let (kind, id) = (it.kind, it.target);
    match kind {
        any!(Decoration: GLSLShared GLSLPacked) => {
            ensure!(!m.is_vulkan(), ["GLSLShared-04669"] "Vulkan has no {kind}"; "give each member an Offset")
        }
        any!(Decoration: Coherent Volatile) => {
            ensure!(m.memory_model != MemoryModel::Vulkan,
                ["3.20"] "the Vulkan memory model has no decoration {kind}";
                "say it with each access's operands");
        }
        any!(Decoration: Block BufferBlock) => {
            ensure!(is!(target, TypeStruct), ["3.20"] "{kind} is for a struct type")
        }
        Decoration::RelaxedPrecision => {
            ensure!(!target.is_type() || is!(target, TypeStruct) && it.is_on_member(),
                ["2.14"] "RelaxedPrecision is for values and members, not for the type %{id}");
        }
        Decoration::Location => {
            ensure!(is!(target, Variable) || it.is_on_member(), ["3.20"] "Location is for a variable or a member")
        }
        Decoration::Component => component(m, it, target)?,
        any!(Decoration: NonWritable NonReadable) if !it.is_on_member() => restricted(m, kind, target)?,
        Decoration::UTFEncodedKHR if m.is_array(id) => {
            ensure!(m.fits(m.element(id), INT), "UTFEncodedKHR is for an array of integers")
        }
        any!(Decoration: ArrayStrideIdEXT OffsetIdEXT) => {
            m.constant_is(it.value(), I32)?;
            ensure!(m.holds(id, Holds::DESCRIPTOR),
                ["SPV_EXT_descriptor_heap"]
                "{kind} is for a type that holds descriptors, and %{id} holds none");
        }
        Decoration::BuiltIn
            if matches!(BuiltIn(it.value()), any!(BuiltIn: SamplerHeapEXT ResourceHeapEXT)) =>
        {
            ensure!(!it.is_on_member(), ["SPV_EXT_descriptor_heap"] "a heap can't be a member of a struct");
        }
        any!(Decoration: Uniform UniformId) => {
            ensure!(target.ty != 0 && !is!(m.def(target.ty), TypeVoid),
                ["3.20"] "{kind} is for a value, and %{id} is none");
            if kind == Decoration::UniformId {
                scopes::execution(m, target, it.value())?;
            }
        }
        any!(Decoration: NoSignedWrap NoUnsignedWrap) => {
            ensure!(is!(target, IAdd ISub IMul ShiftLeftLogical SNegate ExtInst ExtInstWithForwardRefsKHR),
                ["3.20"] "{kind} can't decorate {}", target.op);
        }
        Decoration::FPRoundingMode if has!(m, Shader) => {
            ensure!(is!(target, FConvert),
                ["2.16.2"] "in a shader, FPRoundingMode is for OpFConvert, not {}", target.op);
            ensure!(!m.is_vulkan() || it.value() <= FPRoundingMode::RTZ.0,
                ["FPRoundingMode-04675"] "Vulkan rounds by RTE or RTZ");
        }
        Decoration::FPFastMathMode => fast_math(FPFastMathMode(it.value()))?,
        _ => {}
    }
    Ok(())
}

pub(super) fn fast_math(mode: FPFastMathMode) -> Verdict {
    let needed = FPFastMathMode::AllowContract | FPFastMathMode::AllowReassoc;
    ensure!(!mode.contains(FPFastMathMode::AllowTransform) || mode.contains(needed),
        ["SPV_KHR_float_controls2"] "AllowTransform needs {needed} too");
    Ok(())
}

fn component(m: &Module, it: &Decorated, target: &Inst) -> Verdict {
    let mut ty = target.arg(it.member as usize);
    if !it.is_on_member() {
        let (class, pointee) = m.pointer_value(it.target)?;
        ensure!(matches!(class, any!(StorageClass: Input Output)) || !target.is_variable(),
            ["3.20"] "Component is for inputs and outputs, not {class}");
        ty = pointee;
    }
    if !m.is_vulkan() {
        return Ok(());
    }
    while is!(m.def(ty), TypeArray) {
        ty = m.element(ty);
    }
    ensure!(!is!(target, FunctionParameter), ["Component-10583"] "Component is for variables and members");
    ensure!(m.fits(ty, NUMBER.or_vector()), ["Component-10583"] "Component is for numbers and vectors, not %{ty}");
    match locations::component_fault(it.value(), m.width(ty), m.lanes(ty)) {
        Some((reason, rule)) => {
            Err(fault!([rule] "{} can't start at component {}: {reason}", describe(it), it.value()))
        }
        None => Ok(()),
    }
}

/// `NonWritable` or `NonReadable`.
fn restricted(m: &Module, kind: Decoration, target: &Inst) -> Verdict {
    let (class, pointee) = m.pointer_value(target.id)?;
    let element = m.element(if target.is_variable() { m.data_type(target) } else { pointee });
    let fits = match class {
        _ if is!(target, BufferPointerEXT) => {
            kind == Decoration::NonReadable || class == StorageClass::StorageBuffer
        }
        _ if is!(target, RawAccessChainNV) => true,
        StorageClass::Function | StorageClass::Private => {
            kind == Decoration::NonWritable && is!(target, Variable) && m.version >= Version::V1_4
        }
        StorageClass::Uniform => m.is_block(element) || pointee == 0,
        StorageClass::StorageBuffer => m.is_decorated(element, Decoration::Block) || pointee == 0,
        StorageClass::UniformConstant => {
            is!(m.def(element), TypeTensorARM) || is!(m.def(element), TypeImage) && m.def(element).arg(5) == 2
        }
        _ => false,
    };
    ensure!(fits || m.relaxes(Relaxation::BeforeHlslLegalization) && !target.is_variable(), ["3.20"]
        "%{} is not a storage image or a buffer, so it can't be {kind} in {class}", target.id);
    Ok(())
}

/// A shader rounds in a chosen way only what it then stores as 16-bit floats.
fn rounded_uses(m: &Module, user: &Inst) -> Verdict {
    for &id in m.uses(user).iter().filter(|&&id| m.is_decorated(id, Decoration::FPRoundingMode)) {
        if m.is_remark(user) || is!(user, FConvert) || m.holds(m.type_of(id), Holds::BFLOAT16 | Holds::FLOAT8)
        {
            continue;
        }
        let is_stored = is!(user, Store)
            && m.pointer(m.type_of(user.arg(0))).is_some_and(|(class, pointee)| {
                m.fits(pointee, FLOAT.bits(16).or_vector())
                    && storage::row(class).holds_16_bits.is_some()
                    && class != StorageClass::Workgroup
            });
        ensure!(is_stored,
            ["2.16.2"]
            "%{id} has an FPRoundingMode, so it may only be stored as 16-bit floats to a buffer or an interface");
    }
    Ok(())
}
