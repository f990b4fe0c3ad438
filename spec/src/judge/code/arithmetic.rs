//! Arithmetic, bits, logic, comparisons and derivatives: the op table's signatures, and what it leaves out.

use crate::grammar::Class;

use super::cooperative::same_matrix_shape;
use crate::judge::prelude::*;

#[inline]
pub fn check(m: &impl View, inst: &Inst) -> Verdict {
    let count = match inst.op {
        op!(SDot UDot SUDot) => 2,
        op!(SDotAccSat UDotAccSat SUDotAccSat) => 3,
        _ => inst.args.len(),
    };
    let (operands, literals) = inst.args.split_at(count.min(inst.args.len()));
    let types = || operands.iter().map(|&operand| m.type_of(operand));
    match inst.op {
        op!(LessOrGreater) => return check(m, &Inst { op: Opcode::FOrdNotEqual, ..*inst }),
        op!(FmaKHR) => {
            m.result_is(inst, FLOAT.or_vector())?;
            operands.iter().try_for_each(|&operand| m.value_has_type(operand, inst.ty))?;
        }
        _ if !literals.is_empty() && m.is_vector(m.type_of(inst.arg(0))) => {
            m.advise(inst, Err(fault!("only packed scalars have a format, not vectors")));
            m.check_signature(inst, operands, &[])?
        }
        _ => m.check_signature(inst, operands, literals)?,
    }
    if types().chain([inst.ty]).any(|ty| is_unusual(m, ty)) {
        check_unusual(m, inst, operands)?;
    }
    match inst.op {
        op!(BitFieldInsert BitFieldSExtract BitFieldUExtract BitReverse BitCount) => {
            let is_limited = m.is_vulkan() && !m.relaxes(Relaxation::BitwiseWidths);
            ensure!(!is_limited || m.width(m.type_of(inst.arg(0))) == 32, ["VUID-RuntimeSpirv-None-10824"]
                "in Vulkan, {} takes only 32-bit integers", inst.op;
                "use the feature maintenance9 and --allow-vulkan-32-bit-bitwise");
        }
        op!(SDot UDot SUDot SDotAccSat UDotAccSat SUDotAccSat) => dot_product(m, inst)?,
        _ if inst.class == Class::Derivative => {
            let is_half = m.width(inst.ty) == 16 && m.has_extension("SPV_AMD_gpu_shader_half_float");
            if !is_half {
                m.result_is(inst, F32.or_vector())?;
            }
            m.demand(inst, Need::Derivatives);
        }
        _ => {}
    }
    Ok(())
}

/// Whether the op table sees only a stand-in for this type.
#[inline]
fn is_unusual(m: &impl View, ty: u32) -> bool {
    let def = m.def(ty);
    m.holds(ty, Holds::COOPERATIVE_MATRIX | Holds::COOPERATIVE_VECTOR | Holds::BFLOAT16 | Holds::FLOAT8)
        || is!(def, TypeVector) && !matches!(def.arg(1), 2..=4)
}

#[cold]
fn check_unusual(m: &impl View, inst: &Inst, operands: &[u32]) -> Verdict {
    let op = inst.op;
    let types = || operands.iter().map(|&operand| m.type_of(operand)).chain([inst.ty]);
    if let Some(ty) = types().find(|&ty| m.holds(ty, Holds::BFLOAT16 | Holds::FLOAT8)) {
        ensure!(is!(inst, Dot), "{op} can't compute with %{ty}"; "convert it with OpFConvert first");
        if is!(inst, Dot) && m.holds(ty, Holds::BFLOAT16) {
            m.need(Capability::BFloat16DotProductKHR, "OpDot on bfloat16")?;
        }
    }
    if types().any(|ty| m.is_cooperative_matrix(ty)) {
        ensure!(
            is!(inst, FAdd FSub FMul FDiv FNegate IAdd ISub IMul SDiv UDiv SNegate),
            "{op} does not take cooperative matrices"
        );
        return types().try_for_each(|ty| same_matrix_shape(m, inst.ty, ty, true));
    }
    match op {
        op!(BitFieldInsert BitFieldSExtract BitFieldUExtract BitReverse) => {
            m.value_has_type(inst.arg(0), inst.ty)?
        }
        op!(Dot) => m.result_has_type(inst, m.component(m.type_of(inst.arg(0))).id)?,
        // Their vectors have the lengths of a matrix's two sides.
        op!(MatrixTimesVector VectorTimesMatrix OuterProduct) => return Ok(()),
        _ => {}
    }
    same_lengths(m, inst, types())
}

/// The op table can't tell long vectors apart.
pub fn same_lengths(m: &impl View, inst: &Inst, types: impl Iterator<Item = u32>) -> Verdict {
    let mut vectors = types.filter(|&ty| m.is_vector(ty)).map(|ty| m.def(ty));
    let Some(first) = vectors.next() else { return Ok(()) };
    for other in vectors.filter(|other| other.id != first.id) {
        let lanes = [m.lanes(first.id), m.lanes(other.id)];
        let may_differ = other.arg(0) != first.arg(0) && (other.op == first.op || has!(m, LongVectorEXT))
            || m.fits(other.id, INT.vector());
        ensure!(
            may_differ && (lanes[0] == lanes[1] || lanes.contains(&0)),
            "{} can't mix %{} and %{}",
            m.name_of(inst),
            first.id,
            other.id
        );
    }
    Ok(())
}

/// Scaling is the one operation on cooperative matrices whose signature is not that on vectors.
pub fn scale_cooperative(m: &impl View, inst: &Inst) -> Verdict {
    m.value_has_type(inst.arg(0), inst.ty)?;
    m.value_has_type(inst.arg(1), m.component(inst.ty).id)
}

fn dot_product(m: &impl View, inst: &Inst) -> Verdict {
    let ty = m.type_of(inst.arg(0));
    let capability = match (m.lanes(ty), m.width(ty)) {
        (1, _) => Capability::DotProductInput4x8BitPacked,
        (4, 8) if !has!(m, DotProductInputAll) => Capability::DotProductInput4x8Bit,
        _ => Capability::DotProductInputAll,
    };
    m.need(capability, format_args!("{} on %{ty}", inst.op))
}

pub fn mixed_dot_product(m: &impl View, inst: &Inst) -> Verdict {
    m.result_is(inst, if is!(inst, FDot2MixAcc16VALVE) { FLOAT.bits(16) } else { F32 })?;
    let is_narrow = is!(inst, FDot4MixAcc32VALVE);
    let shape = if is_narrow { FLOAT.bits(8).vec(4) } else { FLOAT.bits(16).vec(2) };
    inst.args[..2].iter().try_for_each(|&vector| m.value_is(vector, shape))?;
    let component = m.component(m.type_of(inst.arg(0))).id;
    if !is_narrow {
        m.value_has_type(inst.arg(1), m.type_of(inst.arg(0)))?;
    }
    ensure!(!is!(inst, FDot2MixAcc16VALVE) || component == inst.ty, "the vectors must hold %{}", inst.ty);
    m.value_has_type(inst.arg(2), inst.ty)
}
