//! `GLSL.std.450`: the op table's signatures, and what it leaves out.

use spirl_spec::spv::Glsl;

use crate::prelude::*;
use spirl_spec::judge::code::arithmetic::same_lengths;

pub(super) fn check(m: &Module, inst: &Inst) -> Verdict {
    let (function, operands) = (Glsl(inst.arg(1)), inst.args_from(2));
    let types = || operands.iter().map(|&operand| m.type_of(operand));
    let unusual = Holds::COOPERATIVE_MATRIX | Holds::BFLOAT16 | Holds::FLOAT8;
    ensure!(
        !types().chain([inst.ty]).any(|ty| m.holds(ty, unusual)),
        "{function} takes no cooperative matrices, bfloat16 or 8-bit floats"
    );
    match function {
        Glsl::IMix => return Err(fault!("IMix is reserved")),
        any!(Glsl: InterpolateAtCentroid InterpolateAtSample InterpolateAtOffset) => {
            return interpolate(m, inst, function);
        }
        any!(Glsl: Frexp FrexpStruct) => {
            let exponent =
                if function == Glsl::Frexp { m.type_def(inst.arg(3)) } else { m.def(inst.ty) }.arg(1);
            let is_short = m.width(exponent) == 16 && m.has_extension("SPV_AMD_gpu_shader_int16");
            ensure!(
                m.width(exponent) == 32 || is_short,
                "the exponent of {function} is of 32-bit integers, not %{exponent}"
            );
        }
        any!(Glsl: FindSMsb FindUMsb) => m.result_is(inst, I32.or_vector())?,
        _ => {}
    }
    m.ask_op_table(inst, types(), &[])?;
    if types().chain([inst.ty]).any(|ty| m.lanes(ty) > 4 || m.holds(ty, Holds::COOPERATIVE_VECTOR)) {
        same_lengths(m, inst, types().chain([inst.ty]))
    } else {
        Ok(())
    }
}

fn interpolate(m: &Module, inst: &Inst, function: Glsl) -> Verdict {
    m.need(Capability::InterpolationFunction, function)?;
    m.demand(inst, Need::Stage(Models::FRAGMENT, m.name_of(inst), ""));
    m.result_is(
        inst,
        if m.has_extension("SPV_AMD_gpu_shader_half_float") { FLOAT } else { F32 }.or_vector(),
    )?;
    let mut input = m.def(inst.arg(2));
    if m.relaxes(Relaxation::BeforeHlslLegalization) && is!(input, Load) {
        input = m.def(input.arg(0));
    }
    ensure!(
        m.pointer_value(input.id)? == (StorageClass::Input, inst.ty),
        "%{} must point at a %{} in Input",
        input.id,
        inst.ty
    );
    match function {
        Glsl::InterpolateAtSample => m.value_is(inst.arg(3), I32),
        Glsl::InterpolateAtOffset if m.has_extension("SPV_AMD_gpu_shader_half_float") => {
            m.value_is(inst.arg(3), FLOAT.vec(2))
        }
        Glsl::InterpolateAtOffset => m.value_is(inst.arg(3), F32.vec(2)),
        _ => Ok(()),
    }
}
