//! Access chains, and the other instructions that compute with pointers.

use crate::spv::{AddressingModel, BuiltIn, Dim, RawAccessChainOperands};

use crate::judge::prelude::*;

fn has_element(inst: &Inst) -> bool {
    is!(inst, PtrAccessChain InBoundsPtrAccessChain UntypedPtrAccessChainKHR UntypedInBoundsPtrAccessChainKHR)
}

/// The base of a chain, the type that it starts in, and its indices after any element.
fn parts<'a>(m: &impl View, inst: &Inst<'a>) -> (u32, u32, &'a [u32]) {
    let is_untyped = inst.is_untyped_chain();
    let base = inst.arg(is_untyped.into());
    let start = if is_untyped { inst.arg(0) } else { m.def(m.type_of(base)).arg(1) };
    (base, start, inst.args_from(1 + usize::from(is_untyped) + usize::from(has_element(inst))))
}

pub fn enters_matrix(m: &impl View, chain: &Inst) -> bool {
    let (_, mut ty, indices) = parts(m, chain);
    indices.iter().any(|&index| {
        let outer = std::mem::replace(&mut ty, 0);
        ty = m.part(outer, m.constant_u32(index).unwrap_or(0)).unwrap_or(0);
        is!(m.def(outer), TypeMatrix)
    })
}

#[inline]
pub fn check(m: &impl View, inst: &Inst) -> Verdict {
    let ((base, mut ty, indices), is_untyped) = (parts(m, inst), inst.is_untyped_chain());
    let result =
        m.result_of(inst, if is_untyped { Opcode::TypeUntypedPointerKHR } else { Opcode::TypePointer })?;
    let (class, pointee) = m.pointer_value(base)?;
    if is_untyped {
        ensure!(
            m.def(ty).is_type() && m.pointer(ty).is_none(),
            "the base type %{ty} must be a type, and not a pointer"
        );
        let is_blocks = |ty| m.is_array(ty) && m.is_block(m.element(ty));
        if let (0, def) = (pointee, m.def(base))
            && def.is_variable()
            && m.data_type(&def) != 0
        {
            ensure!(
                is_blocks(ty) == is_blocks(m.data_type(&def)),
                "either both %{ty} and %{base} are arrays of blocks, or neither is"
            );
        } else if pointee != 0 && (is_blocks(ty) || is_blocks(pointee)) {
            ensure!(
                ty == pointee,
                "an array of blocks can't be seen as another type, as %{pointee} is as %{ty}"
            );
        }
    } else {
        ensure!(pointee != 0, "%{base} is untyped"; "use OpUntypedAccessChainKHR");
    }
    ensure!(
        result.arg(0) == class.0,
        "the result must point into {class} as %{base} does, not {}",
        StorageClass(result.arg(0))
    );
    let limit = m.limits().access_chain_indexes;
    ensure!(indices.len() <= limit as usize,
        ["2.17"] "the chain has {} indices, over the limit of {limit}", indices.len());
    if has_element(inst) {
        element(m, inst, base, ty, class)?;
    }
    if storage::is(class, storage::DESCRIPTORS)
        && m.is_vulkan()
        && is!(m.def(base), Variable)
        && m.is_array(ty)
        && indices.first().is_some_and(|&index| !m.def(index).is_constant())
    {
        m.advise(inst, dynamic_descriptor(m, class, m.element(ty)));
    }
    for &index in indices {
        m.value_is(index, INT)?;
        let mut member = 0;
        if is!(m.def(ty), TypeStruct) {
            let Some(constant) = m.constant(index) else {
                return Err(fault!("%{index} chooses a member of %{ty}, so it must be an OpConstant"));
            };
            let count = m.def(ty).args.len();
            ensure!(
                constant < count as u64,
                "%{ty} has {count} members, so none has the index %{index}, which is {constant}"
            );
            member = constant as u32;
        } else if m.is_negative(index) && is!(m.def(index), Constant) && m.is_logical() {
            ensure!(class == StorageClass::PhysicalStorageBuffer, ["2.16.1"] "the index %{index} is negative");
        }
        ty = m
            .part(ty, member)
            .ok_or_else(|| fault!("the index %{index} goes into %{ty}, which is not a composite"))?;
    }
    ensure!(is_untyped || result.arg(1) == ty,
        "the indices lead to a %{ty}, but the result points at a %{}", result.arg(1);
        "change the result type");
    Ok(())
}

/// A descriptor of this type is chosen at run time.
fn dynamic_descriptor(m: &impl View, class: StorageClass, ty: u32) -> Verdict {
    let capability = match m.image(ty).map(|image| (image.dim, image.sampled)) {
        Some((Dim::SubpassData, _)) => Capability::InputAttachmentArrayDynamicIndexing,
        Some((Dim::Buffer, 2)) => Capability::StorageTexelBufferArrayDynamicIndexing,
        Some((Dim::Buffer, _)) => Capability::UniformTexelBufferArrayDynamicIndexing,
        Some((_, 2)) => Capability::StorageImageArrayDynamicIndexing,
        _ if m.holds(ty, Holds::HANDLE) => Capability::SampledImageArrayDynamicIndexing,
        _ if class == StorageClass::UniformConstant => return Ok(()),
        _ if class == StorageClass::Uniform && m.is_decorated(ty, Decoration::Block) => {
            Capability::UniformBufferArrayDynamicIndexing
        }
        _ => Capability::StorageBufferArrayDynamicIndexing,
    };
    m.need(capability, "choosing a descriptor at run time")
        .map_err(|fault| fault.rule("Vulkan, Standalone SPIR-V Validation"))
}

/// A chain that first steps its base, as if that pointed into an array.
fn element(m: &impl View, inst: &Inst, base: u32, ty: u32, class: StorageClass) -> Verdict {
    let element = inst.arg(1 + usize::from(inst.is_untyped_chain()));
    let is_certain = !is!(inst, InBoundsPtrAccessChain);
    m.judge_if(is_certain, inst, m.value_is(element, INT));
    if m.addressing() == AddressingModel::Logical && is!(inst, PtrAccessChain) {
        m.need(Capability::VariablePointersStorageBuffer, "stepping a pointer")?;
    }
    ensure!(
        !m.is_block(ty) || m.constant(element) == Some(0) || m.def(element).is_specialized(),
        "%{ty} is a block, so the element must be the constant 0"
    );
    let is_laid_out = storage::is(class, storage::LAID_OUT)
        || class == StorageClass::Workgroup && has!(m, WorkgroupMemoryExplicitLayoutKHR);
    let pointer = m.type_of(base);
    if has!(m, Shader) && is_laid_out && !m.is_decorated(pointer, Decoration::ArrayStride) {
        let fault =
            fault!("%{pointer} is stepped, so it needs an ArrayStride"; "add `OpDecorate` with the stride");
        m.judge_if(is_certain, inst, Err(fault));
    }
    if m.is_vulkan() && class != StorageClass::PhysicalStorageBuffer {
        let is_free = inst.is_untyped_chain();
        ensure!(matches!(class, any!(StorageClass: Workgroup StorageBuffer)) || is_free,
            ["Base-07650"] "in Vulkan, a pointer into {class} can't be stepped");
        ensure!(m.may_vary(class) || is_free,
            ["Base-07651"] "stepping a pointer into {class} needs a VariablePointers capability");
    }
    Ok(())
}

pub fn array_length(m: &impl View, inst: &Inst) -> Verdict {
    ensure!(
        m.fits(inst.ty, U32) || m.fits(inst.ty, UINT.bits(64)),
        "the length is an unsigned integer of 32 or 64 bits, not %{}",
        inst.ty
    );
    let is_untyped = is!(inst, UntypedArrayLengthKHR);
    let (pointer, member) = (inst.arg(is_untyped.into()), inst.arg(1 + usize::from(is_untyped)));
    let (class, pointee) = m.pointer_value(pointer)?;
    ensure!(is_untyped == (pointee == 0), "{} is not for a pointer like %{pointer}", inst.op);
    let holder = m.def(if is_untyped { inst.arg(0) } else { pointee });
    ensure!(is!(holder, TypeStruct), "%{} must be a struct", holder.id);
    ensure!(member as usize + 1 == holder.args.len(), "member {member} is not the last of %{}", holder.id);
    ensure!(
        is!(m.def(holder.arg(member as usize)), TypeRuntimeArray),
        "the last member of %{} is not a runtime array",
        holder.id
    );
    let is_uniform = class == StorageClass::Uniform && m.is_decorated(holder.id, Decoration::Block);
    ensure!(!m.is_vulkan() || !is_uniform,
        ["OpArrayLength-11805"] "a runtime array in a uniform buffer has no length to ask for");
    Ok(())
}

pub fn compare(m: &impl View, inst: &Inst) -> Verdict {
    if m.addressing() == AddressingModel::Logical {
        m.need(Capability::VariablePointersStorageBuffer, inst.op)?;
    }
    m.result_is(inst, if is!(inst, PtrDiff) { INT } else { BOOL })?;
    let (a, b) = (m.pointer_value(inst.arg(0))?, m.pointer_value(inst.arg(1))?);
    if is!(inst, PtrDiff) || a.1 != 0 && b.1 != 0 {
        m.value_has_type(inst.arg(1), m.type_of(inst.arg(0)))?;
    }
    ensure!(a.0 == b.0, "the pointers point into {} and {}", a.0, b.0);
    match m.addressing() {
        AddressingModel::Logical => {
            ensure!(m.may_vary(a.0), "pointers into {} can't be compared", a.0)
        }
        _ => {
            ensure!(a.0 != StorageClass::PhysicalStorageBuffer, "addresses can't be compared as pointers";
                "convert them to integers")
        }
    }
    Ok(())
}

pub fn raw(m: &impl View, inst: &Inst) -> Verdict {
    let result = m.result_of(inst, Opcode::TypePointer)?;
    let (class, stride) = (StorageClass(result.arg(0)), inst.arg(1));
    ensure!(
        matches!(class, any!(StorageClass: StorageBuffer PhysicalStorageBuffer Uniform)),
        "a raw chain points into a buffer, not {class}"
    );
    ensure!(
        !is!(m.def(result.arg(1)), TypeArray TypeMatrix TypeStruct),
        "a raw chain can't point at an array, a matrix or a struct"
    );
    ensure!(m.constant(stride).is_some(), "the stride %{stride} must be an OpConstant");
    inst.args[1..4].iter().try_for_each(|&operand| m.value_is(operand, I32))?;
    let robustness = RawAccessChainOperands(inst.arg(4));
    ensure!(robustness.0.count_ones() <= 1, "robustness is per component or per element, not both");
    ensure!(
        robustness.is_empty() || class != StorageClass::PhysicalStorageBuffer,
        "an address has no bounds to be robust against"
    );
    ensure!(
        robustness != RawAccessChainOperands::RobustnessPerElementNV || m.constant(stride) != Some(0),
        "robustness per element needs a stride"
    );
    Ok(())
}

pub fn buffer_pointer(m: &impl View, inst: &Inst) -> Verdict {
    let class = m.pointer_result(inst)?.0;
    ensure!(
        matches!(class, any!(StorageClass: Uniform StorageBuffer)),
        "a buffer's data is in Uniform or StorageBuffer, not {class}"
    );
    let root = m.root(inst.arg(0))?.id;
    ensure!(
        root == 0 || m.decoration(root, Decoration::BuiltIn) == Some(BuiltIn::ResourceHeapEXT.0),
        "%{} must point into the built-in ResourceHeapEXT",
        inst.arg(0)
    );
    Ok(())
}
