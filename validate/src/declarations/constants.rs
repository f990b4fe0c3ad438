//! Constants, specialisation constants and undefined values.

use spirl_spec::judge::code::composites;

use crate::prelude::*;

pub(crate) fn check(m: &Module, inst: &Inst) -> Verdict {
    match inst.op {
        op!(ConstantTrue ConstantFalse SpecConstantTrue SpecConstantFalse) => m.result_is(inst, BOOL)?,
        op!(Constant SpecConstant) => literal(m, inst)?,
        op!(ConstantComposite SpecConstantComposite ConstantCompositeReplicateEXT SpecConstantCompositeReplicateEXT) =>
        {
            composite(m, inst)?;
        }
        op!(ConstantSampler) => _ = m.result_of(inst, Opcode::TypeSampler)?,
        op!(ConstantNull) => spirl_spec::judge::types::has_null(m, inst.ty)?,
        op!(SpecConstantOp) => operation(m, inst)?,
        op!(ConstantSizeOfEXT) => {
            ensure!(
                m.fits(inst.ty, INT) && m.width(inst.ty) >= 32,
                "a size is an integer of 32 or 64 bits, not %{}",
                inst.ty
            );
            let ty = inst.arg(0);
            ensure!(
                m.holds(ty, Holds::DESCRIPTOR) && m.part(ty, 0).is_none(),
                "%{ty} must be the type of a descriptor"
            );
        }
        op!(ConstantDataKHR SpecConstantDataKHR) => {
            m.result_is(inst, INT.array())?;
            let words = m
                .part_count(inst.ty)
                .map(|count| (u64::from(count) * u64::from(m.width(m.element(inst.ty)))).div_ceil(32));
            ensure!(
                words.is_none_or(|words| words == inst.args.len() as u64),
                "the data must have as many words as %{}",
                inst.ty
            );
        }
        _ => {}
    }
    computable(m, inst)
}

pub(crate) fn undefined(m: &Module, inst: &Inst) -> Verdict {
    ensure!(
        !is!(m.def(inst.ty), TypeVoid TypeFunction),
        "%{} has no values, not even an undefined one",
        inst.ty
    );
    computable(m, inst)
}

fn computable(m: &Module, inst: &Inst) -> Verdict {
    ensure!(!m.holds(inst.ty, m.stored_only),
        ["2.16.1"] "the module may only load, store and convert a %{}, so it has no {}", inst.ty, inst.op;
        "declare Int8, Int16 or Float16");
    Ok(())
}

fn literal(m: &Module, inst: &Inst) -> Verdict {
    let (ty, last) = (m.def(inst.ty), inst.args.last().copied().unwrap_or(0));
    let unused = (32 - ty.arg(0) % 32) % 32;
    let is_signed = is!(ty, TypeInt) && ty.arg(1) == 1;
    let extended =
        if is_signed { ((last << unused) as i32 >> unused) as u32 } else { last << unused >> unused };
    ensure!(last == extended,
        ["2.2.1"]
        "the high bits of the literal {last:#x} must be {}",
        if is_signed { "copies of its sign" } else { "0" });
    Ok(())
}

fn composite(m: &Module, inst: &Inst) -> Verdict {
    for &part in inst.args {
        let def = m.def(part);
        ensure!(
            def.is_constant() || is!(def, Undef PoisonKHR),
            "the constituent %{part} must be a constant, but is an {}",
            def.op
        );
        ensure!(inst.is_specialized() || !def.is_specialized(), "%{part} is a specialisation constant";
            "use OpSpecConstantComposite");
    }
    let ty = m.def(inst.ty);
    if !is!(ty, TypeTensorARM) {
        m.judge_if(!is!(ty, TypeRuntimeArray), inst, composites::constituents(m, inst));
        return Ok(());
    }
    ensure!(ty.args.len() == 3, "a constant tensor has a shape");
    let sizes = m.def(ty.arg(2)).args;
    let is_replicated = is!(inst, ConstantCompositeReplicateEXT SpecConstantCompositeReplicateEXT);
    let outer = sizes.first().and_then(|&size| m.constant(size)).filter(|_| !is_replicated);
    ensure!(
        outer.is_none_or(|size| size == inst.args.len() as u64),
        "a constant tensor has a constituent for each index of its first dimension"
    );
    inst.args.iter().try_for_each(|&part| {
        let inner = m.type_def(part);
        match m.constant(ty.arg(1)) {
            Some(1) => m.value_has_type(part, ty.arg(0)),
            Some(rank) => {
                m.spend(sizes.len())?;
                let mut pairs = m.def(inner.arg(2)).args.iter().zip(sizes.iter().skip(1));
                let fits = is!(inner, TypeTensorARM)
                    && inner.args.len() == 3
                    && inner.arg(0) == ty.arg(0)
                    && m.constant(inner.arg(1)).is_none_or(|inner| inner + 1 == rank)
                    && pairs.all(|(&a, &b)| m.constant(a).zip(m.constant(b)).is_none_or(|(a, b)| a == b));
                ensure!(fits, "%{part} must be a tensor like %{} without its first dimension", ty.id);
                Ok(())
            }
            None => Ok(()),
        }
    })
}

fn operation(m: &Module, inst: &Inst) -> Verdict {
    let op = Opcode(inst.arg(0) as u16);
    spirl_spec::judge::constants::may_compute(m, op)?;
    let computed = inst.recast(op, inst.args_from(1));
    // spirv-val does not follow a constant chain.
    m.judge_if(!computed.is_access_chain(), inst, crate::code::check(m, &computed));
    Ok(())
}
