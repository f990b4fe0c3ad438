//! Each decoration on its target.

use crate::rules::decorations::{self as table, Target};
use crate::rules::locations;
use crate::spv::{BuiltIn, FPFastMathMode, FPRoundingMode, MemoryModel};

use super::prelude::*;
use super::scopes;

/// Checks a decoration. spirv-val holds it to its place only if it `is_plain`: applied by no group, and not as a string.
#[inline]
pub fn check(m: &impl View, it: &Decorated, target: &Inst, is_repeated: bool, is_plain: bool) {
    m.judge_if_at(is_plain, it.site, placement(m, it, target).and_then(|()| company(m, it, is_repeated)));
    m.judge_at(it.site, meaning(m, it, target));
    if it.kind == Decoration::BuiltIn && m.is_vulkan() {
        super::built_ins::check_decoration(m, it);
    }
}

fn placement(m: &impl View, it: &Decorated, target: &Inst) -> Verdict {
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
        let is_size = BuiltIn(it.value) == BuiltIn::WorkgroupSize && has!(m, Shader);
        let (fits, wanted) =
            if is_size { (target.is_constant(), "constant") } else { (target.is_variable(), "variable") };
        ensure!(fits, ["3.20"] "the built-in {} is a {wanted}, but %{id} is an {}", BuiltIn(it.value), target.op);
    }
    if let Some(((allows, rule), (class, _))) =
        row.storage.filter(|_| m.is_vulkan()).and_then(|test| Some((test, m.pointer(target.ty)?)))
    {
        ensure!(allows(class), [rule] "in Vulkan, %{id} in {class} can't have {kind}");
    }
    Ok(())
}

/// Checks a decoration against the others of its target.
pub fn company(m: &impl View, it: &Decorated, is_repeated: bool) -> Verdict {
    ensure!(!is_repeated || table::may_repeat(it.kind), ["2.16.1"] "{it} has {} twice", it.kind);
    for [first, second] in table::EXCLUSIVE.iter().filter(|pair| pair[0] == it.kind) {
        ensure!(m.member_decoration(it.target, it.member, *second).is_none(),
            ["3.20"] "{} can't be both {first} and {second}", it);
    }
    Ok(())
}

fn meaning(m: &impl View, it: &Decorated, target: &Inst) -> Verdict {
    let (kind, id) = (it.kind, it.target);
    match kind {
        any!(Decoration: GLSLShared GLSLPacked) => {
            ensure!(!m.is_vulkan(), ["GLSLShared-04669"] "Vulkan has no {kind}"; "give each member an Offset")
        }
        any!(Decoration: Coherent Volatile) => {
            ensure!(m.memory_model() != MemoryModel::Vulkan,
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
            m.constant_is(it.value, I32)?;
            ensure!(m.holds(id, Holds::DESCRIPTOR),
                ["SPV_EXT_descriptor_heap"]
                "{kind} is for a type that holds descriptors, and %{id} holds none");
        }
        Decoration::BuiltIn if matches!(BuiltIn(it.value), any!(BuiltIn: SamplerHeapEXT ResourceHeapEXT)) => {
            ensure!(!it.is_on_member() || !m.is_vulkan(), ["SPV_EXT_descriptor_heap"] "a heap can't be a member of a struct");
        }
        any!(Decoration: Uniform UniformId) => {
            ensure!(target.ty != 0 && !is!(m.def(target.ty), TypeVoid),
                ["3.20"] "{kind} is for a value, and %{id} is none");
            if kind == Decoration::UniformId {
                scopes::execution(m, target, it.value)?;
            }
        }
        any!(Decoration: NoSignedWrap NoUnsignedWrap) => {
            ensure!(is!(target, IAdd ISub IMul ShiftLeftLogical SNegate ExtInst ExtInstWithForwardRefsKHR),
                ["3.20"] "{kind} can't decorate {}", target.op);
        }
        Decoration::FPRoundingMode if has!(m, Shader) => {
            ensure!(is!(target, FConvert),
                ["2.16.2"] "in a shader, FPRoundingMode is for OpFConvert, not {}", target.op);
            ensure!(!m.is_vulkan() || it.value <= FPRoundingMode::RTZ.0,
                ["FPRoundingMode-04675"] "Vulkan rounds by RTE or RTZ");
        }
        Decoration::FPRoundingMode => {
            ensure!(is!(target, FConvert ConvertFToU ConvertFToS ConvertUToF ConvertSToF),
    ["3.20"] "FPRoundingMode is for a conversion from or to floats, not {}", target.op);
        }
        Decoration::PerVertexKHR if m.is_vulkan() && !it.is_on_member() => {
            ensure!(m.pointer(target.ty).is_some(), ["PerVertexKHR-06777"] "PerVertexKHR is for an input, and %{id} is none");
        }
        Decoration::FPFastMathMode => fast_math(FPFastMathMode(it.value))?,
        _ => {}
    }
    Ok(())
}

pub fn fast_math(mode: FPFastMathMode) -> Verdict {
    let needed = FPFastMathMode::AllowContract | FPFastMathMode::AllowReassoc;
    ensure!(!mode.contains(FPFastMathMode::AllowTransform) || mode.contains(needed),
        ["SPV_KHR_float_controls2"] "AllowTransform needs {needed} too");
    Ok(())
}

fn component(m: &impl View, it: &Decorated, target: &Inst) -> Verdict {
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
    advise!(m, target, !is!(target, FunctionParameter), ["Component-10583"] "Component is for variables and members");
    ensure!(m.fits(ty, NUMBER.or_vector()), ["Component-10583"] "Component is for numbers and vectors, not %{ty}");
    match locations::component_fault(it.value, m.width(ty), m.lanes(ty)) {
        Some((reason, rule)) => Err(fault!([rule] "{} can't start at component {}: {reason}", it, it.value)),
        None => Ok(()),
    }
}

/// `NonWritable` or `NonReadable`.
fn restricted(m: &impl View, kind: Decoration, target: &Inst) -> Verdict {
    let (class, pointee) = m.pointer_value(target.id)?;
    let element = m.element(if target.is_variable() { m.data_type(target) } else { pointee });
    let fits = match class {
        _ if is!(target, BufferPointerEXT) => {
            kind == Decoration::NonReadable || class == StorageClass::StorageBuffer
        }
        _ if is!(target, RawAccessChainNV) => true,
        StorageClass::Function | StorageClass::Private => {
            kind == Decoration::NonWritable && is!(target, Variable) && m.version() >= Version::V1_4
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
