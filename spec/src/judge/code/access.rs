//! Loads, stores and copies, with their memory operands.

use crate::spv::{AddressingModel, BuiltIn, MemoryAccess};

use super::scopes;
use crate::judge::prelude::*;

/// What an instruction does through a pointer.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    Both,
}

/// Demands a pointer that may be accessed, and gives its storage class and its pointee.
#[inline]
pub fn accessed(m: &impl View, pointer: u32) -> Verdict<(StorageClass, u32)> {
    let (found, def) = (m.pointer_value(pointer)?, m.def(pointer));
    if m.addressing() == AddressingModel::Logical && !def.is_variable() {
        let is_plain = def.is_access_chain() && !is!(def, InBoundsPtrAccessChain)
            || is!(def, FunctionParameter ImageTexelPointer CopyObject RawAccessChainNV AllocateNodePayloadsAMDX
                BufferPointerEXT UntypedImageTexelPointerEXT);
        let may_vary = is!(def, Select Phi FunctionCall Load ConstantNull)
            && m.need(Capability::VariablePointersStorageBuffer, def.op).is_ok();
        ensure!(is_plain || may_vary, ["2.16.1"] "%{pointer} comes from {}, so it is not a logical pointer", def.op);
    }
    Ok(found)
}

#[inline]
pub fn load(m: &impl View, inst: &Inst) -> Verdict {
    let (class, pointee) = accessed(m, inst.arg(0))?;
    if pointee != 0 {
        m.result_has_type(inst, pointee)?;
    }
    ensure!(
        !m.holds(inst.ty, Holds::RUNTIME_ARRAY) || m.relaxes(Relaxation::BeforeHlslLegalization),
        "%{} holds a runtime array, which can't be loaded whole",
        inst.ty
    );
    whole_narrow(m, inst.ty)?;
    if class == StorageClass::Output {
        m.demand(
            inst,
            Need::Stage(Models::ALL.without(Models::MESH_EXT), "reading an output", "MeshEXT-07107"),
        );
    }
    if has!(m, DescriptorHeapEXT) && m.is_vulkan() && class == StorageClass::UniformConstant {
        descriptor(m, inst)?;
    }
    operands(m, inst, inst.args_from(1), &[(class, inst.ty)], Access::Read).map(drop)
}

#[inline]
pub fn store(m: &impl View, inst: &Inst) -> Verdict {
    let (pointer, object) = (inst.arg(0), inst.arg(1));
    let ((class, pointee), ty) = (accessed(m, pointer)?, m.type_of(object));
    ensure!(!is!(m.def(ty), TypeVoid) && !is!(m.def(pointee), TypeVoid), "a void can't be stored");
    if class != StorageClass::Function {
        writable(m, inst, pointer, class)?;
    }
    if pointee != 0
        && pointee != ty
        && !(m.relaxes(Relaxation::StructStore) && have_one_layout(m, pointee, ty)?)
    {
        m.value_has_type(object, pointee)?;
    }
    whole_narrow(m, ty)?;
    if m.holds(ty, Holds::HANDLE | Holds::DESCRIPTOR) && m.is_vulkan() && !has!(m, BindlessTextureNV) {
        let is_handle =
            is!(m.def(m.innermost(ty)), TypeImage TypeSampler TypeSampledImage TypeAccelerationStructureKHR);
        ensure!(!is_handle || m.relaxes(Relaxation::BeforeHlslLegalization), ["OpTypeImage-06924"]
            "in Vulkan, a %{ty} can't be stored"; "load it from its descriptor where it is used");
    }
    operands(m, inst, inst.args_from(2), &[(class, ty)], Access::Write).map(drop)
}

/// A descriptor is loaded from a binding, or from the heap of its kind.
fn descriptor(m: &impl View, load: &Inst) -> Verdict {
    let (heap, rule) = match m.def(load.ty).op {
        Opcode::TypeSampler => (BuiltIn::SamplerHeapEXT, "Result-11336"),
        Opcode::TypeImage => (BuiltIn::ResourceHeapEXT, "Result-11337"),
        Opcode::TypeAccelerationStructureKHR => (BuiltIn::ResourceHeapEXT, "Result-11339"),
        _ => return Ok(()),
    };
    let root = m.root(load.arg(0))?;
    ensure!(m.decoration(root.id, Decoration::BuiltIn).map_or(root.id == 0 || root.is_variable()
        || is!(root, FunctionParameter), |found| found == heap.0),
        [rule] "a %{} is loaded from {heap}, not from %{}", load.ty, root.id);
    Ok(())
}

fn writable(m: &impl View, inst: &Inst, pointer: u32, class: StorageClass) -> Verdict {
    ensure!(!storage::is(class, storage::READ_ONLY), "%{pointer} points into {class}, which is read-only");
    if class == StorageClass::HitAttributeKHR {
        m.demand(
            inst,
            Need::Stage(
                Models::ALL.without(Models::HIT),
                "a store to HitAttributeKHR",
                "HitAttributeKHR-04703",
            ),
        );
    }
    if class == StorageClass::Uniform && m.is_vulkan() {
        let root = m.root(pointer)?;
        ensure!(!root.is_variable() || !m.is_decorated(m.element(m.data_type(&root)), Decoration::Block),
            ["Uniform-06925"]
            "%{} is a uniform buffer, which is read-only", root.id; "make it a storage buffer");
    }
    Ok(())
}

#[inline]
fn whole_narrow(m: &impl View, ty: u32) -> Verdict {
    ensure!(!m.holds(ty, m.stored_only()) || is!(m.def(ty), TypeInt TypeFloat TypeVector TypeMatrix), ["2.16.1"]
        "%{ty} holds numbers that the module may only store, so it is accessed by scalars, vectors or matrices");
    Ok(())
}

/// Whether two structs have the same members at the same offsets.
fn have_one_layout(m: &impl View, a: u32, b: u32) -> Verdict<bool> {
    let (ours, theirs) = (m.def(a), m.def(b));
    if !is!(ours, TypeStruct) || !is!(theirs, TypeStruct) || ours.args.len() != theirs.args.len() {
        return Ok(false);
    }
    m.spend(1 + ours.args.len())?;
    for (index, (&x, &y)) in (0..).zip(ours.args.iter().zip(theirs.args)) {
        let offsets = [a, b].map(|ty| m.member_decoration(ty, index, Decoration::Offset));
        if matches!(offsets, [Some(x), Some(y)] if x != y) || x != y && !have_one_layout(m, x, y)? {
            return Ok(false);
        }
    }
    Ok(true)
}

pub fn copy(m: &impl View, inst: &Inst) -> Verdict {
    let (target, source) = (m.pointer_value(inst.arg(0))?, m.pointer_value(inst.arg(1))?);
    if is!(inst, CopyMemory) {
        let ty = target.1.max(source.1);
        ensure!(ty != 0, "one of the pointers must have a type"; "use OpCopyMemorySized");
        ensure!(
            target.1 == source.1 || target.1 == 0 || source.1 == 0,
            "%{} can't be copied to %{}",
            source.1,
            target.1
        );
        ensure!(!is!(m.def(ty), TypeVoid), "a void can't be copied");
        ensure!(!m.holds(ty, m.stored_only()),
            ["2.16.1"] "%{ty} holds numbers that the module may only load and store, not copy");
    } else {
        size(m, inst.arg(2), [target.0, source.0])?;
    }
    advise!(
        m,
        inst,
        !storage::is(target.0, storage::READ_ONLY),
        "%{} points into {}, which is read-only",
        inst.arg(0),
        target.0
    );
    let words = inst.args_from(if is!(inst, CopyMemory) { 2 } else { 3 });
    if words.len() <= length(words) {
        return operands(m, inst, words, &[target, source], Access::Both).map(drop);
    }
    ensure!(m.version() >= Version::V1_4, "memory operands for each pointer need SPIR-V 1.4");
    let rest = operands(m, inst, words, &[target], Access::Write)?;
    operands(m, inst, rest, &[source], Access::Read).map(drop)
}

fn size(m: &impl View, size: u32, classes: [StorageClass; 2]) -> Verdict {
    m.value_is(size, INT)?;
    let Some(bytes) = m.constant(size) else { return Ok(()) };
    ensure!(bytes != 0 && !m.is_negative(size), "the size %{size} must be above 0");
    if has!(m, Shader) && bytes % 4 != 0 {
        for row in classes.map(storage::row) {
            let [bytes_fit, halves_fit] =
                [row.holds_8_bits, row.holds_16_bits].map(|it| it.is_some_and(|it| m.has(it)));
            ensure!(
                bytes_fit || halves_fit && bytes % 2 == 0,
                "a copy of {bytes} bytes needs a capability for narrow accesses to {}",
                row.class
            );
        }
    }
    Ok(())
}

/// How many words a mask of memory operands takes with its parameters.
fn length(words: &[u32]) -> usize {
    let with_parameter = MemoryAccess::Aligned
        | MemoryAccess::MakePointerAvailable
        | MemoryAccess::MakePointerVisible
        | MemoryAccess::AliasScopeINTELMask
        | MemoryAccess::NoAliasINTELMask;
    words.first().map_or(0, |mask| 1 + (mask & with_parameter.0).count_ones() as usize)
}

/// Checks the memory operands that `words` starts with, if any, for accesses to these classes and types. Gives
/// the words after them.
#[inline]
pub fn operands<'w>(
    m: &impl View,
    inst: &Inst,
    words: &'w [u32],
    pointers: &[(StorageClass, u32)],
    access: Access,
) -> Verdict<&'w [u32]> {
    let mask = MemoryAccess(words.first().copied().unwrap_or(0));
    let address = pointers.iter().find(|(class, _)| *class == StorageClass::PhysicalStorageBuffer);
    if mask.is_empty() && address.is_none() {
        return Ok(words.get(1..).unwrap_or_default());
    }
    let mut parameters = words.iter().copied().skip(1);
    let mut parameter = |bit| mask.contains(bit).then(|| parameters.next().unwrap_or(0));
    let alignment = parameter(MemoryAccess::Aligned);
    if let Some(alignment) = alignment {
        ensure!(alignment.is_power_of_two(), "the alignment {alignment} is not a power of two");
    }
    if let Some(&(_, ty)) = address {
        let Some(alignment) = alignment else {
            return Err(
                fault!(["PhysicalStorageBuffer64-04708"] "an access through an address needs the operand Aligned"),
            );
        };
        let widest = u32::from(m.contents(ty).widest_bytes);
        ensure!(!is!(inst, Load Store) || alignment >= widest, ["PhysicalStorageBuffer64-06314"]
            "the alignment {alignment} is less than the {widest} bytes of the widest scalar in %{ty}");
    }
    for (bit, misfit) in [
        (MemoryAccess::MakePointerAvailable, Access::Read),
        (MemoryAccess::MakePointerVisible, Access::Write),
    ] {
        if let Some(scope) = parameter(bit) {
            ensure!(
                access != misfit,
                "{bit} is not for a pointer that is only {}",
                if misfit == Access::Read { "read" } else { "written" }
            );
            ensure!(mask.contains(MemoryAccess::NonPrivatePointer), "{bit} needs NonPrivatePointer too");
            scopes::memory(m, inst, scope)?;
        }
    }
    for &(class, _) in pointers.iter().filter(|_| mask.contains(MemoryAccess::NonPrivatePointer)) {
        ensure!(storage::is(class, storage::SHARED), "NonPrivatePointer is not for a pointer into {class}");
    }
    Ok(words.get(length(words)..).unwrap_or_default())
}
