//! Variables, global and local.

use crate::spv::{BuiltIn, Dim};

use super::prelude::*;

/// Checks a variable, whose operands must all be there.
pub fn check(m: &impl View, inst: &Inst) -> Verdict {
    let (id, class, is_untyped) = (inst.id, StorageClass(inst.arg(0)), is!(inst, UntypedVariableKHR));
    let pointer =
        m.result_of(inst, if is_untyped { Opcode::TypeUntypedPointerKHR } else { Opcode::TypePointer })?;
    ensure!(
        pointer.arg(0) == class.0,
        "%{id} is in {class}, but its type points into {}",
        StorageClass(pointer.arg(0))
    );
    ensure!(!matches!(class, any!(StorageClass: Generic PhysicalStorageBuffer)), "no variable is in {class}");
    if !m.relaxes(Relaxation::BeforeHlslLegalization) {
        m.judge(inst, binding(m, inst));
    }
    let ty = m.data_type(inst);
    if m.is_vulkan() {
        m.judge(inst, super::built_ins::check_variable(m, inst, ty));
    }
    if ty == 0 {
        let needs_type = matches!(class, any!(StorageClass: Function Private Workgroup))
            || m.is_vulkan() && !is_heap(m, inst);
        ensure!(!needs_type, ["OpUntypedVariableKHR-11167"] "an untyped variable in {class} needs a data type");
        return Ok(());
    }
    ensure!(m.def(ty).is_type(), "the data type %{ty} is not a type");
    if let Some(&value) = inst.args.get(1 + usize::from(is_untyped)) {
        initializer(m, inst, class, ty, value)?;
    }
    contents(m, inst, class, ty)?;
    let dim = || m.image(m.element(ty)).map(|image| image.dim);
    match class {
        StorageClass::TileAttachmentQCOM => {
            ensure!(dim().is_none_or(|dim| dim == Dim::Dim2D), ["OpTypeImage-10693"] "a tile attachment is a 2D image")
        }
        StorageClass::TileImageEXT => {
            ensure!(dim() == Some(Dim::TileImageDataEXT),
                ["None-08724"] "TileImageEXT is for images of TileImageDataEXT");
            ensure!(!m.is_vulkan() || m.is_decorated(id, Decoration::Location),
                ["TileImageEXT-08723"] "the tile image %{id} has no Location");
        }
        _ => {}
    }
    if m.is_vulkan() && class != StorageClass::Function {
        resource(m, inst, class, ty)?;
    }
    if m.is_vulkan() { runtime_arrays(m, class, ty) } else { Ok(()) }
}

fn is_heap(m: &impl View, variable: &Inst) -> bool {
    matches!(
        m.decoration(variable.id, Decoration::BuiltIn).map(BuiltIn),
        Some(any!(BuiltIn: SamplerHeapEXT ResourceHeapEXT))
    )
}

/// Before HLSL's legalisation, this is asked only of a variable that is used.
#[inline]
pub(super) fn binding(m: &impl View, variable: &Inst) -> Verdict {
    let (id, class) = (variable.id, StorageClass(variable.arg(0)));
    let is_bound = storage::is(class, storage::DESCRIPTORS)
        && (m.is_vulkan() || class == StorageClass::TileAttachmentQCOM);
    let mut kinds = [Decoration::DescriptorSet, Decoration::Binding].into_iter();
    match kinds.find(|&kind| is_bound && !m.is_decorated(id, kind)) {
        Some(kind) if !is_heap(m, variable) => {
            let fault = fault!(["UniformConstant-06677"] "%{id} has no {kind}"; "decorate it with {kind}");
            Err(fault.mend(Mend::EraseIfUnused(id)))
        }
        _ => Ok(()),
    }
}

fn initializer(m: &impl View, inst: &Inst, class: StorageClass, ty: u32, value: u32) -> Verdict {
    let def = m.def(value);
    ensure!(
        def.is_constant() || def.is_variable() && def.arg(0) != StorageClass::Function.0,
        "the initializer %{value} must be a constant or a global variable"
    );
    m.value_has_type(value, ty)?;
    ensure!(!storage::is(class, storage::NEVER_INITIALIZED), "a variable in {class} has no initializer");
    ensure!(!m.is_imported( inst.id), ["2.16.1"] "an imported variable has no initializer");
    if m.is_vulkan() {
        ensure!(storage::is(class, storage::INITIALIZED),
            ["OpVariable-04651"] "%{} is in {class}, where Vulkan allows no initializer", inst.id);
        ensure!(class != StorageClass::Workgroup || is!(def, ConstantNull),
            ["OpVariable-04734"] "%{} is in Workgroup, where only a null constant can be an initializer", inst.id);
    }
    Ok(())
}

fn contents(m: &impl View, inst: &Inst, class: StorageClass, ty: u32) -> Verdict {
    let (id, is_private) = (inst.id, matches!(class, any!(StorageClass: Function Private)));
    let is_interface = matches!(class, any!(StorageClass: Input Output));
    if m.holds(ty, Holds::BOOL) && !storage::is(class, storage::BOOLEANS) {
        let is_built_in = m.is_decorated(id, Decoration::BuiltIn) || m.has_built_in_members(m.innermost(ty));
        ensure!(is_interface && is_built_in,
            ["Input-07290"] "a Boolean has no layout, so %{id} in {class} can't hold one"; "use an integer");
    }
    if m.is_logical() && m.holds(ty, Holds::LOGICAL_POINTER) && !m.relaxes(Relaxation::LogicalPointer) {
        ensure!(is_private, ["2.16.1"] "only a variable in Function or Private can hold a logical pointer");
        ensure!(may_all_vary(m, ty)?, ["2.16.1"] "%{id} holds a pointer, which must be a variable pointer";
            "those point into StorageBuffer or Workgroup, and need a VariablePointers capability");
    }
    ensure!(
        is_private || !m.holds(ty, Holds::COOPERATIVE_MATRIX),
        "a cooperative matrix is in Function or Private, not {class}"
    );
    ensure!(
        is_private || !m.is_vulkan() || has!(m, LongVectorEXT) || !m.holds(ty, Holds::COOPERATIVE_VECTOR),
        "a cooperative vector is in Function or Private, not {class}"
    );
    let is_invariant =
        || m.is_decorated(id, Decoration::Invariant) || m.any_member_has(ty, Decoration::Invariant);
    ensure!(!m.is_vulkan() || is_interface || !is_invariant(),
        ["Invariant-04677"]
        "Invariant is for inputs and outputs, and %{id} is in {class}");
    ensure!(is_private || !m.holds(ty, Holds::PART_OF_BYTE), ["SPV_EXT_ocp_microscaling_types"]
        "a float of 4 or 6 bits is in Function or Private, not {class}");
    let takes_long_vectors = is_private
        || storage::is(class, storage::LAID_OUT)
        || matches!(class, any!(StorageClass: Workgroup ShaderRecordBufferKHR));
    ensure!(takes_long_vectors || !m.is_vulkan() || !m.holds(ty, Holds::LONG_VECTOR),
    ["Type-12297"] "a vector of more than 4 can't be in {class}");
    if m.stored_only().is_empty() {
        return Ok(());
    }
    // A variable that holds a pointer is judged by where that points.
    let (class, ty) = m.pointer(ty).unwrap_or((class, ty));
    let is_old_buffer =
        class == StorageClass::Uniform && m.is_decorated(m.element(ty), Decoration::BufferBlock);
    let row = storage::row(if is_old_buffer { StorageClass::StorageBuffer } else { class });
    for (narrow, capability, bits) in
        [(Holds::INT16 | Holds::FLOAT16, row.holds_16_bits, 16), (Holds::INT8, row.holds_8_bits, 8)]
    {
        if m.holds(ty, narrow & m.stored_only()) {
            let what = format!("a number of {bits} bits in {class}");
            m.need(
                capability.ok_or_else(|| fault!("{what} needs Int{bits} or a like capability for floats"))?,
                what,
            )?;
        }
    }
    Ok(())
}

/// Whether each logical pointer in a type may be a variable pointer.
fn may_all_vary(m: &impl View, ty: u32) -> Verdict<bool> {
    let def = m.def(m.innermost(ty));
    m.spend(def.args.len())?;
    match m.pointer(def.id) {
        _ if !m.holds(def.id, Holds::LOGICAL_POINTER) => Ok(true),
        Some((class, _)) => Ok(m.may_vary(class)),
        None if is!(def, TypeStruct) => {
            def.args.iter().try_fold(true, |all, &member| Ok(all && may_all_vary(m, member)?))
        }
        None => Ok(true),
    }
}

/// Vulkan's rules for what the host binds.
fn resource(m: &impl View, inst: &Inst, class: StorageClass, ty: u32) -> Verdict {
    let (id, element) = (inst.id, m.def(m.element(ty)));
    let is_block = || m.is_decorated(element.id, Decoration::Block);
    let is_buffer_block = || m.is_decorated(element.id, Decoration::BufferBlock);
    match class {
        StorageClass::UniformConstant if !is_heap(m, inst) => {
            ensure!(is!(element,
                TypeImage TypeSampler TypeSampledImage TypeAccelerationStructureKHR TypeTensorARM),
                ["UniformConstant-04655"]
                "%{id} in UniformConstant must be an image, a sampler or the like, or an array of them";
                "put data in a block in Uniform");
        }
        StorageClass::Uniform | StorageClass::StorageBuffer => {
            ensure!(is!(element, TypeStruct),
                ["Uniform-06807"] "%{id} in {class} must be a struct or an array of structs");
            ensure!(class == StorageClass::Uniform || is_block() && !is_buffer_block(),
                ["PushConstant-06675"] "%{} in StorageBuffer must be a Block", element.id; "decorate it");
            ensure!(is_block() || is_buffer_block(),
                ["Uniform-06676"] "%{} in Uniform must be a Block or a BufferBlock", element.id;
                "decorate it");
        }
        StorageClass::PushConstant => {
            ensure!(is!(m.def(ty), TypeStruct), ["PushConstant-06808"] "%{id} in PushConstant must be a struct");
            ensure!(is_block(), ["PushConstant-06675"] "%{ty} in PushConstant must be a Block"; "decorate it");
        }
        StorageClass::Input | StorageClass::Output => {
            ensure!(!m.holds(ty, Holds::ADDRESS), ["Input-09557"] "an input or output can't hold an address");
        }
        _ => {}
    }
    Ok(())
}

fn runtime_arrays(m: &impl View, class: StorageClass, ty: u32) -> Verdict {
    const RULE: &str = "OpTypeRuntimeArray-04680";
    let def = m.def(ty);
    if is!(def, TypeRuntimeArray) {
        m.need(Capability::RuntimeDescriptorArray, "a variable that is a runtime array")
            .map_err(|fault| fault.rule(RULE))?;
        ensure!(storage::is(class, storage::DESCRIPTORS), [RULE] "a variable in {class} can't be a runtime array");
    } else if is!(def, TypeStruct) && def.args.last().is_some_and(|&last| is!(m.def(last), TypeRuntimeArray))
    {
        ensure!(matches!(class, any!(StorageClass: StorageBuffer Uniform NodePayloadAMDX)),
            [RULE] "%{ty} ends in a runtime array, so it can't be in {class}");
    }
    Ok(())
}
