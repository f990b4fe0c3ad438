//! Conversions of numbers and of pointers.

use crate::spv::AddressingModel;

use super::cooperative::{check_change_of_use, same_matrix_shape};
use crate::judge::prelude::*;

pub fn check(m: &impl View, inst: &Inst) -> Verdict {
    let (op, value) = (inst.op, inst.arg(0));
    match op {
        op!(ConvertFToU) => numeric(m, inst, FLOAT, UINT),
        op!(ConvertFToS) => numeric(m, inst, FLOAT, INT),
        op!(ConvertSToF ConvertUToF) => numeric(m, inst, INT, FLOAT),
        op!(UConvert) => numeric(m, inst, INT, UINT),
        op!(SConvert SatConvertSToU SatConvertUToS) => numeric(m, inst, INT, INT),
        op!(FConvert) => numeric(m, inst, FLOAT, FLOAT),
        op!(QuantizeToF16) => super::arithmetic::check(m, inst),
        op!(ConvertPtrToU) => address(m, inst, m.type_of(value), inst.ty, UINT),
        op!(ConvertUToPtr) => address(m, inst, inst.ty, m.type_of(value), INT),
        op!(PtrCastToGeneric GenericCastToPtr GenericCastToPtrExplicit) => generic_cast(m, inst),
        op!(Bitcast) => bitcast(m, inst),
        op!(BitcastExtractEXT) => extract_bits(m, inst),
        _ => super::signatures::check(m, inst),
    }
}

fn numeric(m: &impl View, inst: &Inst, from: Shape, to: Shape) -> Verdict {
    let (op, value) = (inst.op, inst.arg(0));
    let source = m.type_of(value);
    if m.is_cooperative_matrix(inst.ty) && !is!(inst, SatConvertSToU SatConvertUToS) {
        same_matrix_shape(m, inst.ty, source, false)?;
        check_change_of_use(m, inst.ty, source)?;
        ensure!(m.fits(m.component(inst.ty).id, to), "a component of the result of {op} must be {to}");
        ensure!(m.fits(m.component(source).id, from), "a component of %{value} must be {from}");
    } else {
        m.result_is(inst, to.or_vector())?;
        m.value_is(value, from.or_vector())?;
        same_kind_of_vector(m, source, inst.ty)?;
        let lanes = [m.lanes(source), m.lanes(inst.ty)];
        ensure!(
            m.is_vector(source) == m.is_vector(inst.ty) && (lanes[0] == lanes[1] || lanes.contains(&0)),
            "{op} can't change the number of components, from %{source} to %{}",
            inst.ty
        );
    }
    let is_change = match op {
        op!(UConvert SConvert) => m.width(source) != m.width(inst.ty),
        op!(FConvert) => m.component(source).id != m.component(inst.ty).id,
        _ => {
            ensure!(!m.holds(inst.ty, m.stored_only()), ["2.16.1"]
                "the module may only store a %{}, so only a change of width can make one", inst.ty);
            true
        }
    };
    ensure!(is_change, "{op} must change the width, but %{source} and %{} have the same", inst.ty;
        "use OpBitcast or OpCopyObject");
    Ok(())
}

fn same_kind_of_vector(m: &impl View, a: u32, b: u32) -> Verdict {
    ensure!(
        has!(m, LongVectorEXT)
            || m.holds(a, Holds::COOPERATIVE_VECTOR) == m.holds(b, Holds::COOPERATIVE_VECTOR),
        "only one of %{a} and %{b} is a cooperative vector"
    );
    Ok(())
}

/// A conversion between a pointer and an integer.
fn address(m: &impl View, inst: &Inst, pointer: u32, integer: u32, shape: Shape) -> Verdict {
    let op = inst.op;
    let is_lanewise = has!(m, MaskedGatherScatterINTEL) && m.is_vector(pointer);
    ensure!(
        m.fits(integer, shape.vec(if is_lanewise { m.lanes(pointer) } else { 1 })),
        "{op} needs {shape}, not %{integer}"
    );
    let Some((class, _)) = m.pointer(if is_lanewise { m.component(pointer).id } else { pointer }) else {
        return Err(fault!("{op} needs a pointer, not %{pointer}"));
    };
    ensure!(m.addressing() != AddressingModel::Logical, "under logical addressing a pointer has no address");
    if m.addressing() == AddressingModel::PhysicalStorageBuffer64 {
        ensure!(
            class == StorageClass::PhysicalStorageBuffer,
            "only a pointer into PhysicalStorageBuffer has an address, not %{pointer}"
        );
        ensure!(!m.is_vulkan() || m.width(integer) == 64,
            ["PhysicalStorageBuffer64-04710"] "an address has 64 bits, unlike %{integer}");
    }
    Ok(())
}

fn generic_cast(m: &impl View, inst: &Inst) -> Verdict {
    let (result, source) = (m.pointer_result(inst)?, m.pointer_value(inst.arg(0))?);
    let (generic, named) =
        if is!(inst, PtrCastToGeneric) { (result.0, source.0) } else { (source.0, result.0) };
    ensure!(generic == StorageClass::Generic, "{} has {generic} where it needs Generic", inst.op);
    ensure!(
        matches!(named, any!(StorageClass: Workgroup CrossWorkgroup Function)),
        "a generic pointer points into Workgroup, CrossWorkgroup or Function, not {named}"
    );
    ensure!(
        !is!(inst, GenericCastToPtrExplicit) || inst.arg(1) == named.0,
        "the result must point into {}",
        StorageClass(inst.arg(1))
    );
    ensure!(result.1 == source.1, "{} can't change what a pointer points at", inst.op; "use OpBitcast for that");
    Ok(())
}

fn bitcast(m: &impl View, inst: &Inst) -> Verdict {
    let (source, result) = (m.type_of(inst.arg(0)), inst.ty);
    let is_pointer = |ty| m.pointer(ty).is_some();
    for ty in [result, source] {
        ensure!(
            is_pointer(ty) || m.fits(ty, NUMBER.or_vector()) || m.is_cooperative_matrix(ty),
            "OpBitcast takes and gives numbers and pointers, not %{ty}"
        );
    }
    ensure!(!m.holds(result, m.stored_only()),
        ["2.16.1"] "the module may only store a %{result}, so OpBitcast can't make one");
    if m.is_cooperative_matrix(source) || m.is_cooperative_matrix(result) {
        same_matrix_shape(m, result, source, true)?;
    }
    match (is_pointer(source), is_pointer(result)) {
        (true, true) => {
            let classes = [source, result].map(|ty| m.def(ty).arg(0));
            advise!(m, inst, classes[0] == classes[1], "OpBitcast can't change a pointer's storage class");
        }
        (false, false) => {
            same_kind_of_vector(m, source, result)?;
            let is_cooperative = m.holds(result, Holds::COOPERATIVE_VECTOR) && !has!(m, LongVectorEXT);
            ensure!(
                !is_cooperative || m.width(source) == m.width(result),
                "a cooperative vector keeps its number of components"
            );
            let sizes = [source, result].map(|ty| u64::from(m.width(ty)) * u64::from(m.lanes(ty)));
            ensure!(
                sizes[0] == sizes[1] || sizes.contains(&0),
                "OpBitcast can't turn the {} bits of %{source} into the {} of %{result}",
                sizes[0],
                sizes[1]
            );
        }
        (from_pointer, _) => {
            let bits = if from_pointer { result } else { source };
            let takes_vectors =
                m.version() >= Version::V1_5 || m.has_extension("SPV_KHR_physical_storage_buffer");
            ensure!(
                m.fits(bits, INT) || takes_vectors && m.fits(bits, I32.vector()),
                "a pointer's bits are an integer, or from SPIR-V 1.5 a vector of 32-bit integers, not %{bits}"
            );
        }
    }
    Ok(())
}

fn extract_bits(m: &impl View, inst: &Inst) -> Verdict {
    let (base, width) = (inst.arg(0), m.width(inst.ty));
    m.result_is(inst, NUMBER.or_vector())?;
    m.value_is(base, NUMBER.or_vector())?;
    ensure!(
        m.width(m.type_of(base)) > width,
        "%{base} must be wider than the %{} that is taken from it",
        inst.ty
    );
    ensure!(!m.is_vulkan() || m.fits(inst.ty, FLOAT.or_vector()) && width < 8,
        ["Result-12468"] "in Vulkan, OpBitcastExtractEXT gives floats of 4 or 6 bits");
    m.value_is(inst.arg(1), INT)
}
