//! Atomics and barriers.

use crate::spv::MemorySemantics;

use super::prelude::*;
use super::scopes;

pub fn check(m: &impl View, inst: &Inst) -> Verdict {
    let (op, pointer) = (inst.op, inst.arg(0));
    let is_half_vector = |ty| {
        has!(m, AtomicFloat16VectorNV) && [2, 4].iter().any(|&lanes| m.fits(ty, FLOAT.bits(16).vec(lanes)))
    };
    match op {
        op!(AtomicStore AtomicFlagClear) => {}
        op!(AtomicFlagTestAndSet) => m.result_is(inst, BOOL)?,
        op!(AtomicExchange AtomicFAddEXT AtomicFMinEXT AtomicFMaxEXT) if is_half_vector(inst.ty) => {}
        op!(AtomicLoad AtomicExchange) => m.result_is(inst, NUMBER)?,
        op!(AtomicFAddEXT AtomicFMinEXT AtomicFMaxEXT) => float_capability(m, inst)?,
        _ => m.result_is(inst, INT)?,
    }
    let (class, pointee) = m.pointer_value(pointer)?;
    let ty = match op {
        op!(AtomicFlagTestAndSet AtomicFlagClear) => {
            ensure!(m.fits(pointee, I32), "a flag is a 32-bit integer, and %{pointer} does not point at one");
            pointee
        }
        op!(AtomicStore) => {
            m.value_is(inst.arg(3), NUMBER)?;
            m.type_of(inst.arg(3))
        }
        _ => inst.ty,
    };
    ensure!(pointee == 0 || pointee == ty, "{op} works on a %{ty}, but %{pointer} points at a %{pointee}");
    ensure!(!m.holds(inst.ty, Holds::BFLOAT16 | Holds::FLOAT8), "{op} can't work on a %{ty}");
    if m.fits(ty, INT.bits(64)) {
        m.need(Capability::Int64Atomics, "an atomic on 64 bits")?;
    }
    if m.is_vulkan() && m.fits(ty, INT) && !matches!(m.width(ty), 32 | 64) {
        let fault =
            fault!(["Vulkan, SPIR-V Environment"] "in Vulkan, atomics work on integers of 32 or 64 bits");
        m.advise(inst, Err(fault));
    }
    storage_class(m, inst, class)?;

    scopes::memory(m, inst, inst.arg(1))?;
    let equal = scopes::semantics(m, inst, inst.arg(2), inst.arg(1))?;
    let compares = is!(inst, AtomicCompareExchange AtomicCompareExchangeWeak);
    if compares && let Some(unequal) = scopes::semantics(m, inst, inst.arg(3), inst.arg(1))? {
        scopes::unequal(m, unequal, equal)?;
    }
    inst.args_from(3 + usize::from(compares)).iter().try_for_each(|&value| m.value_has_type(value, ty))
}

fn float_capability(m: &impl View, inst: &Inst) -> Verdict {
    m.result_is(inst, FLOAT)?;
    let capability = match (is!(inst, AtomicFAddEXT), m.width(inst.ty)) {
        (true, 16) => Capability::AtomicFloat16AddEXT,
        (true, 32) => Capability::AtomicFloat32AddEXT,
        (true, _) => Capability::AtomicFloat64AddEXT,
        (false, 16) => Capability::AtomicFloat16MinMaxEXT,
        (false, 32) => Capability::AtomicFloat32MinMaxEXT,
        (false, _) => Capability::AtomicFloat64MinMaxEXT,
    };
    m.need(capability, format_args!("{} on %{}", inst.op, inst.ty))
}

fn storage_class(m: &impl View, inst: &Inst, class: StorageClass) -> Verdict {
    ensure!(storage::is(class, storage::ATOMICS), ["2.16.1"] "{} can't work on {class}", inst.op);
    ensure!(!m.is_vulkan() || storage::is(class, storage::VULKAN_ATOMICS),
        ["None-04686"] "in Vulkan, atomics can't work on {class}");
    ensure!(!has!(m, Shader) || class != StorageClass::Function,
        ["2.16.2"] "in a shader, atomics can't work on Function");
    if m.is_opencl() {
        let has_generic = m.env().api_version() >= (2, 0);
        ensure!(matches!(class, any!(StorageClass: Function Workgroup CrossWorkgroup))
            || class == StorageClass::Generic && has_generic,
            ["OpenCL SPIR-V Environment, Validation Rules"] "in {}, atomics can't work on {class}", m.env());
    }
    Ok(())
}

pub fn barrier(m: &impl View, inst: &Inst) -> Verdict {
    match inst.op {
        op!(ControlBarrier) => {
            if m.version() < Version::V1_3 {
                m.only_in(inst, Models::WORKGROUPS.or(Models::CONTROL).or(Models::KERNEL));
            }
            scopes::execution(m, inst, inst.arg(0))?;
        }
        op!(NamedBarrierInitialize) => {
            m.result_of(inst, Opcode::TypeNamedBarrier)?;
            return m.value_is(inst.arg(0), I32);
        }
        op!(MemoryNamedBarrier) => _ = m.value_of(inst.arg(0), Opcode::TypeNamedBarrier)?,
        op!(ControlBarrierArriveINTEL ControlBarrierWaitINTEL) => {
            m.only_in(inst, Models::COMPUTE.or(Models::KERNEL));
            scopes::execution(m, inst, inst.arg(0))?;
            let misfit = if is!(inst, ControlBarrierWaitINTEL) {
                MemorySemantics::Release
            } else {
                MemorySemantics::Acquire
            };
            let misfits = misfit | MemorySemantics::AcquireRelease | MemorySemantics::SequentiallyConsistent;
            let is_vulkans = m.is_vulkan() || has!(m, VulkanMemoryModel);
            ensure!(
                !is_vulkans || m.constant_u32(inst.arg(2)).is_none_or(|bits| bits & misfits.0 == 0),
                "an arrival can only release, and a wait only acquire"
            );
        }
        op!(MemoryBarrier) => {}
        _ => return Ok(()),
    }
    let &[.., scope, semantics] = inst.args else { return Ok(()) };
    scopes::memory(m, inst, scope)?;
    scopes::semantics(m, inst, semantics, scope).map(drop)
}
