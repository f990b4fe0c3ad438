//! Building composites, taking them apart, copying and selecting.

use crate::judge::prelude::*;

const MAX_INDICES: usize = 255;

pub fn check(m: &impl View, inst: &Inst) -> Verdict {
    let (op, first) = (inst.op, inst.arg(0));
    match op {
        op!(CompositeExtract) => m.result_has_type(inst, follow(m, m.type_of(first), inst.args_from(1))?)?,
        op!(CompositeInsert) => {
            m.value_has_type(inst.arg(1), inst.ty)?;
            m.value_has_type(first, follow(m, inst.ty, inst.args_from(2))?)?;
        }
        op!(CompositeConstruct) if m.is_vector(inst.ty) => construct_vector(m, inst)?,
        op!(CompositeConstruct CompositeConstructReplicateEXT) => constituents(m, inst)?,
        op!(VectorExtractDynamic VectorInsertDynamic) => m.check_signature(inst, inst.args, &[])?,
        op!(VectorShuffle) => shuffle(m, inst)?,
        op!(Transpose) => m.check_signature(inst, inst.args, &[])?,
        op!(CopyObject) => {
            ensure!(!is!(m.def(inst.ty), TypeVoid), "there is no object of type void to copy");
            return m.value_has_type(first, inst.ty);
        }
        op!(CopyLogical) => {
            let source = m.type_of(first);
            ensure!(source != inst.ty, "OpCopyLogical needs another type than its operand's"; "use OpCopyObject");
            ensure!(
                m.match_logically(source, inst.ty)?,
                "%{source} and %{} differ in more than their decorations",
                inst.ty
            );
        }
        _ => return Ok(()),
    }
    ensure!(!m.holds(inst.ty, m.stored_only()), ["2.16.1"]
        "the module may only load, store and convert a %{}, not make one with {op}", inst.ty;
        "declare Int8, Int16 or Float16");
    Ok(())
}

/// The type that literal indices lead to.
fn follow(m: &impl View, mut ty: u32, indices: &[u32]) -> Verdict<u32> {
    ensure!(
        (1..=MAX_INDICES).contains(&indices.len()),
        "there must be 1 to {MAX_INDICES} indices, not {}",
        indices.len()
    );
    for &index in indices {
        if let Some(count) = m.part_count(ty).filter(|_| !is!(m.def(ty), TypeVectorIdEXT)) {
            ensure!(index < count, "the index {index} is outside %{ty}, which has {count} parts");
        }
        ty = m
            .part(ty, index)
            .ok_or_else(|| fault!("the index {index} goes into %{ty}, which is not a composite"))?;
    }
    Ok(ty)
}

fn construct_vector(m: &impl View, inst: &Inst) -> Verdict {
    let (component, wanted) = (m.component(inst.ty).id, m.lanes(inst.ty));
    ensure!(
        inst.args.len() >= 2 || is!(m.def(inst.ty), TypeVectorIdEXT) || wanted == 1 || has!(m, LongVectorEXT),
        "a vector is made of at least two constituents"
    );
    let (mut count, mut is_known) = (0u64, wanted != 0);
    for &part in inst.args {
        let ty = m.type_of(part);
        if ty != component && !(m.is_vector(ty) && m.component(ty).id == component) {
            return Err(m.wrong_type(part, &format_args!("a %{component} or a vector of them")));
        }
        count += u64::from(m.lanes(ty));
        is_known &= m.lanes(ty) != 0;
    }
    ensure!(
        !is_known || count == u64::from(wanted),
        "%{} has {wanted} components, but is given {count}",
        inst.ty
    );
    Ok(())
}

/// Checks that there is one operand for each part of the result, or one for all where that is asked for.
pub fn constituents(m: &impl View, inst: &Inst) -> Verdict {
    let (ty, given) = (inst.ty, inst.args.len());
    let def = m.def(ty);
    let is_composite = is!(def, TypeStruct) || m.part(ty, 0).is_some() && !is!(def, TypeRuntimeArray);
    ensure!(is_composite, "the result type of {} must be a composite, but is %{ty}", inst.op);
    if is!(inst, CompositeConstructReplicateEXT ConstantCompositeReplicateEXT SpecConstantCompositeReplicateEXT)
    {
        let parts = if is!(def, TypeStruct) { def.args } else { &def.args[..1] };
        m.spend(parts.len())?;
        return parts.iter().try_for_each(|&part| m.value_has_type(inst.arg(0), part));
    }
    let wanted = if m.is_cooperative_matrix(ty) { Some(1) } else { m.part_count(ty) };
    if let Some(wanted) = wanted.filter(|_| !has!(m, LongCompositesINTEL)) {
        ensure!(given == wanted as usize, "%{ty} takes {wanted} constituents, but is given {given}");
    }
    let mut parts = inst.args.iter().zip(0..).filter_map(|(&value, index)| Some((value, m.part(ty, index)?)));
    parts.try_for_each(|(value, part)| m.value_has_type(value, part))
}

fn shuffle(m: &impl View, inst: &Inst) -> Verdict {
    ensure!(m.is_vector(inst.ty), "the result type of OpVectorShuffle must be a vector, but is %{}", inst.ty);
    let (component, indices) = (m.component(inst.ty).id, inst.args_from(2));
    ensure!(
        [0, indices.len()].contains(&(m.lanes(inst.ty) as usize)),
        "%{} has {} components, but {} are chosen",
        inst.ty,
        m.lanes(inst.ty),
        indices.len()
    );
    let mut count = 0u64;
    for vector in [inst.arg(0), inst.arg(1)] {
        let ty = m.type_of(vector);
        if !m.is_vector(ty) || m.component(ty).id != component {
            return Err(m.wrong_type(vector, &format_args!("a vector of %{component}")));
        }
        count += u64::from(if m.lanes(ty) == 0 { u32::MAX } else { m.lanes(ty) });
    }
    match indices.iter().find(|&&index| index != u32::MAX && u64::from(index) >= count) {
        Some(index) => Err(fault!("the index {index} is outside the {count} components of the two vectors")),
        None => Ok(()),
    }
}

pub fn select(m: &impl View, inst: &Inst) -> Verdict {
    let (ty, def, takes_composites) = (inst.ty, m.def(inst.ty), m.version() >= Version::V1_4);
    match def.op {
        op!(TypeBool TypeInt TypeFloat TypeVector TypeVectorIdEXT) => {}
        op!(TypePointer TypeUntypedPointerKHR) => {
            if m.addressing() == crate::spv::AddressingModel::Logical {
                m.need(Capability::VariablePointersStorageBuffer, "selecting a pointer")?;
            }
        }
        op!(TypeImage TypeSampler TypeSampledImage) => {
            m.need(Capability::BindlessTextureNV, "selecting an image or a sampler")?
        }
        op!(TypeArray TypeMatrix TypeStruct) => {
            ensure!(takes_composites, "selecting a whole %{ty} needs SPIR-V 1.4")
        }
        _ => return Err(fault!("OpSelect can't give a %{ty}")),
    }
    let condition = inst.arg(0);
    if !(takes_composites && m.fits(m.type_of(condition), BOOL)) {
        m.value_is(condition, if m.lanes(ty) == 0 { BOOL.vector() } else { BOOL.vec(m.lanes(ty)) })?;
    }
    m.value_has_type(inst.arg(1), ty)?;
    m.value_has_type(inst.arg(2), ty)
}
