//! `OpenCL.std`.

use crate::spv::OpenCl as Cl;

use crate::judge::prelude::*;

const WRITABLE: &[StorageClass] =
    &[StorageClass::Generic, StorageClass::CrossWorkgroup, StorageClass::Workgroup, StorageClass::Function];

fn is_length(lanes: u32) -> bool {
    matches!(lanes, 1..=4 | 8 | 16)
}

pub fn check(m: &impl View, inst: &Inst) -> Verdict {
    let (function, operands, ty) = (Cl(inst.arg(1)), inst.args_from(2), inst.ty);
    let (lanes, width) = (m.lanes(ty), m.width(ty));
    let (first, last) = (inst.arg(2), inst.args.last().copied().unwrap_or(0));
    let all_like_result = |shape: Shape, operands: &[u32]| {
        m.result_is(inst, shape.or_vector())?;
        operands.iter().try_for_each(|&operand| m.value_has_type(operand, ty))
    };
    ensure!(is_length(lanes), "OpenCL has no vectors of {lanes}");
    ensure!(!m.holds(ty, Holds::BFLOAT16 | Holds::FLOAT8), "{function} takes no bfloat16 or 8-bit floats");
    match function {
        any!(Cl: fract modf sincos) => {
            all_like_result(FLOAT, &[first])?;
            ensure!(
                pointee(m, last, false)?.is_none_or(|pointee| pointee == ty),
                "%{last} must point at a %{ty}"
            );
        }
        any!(Cl: frexp lgamma_r remquo) => {
            all_like_result(FLOAT, &operands[..operands.len() - 1])?;
            ensure!(
                pointee(m, last, false)?.is_none_or(|pointee| m.fits(pointee, I32.vec(lanes))),
                "%{last} must point at {}",
                I32.vec(lanes)
            );
        }
        any!(Cl: ldexp pown rootn) => {
            all_like_result(FLOAT, &[first]).and_then(|()| m.value_is(last, I32.vec(lanes)))?
        }
        Cl::ilogb => m.result_is(inst, I32.or_vector()).and_then(|()| m.value_is(first, FLOAT.vec(lanes)))?,
        Cl::nan => m
            .result_is(inst, FLOAT.or_vector())
            .and_then(|()| m.value_is(first, INT.bits(width).vec(lanes)))?,
        Cl::cross => {
            ensure!(matches!(lanes, 3 | 4), "cross is for vectors of 3 or 4");
            all_like_result(FLOAT, operands)?;
        }
        any!(Cl: distance fast_distance length fast_length) => {
            m.result_is(inst, FLOAT)?;
            let vector = m.type_of(first);
            ensure!(
                m.fits(vector, FLOAT.or_vector()) && m.component(vector).id == ty && m.lanes(vector) <= 4,
                "%{first} must be 1 to 4 of %{ty}"
            );
            m.value_has_type(last, vector)?;
        }
        any!(Cl: normalize fast_normalize) => {
            ensure!(lanes <= 4, "{function} is for vectors of at most 4");
            all_like_result(FLOAT, operands)?;
        }
        any!(Cl: s_mad24 u_mad24 s_mul24 u_mul24) => all_like_result(I32, operands)?,
        any!(Cl: u_upsample s_upsample) => {
            m.result_is(inst, INT.or_vector())?;
            m.value_is(first, INT.bits(width / 2).vec(lanes))?;
            m.value_has_type(last, m.type_of(first))?;
        }
        Cl::bitselect => all_like_result(NUMBER, operands)?,
        Cl::select => all_like_result(NUMBER, &operands[..2])
            .and_then(|()| m.value_is(last, INT.bits(width).vec(lanes)))?,
        any!(Cl: shuffle shuffle2) => {
            m.result_is(inst, NUMBER.vector())?;
            let source = m.type_of(first);
            ensure!(
                m.is_vector(source) && m.component(source).id == m.component(ty).id,
                "%{first} must be a vector with the result's components"
            );
            ensure!(lanes != 3 && m.lanes(source) != 3, "{function} is not for vectors of 3");
            m.value_has_type(operands[operands.len() - 2], source)?;
            m.value_is(last, INT.bits(width).vec(lanes))?;
        }
        Cl::printf => {
            m.result_is(inst, I32)?;
            let (class, pointee) = m.pointer_value(first)?;
            let is_anywhere =
                m.has_extension("SPV_EXT_relaxed_printf_string_address_space") && WRITABLE.contains(&class);
            ensure!(
                class == StorageClass::UniformConstant || is_anywhere,
                "the format must be in UniformConstant, not {class}"
            );
            ensure!(
                pointee == 0 || m.fits(m.element(pointee), INT.bits(8)),
                "the format must be of 8-bit integers"
            );
        }
        Cl::prefetch => {
            m.result_of(inst, Opcode::TypeVoid)?;
            let (class, pointee) = m.pointer_value(first)?;
            ensure!(
                class == StorageClass::CrossWorkgroup,
                "%{first} must point into CrossWorkgroup, not {class}"
            );
            ensure!(pointee == 0 || m.fits(pointee, NUMBER.or_vector()), "%{first} must point at numbers");
            size(m, last)?;
        }
        _ if (Cl::vloadn.0..=Cl::vstorea_halfn_r.0).contains(&function.0) => transfer(m, inst, function)?,
        _ if function.0 >= Cl::s_abs.0 => all_like_result(INT, operands)?,
        _ => all_like_result(FLOAT, operands)?,
    }
    Ok(())
}

/// What a pointer points at, unless it is untyped.
fn pointee(m: &impl View, pointer: u32, is_read: bool) -> Verdict<Option<u32>> {
    let (class, pointee) = m.pointer_value(pointer)?;
    ensure!(
        WRITABLE.contains(&class) || is_read && class == StorageClass::UniformConstant,
        "%{pointer} can't point into {class}"
    );
    Ok((pointee != 0).then_some(pointee))
}

fn size(m: &impl View, value: u32) -> Verdict {
    ensure!(!m.is_logical(), "%{value} is a size_t, which only physical addressing has");
    m.value_is(value, m.size_type())
}

/// The loads and stores of vectors and of halves.
fn transfer(m: &impl View, inst: &Inst, function: Cl) -> Verdict {
    let is_load = matches!(function, any!(Cl: vloadn vload_half vload_halfn vloada_halfn));
    let (ty, offset) = if is_load { (inst.ty, 2) } else { (m.type_of(inst.arg(2)), 3) };
    let (shape, held) = match function {
        any!(Cl: vloadn vstoren) => (NUMBER.vector(), None),
        any!(Cl: vload_half vstore_half vstore_half_r) => (FLOAT, Some(FLOAT.bits(16))),
        _ => (FLOAT.vector(), Some(FLOAT.bits(16))),
    };
    ensure!(m.fits(ty, shape), "{function} moves {shape}, not a %{ty}");
    if is_load {
        ensure!(inst.args.get(4).is_none_or(|&count| count == m.lanes(ty)), "n must be the length of %{ty}");
    } else {
        m.result_of(inst, Opcode::TypeVoid)?;
        ensure!(held.is_none() || m.width(ty) >= 32, "{function} stores floats of 32 or 64 bits");
    }
    size(m, inst.arg(offset))?;
    let pointer = inst.arg(offset + 1);
    let fits = |pointee| held.map_or(pointee == m.component(ty).id, |held| m.fits(pointee, held));
    ensure!(
        pointee(m, pointer, is_load)?.is_none_or(fits),
        "%{pointer} must point at {}",
        if held.is_some() { "a 16-bit float" } else { "a component" }
    );
    Ok(())
}
