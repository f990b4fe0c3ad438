//! Declarations of types.

use crate::spv::{Dim, FPEncoding, ImageFormat, Scope, TensorClampMode};

use super::prelude::*;
use crate::rules::Memo;

pub fn check(m: &impl View, inst: &Inst) -> Verdict {
    let (first, second) = (inst.arg(0), inst.arg(1));
    match inst.op {
        op!(TypeInt) => {
            integer(m, first)?;
            m.judge_if(first == 32, inst, signedness(m, second));
        }
        op!(TypeFloat) => float(m, first, inst.args.get(1).copied().map(FPEncoding))?,
        op!(TypeVector) => {
            let holds_pointers = has!(m, MaskedGatherScatterINTEL) && m.pointer(first).is_some();
            ensure!(
                m.fits(first, SCALAR) || holds_pointers,
                "a vector's components are scalars, not %{first}"
            );
            match second {
                2..=4 => {}
                1.. if has!(m, LongVectorEXT VectorAnyINTEL) => {}
                8 | 16 => m.need(Capability::Vector16, format_args!("a vector of {second}"))?,
                _ => return Err(fault!("a vector can't have {second} components")),
            }
        }
        op!(TypeVectorIdEXT) => {
            ensure!(
                m.fits(first, if has!(m, LongVectorEXT) { SCALAR } else { NUMBER }),
                "a vector can't have components of %{first}"
            );
            m.value_is(second, I32)?;
            length(m, inst, second)?;
        }
        op!(TypeMatrix) => {
            ensure!(
                is!(m.def(first), TypeVector) && m.fits(first, FLOAT.vector()),
                "a matrix's columns are vectors of floats, not %{first}"
            );
            ensure!(matches!(second, 2..=4), "a matrix has 2 to 4 columns, not {second}");
        }
        op!(TypeArray TypeRuntimeArray) => {
            data(m, first)?;
            ensure!(!m.is_vulkan() || !is!(m.def(first), TypeRuntimeArray),
                ["OpTypeRuntimeArray-04680"] "in Vulkan, an element can't be a runtime array");
            ensure!(!has!(m, Shader) || !m.is_block(first)
                || !m.is_decorated(inst.id, Decoration::ArrayStride), ["2.16.2"]
                "an array of blocks has no ArrayStride");
            if is!(inst, TypeArray) {
                length(m, inst, second)?;
            }
        }
        op!(TypeStruct) => structure(m, inst)?,
        op!(TypePointer TypeUntypedPointerKHR) => pointer(m, inst, StorageClass(first))?,
        op!(TypeForwardPointer) => {
            let (pointer, class) = (m.def(first), StorageClass(second));
            ensure!(
                is!(pointer, TypePointer) && pointer.arg(0) == second,
                "%{first} must be an OpTypePointer into {class}"
            );
            ensure!(
                is!(m.def(pointer.arg(1)), TypeStruct),
                "a pointer that is declared ahead points at a struct"
            );
            ensure!(!m.is_vulkan() || class == StorageClass::PhysicalStorageBuffer, ["OpTypeForwardPointer-04711"]
                "in Vulkan, only a pointer into PhysicalStorageBuffer is declared ahead");
        }
        op!(TypeFunction) => {
            ensure!(
                m.def(first).is_type() && !is!(m.def(first), TypeFunction),
                "a function can't return %{first}"
            );
            inst.args_from(1).iter().try_for_each(|&parameter| data(m, parameter))?;
            let (count, limit) = (inst.args.len() - 1, m.limits().function_args);
            ensure!(count <= limit as usize, ["2.17"] "the function has {count} parameters, over the limit of {limit}");
        }
        op!(TypeImage) => m.image(inst.id).map_or(Ok(()), |it| image(m, inst, &it))?,
        op!(TypeSampledImage) => {
            let Some(image) = m.image(first).filter(|_| is!(m.def(first), TypeImage)) else {
                return Err(fault!("%{first} must be an OpTypeImage"));
            };
            ensure!(image.sampled <= 1,
                ["OpTypeSampledImage-06671"] "%{first} is a storage image, and can't be sampled");
            ensure!(
                m.version() < Version::V1_6 || image.dim != Dim::Buffer,
                "from SPIR-V 1.6, a buffer can't be sampled"
            );
        }
        op!(TypeCooperativeMatrixKHR TypeCooperativeMatrixNV) => cooperative_matrix(m, inst)?,
        op!(TypeTensorLayoutNV TypeTensorViewNV) => tensor_addressing(m, inst)?,
        op!(TypeTensorARM) => tensor(m, inst)?,

        op!(TypeBufferEXT) => {
            ensure!(
                matches!(StorageClass(first), any!(StorageClass: Uniform StorageBuffer)),
                "a buffer is in Uniform or StorageBuffer"
            );
        }
        _ => {}
    }
    Ok(())
}

/// Demands a type that has values.
fn data(m: &impl View, ty: u32) -> Verdict {
    let def = m.def(ty);
    ensure!(def.is_type(), "%{ty} is not a type");
    ensure!(!is!(def, TypeVoid TypeFunction), "%{ty} has no values, so nothing can hold one");
    Ok(())
}

fn length(m: &impl View, inst: &Inst, length: u32) -> Verdict {
    m.constant_is(length, INT)?;
    let def = m.def(length);
    let is_zero = is!(def, Constant ConstantNull SpecConstant) && m.literal(length) == 0;
    if is_zero || m.is_negative(length) {
        // The host may replace a default.
        m.judge_if(!def.is_specialized(), inst, Err(fault!("the length %{length} must be at least 1")));
    }
    Ok(())
}

fn integer(m: &impl View, width: u32) -> Verdict {
    let need = |capability| m.need(capability, format_args!("an integer of {width} bits"));
    match width {
        32 => {}
        1.. if has!(m, ArbitraryPrecisionIntegersALTERA) => {}
        8 if has!(m, StorageBuffer8BitAccess StoragePushConstant8 WorkgroupMemoryExplicitLayout8BitAccessKHR) =>
            {}
        16 if m.stores_16_bits() || m.has_extension("SPV_AMD_gpu_shader_int16") => {}
        4 => need(Capability::Int4TypeINTEL)?,
        8 => need(Capability::Int8)?,
        16 => need(Capability::Int16)?,
        64 => need(Capability::Int64)?,
        _ => return Err(fault!("there is no integer of {width} bits")),
    }
    Ok(())
}

fn signedness(m: &impl View, signedness: u32) -> Verdict {
    ensure!(signedness <= 1, "the signedness is 0 or 1, not {signedness}");
    ensure!(signedness == 0 || !has!(m, Kernel), ["2.16.3"] "a kernel's integers have the signedness 0");
    Ok(())
}

fn float(m: &impl View, width: u32, encoding: Option<FPEncoding>) -> Verdict {
    let is_amd = || {
        m.has_extension("SPV_AMD_gpu_shader_half_float")
            || m.has_extension("SPV_AMD_gpu_shader_half_float_fetch")
    };
    match (width, encoding) {
        (32, None) => Ok(()),
        (16, None) if has!(m, Float16Buffer) || m.stores_16_bits() || is_amd() => Ok(()),
        (16, None) => m.need(Capability::Float16, "a float of 16 bits"),
        (64, None) => m.need(Capability::Float64, "a float of 64 bits"),
        (_, None) => Err(fault!("IEEE 754 has no float of {width} bits")),
        (_, Some(encoding)) => {
            let wanted = match encoding {
                FPEncoding::BFloat16KHR => 16,
                any!(FPEncoding: Float6E2M3EXT Float6E3M2EXT) => 6,
                FPEncoding::Float4E2M1EXT => 4,
                _ => 8,
            };
            ensure!(width == wanted, "{encoding} has {wanted} bits, not {width}");
            Ok(())
        }
    }
}

fn structure(m: &impl View, inst: &Inst) -> Verdict {
    let (id, limits) = (inst.id, m.limits());
    ensure!(inst.args.len() <= limits.struct_members as usize,
        ["2.17"] "the struct has {} members, over the limit of {}", inst.args.len(), limits.struct_members);
    ensure!(u32::from(m.contents(id).struct_depth) <= limits.struct_depth,
        ["2.17"] "structs nest more than {} deep", limits.struct_depth);
    let (is_block, mut seen) = (m.is_block(id), Memo::default());
    for (index, &member) in inst.args.iter().enumerate() {
        if is!(m.def(member), TypeInt TypeFloat TypeVector TypeMatrix) {
            continue;
        }
        data(m, member)?;
        ensure!(!m.has_built_in_members(member),
            ["2.16.1"] "%{member} is a struct of built-ins, so it can't be a member");
        ensure!(!is_block || !holds_block(m, member, &mut seen)?,
            ["2.16.1"] "the block %{id} holds another block, in its member {index}");
        if m.is_vulkan() && is!(m.def(member), TypeRuntimeArray) {
            ensure!(index + 1 == inst.args.len() && is_block,
                ["OpTypeRuntimeArray-04680"] "a runtime array can only be the last member of a block");
        }
    }
    let is_built_in = |index| m.member_decoration(id, index, Decoration::BuiltIn).is_some();
    ensure!(!m.any_member_has(id, Decoration::BuiltIn) || (0..inst.args.len() as u32).all(is_built_in),
        ["2.16.1"] "some members of %{id} are built-ins, so all must be");
    if m.is_vulkan() && !m.relaxes(Relaxation::BeforeHlslLegalization) {
        let opaque = Holds::OTHER_OPAQUE
            | match (has!(m, BindlessTextureNV), has!(m, DescriptorHeapEXT)) {
                (true, _) => Holds::NOTHING,
                (_, true) => Holds::SAMPLED_IMAGE,
                _ => Holds::HANDLE,
            };
        ensure!(!m.holds(id, opaque),
            ["None-04667"] "in Vulkan, a struct can't hold an image, a sampler or another opaque type");
    }
    Ok(())
}

/// Whether a type is a block, or holds one.
fn holds_block(m: &impl View, ty: u32, seen: &mut Memo<u32>) -> Verdict<bool> {
    let def = m.def(m.innermost(ty));
    if !is!(def, TypeStruct) || !seen.is_new(def.id) {
        return Ok(false);
    }
    m.spend(def.args.len())?;
    def.args.iter().try_fold(m.is_block(def.id), |found, &member| Ok(found || holds_block(m, member, seen)?))
}

#[inline]
pub fn pointer(m: &impl View, inst: &Inst, class: StorageClass) -> Verdict {
    ensure!(!m.is_vulkan() || storage::is(class, storage::VULKAN),
        ["None-04643"] "Vulkan has no storage class {class}");
    if is!(inst, TypePointer) {
        ensure!(m.def(inst.arg(1)).is_type(), "%{} is not a type", inst.arg(1));
        ensure!(
            !is!(m.def(inst.arg(1)), TypeFunction) || has!(m, FunctionPointersINTEL),
            "a pointer can't point at a function"
        );
    } else if m.is_vulkan() {
        ensure!(storage::is(class, storage::UNTYPED),
            ["OpTypeUntypedPointerKHR-11417"] "in Vulkan, a pointer into {class} has a type");
        match class {
            StorageClass::Workgroup => {
                m.need(Capability::WorkgroupMemoryExplicitLayoutKHR, "an untyped pointer into Workgroup")?
            }
            StorageClass::UniformConstant | StorageClass::Image => {
                m.need(Capability::DescriptorHeapEXT, format_args!("an untyped pointer into {class}"))?
            }
            _ => {}
        }
    }
    Ok(())
}

fn image(m: &impl View, inst: &Inst, image: &Image) -> Verdict {
    let (texel, dim) = (image.texel, image.dim);
    let is_void = is!(m.def(texel), TypeVoid);
    ensure!(is_void || m.fits(texel, NUMBER), "an image holds numbers or void, not %{texel}");
    ensure!(
        image.depth <= 2 && image.arrayed <= 1 && image.multisampled <= 1 && image.sampled <= 2,
        "Depth and Sampled are 0 to 2, and Arrayed and MS 0 or 1"
    );
    if m.is_vulkan() && m.fits(texel, INT.bits(64)) {
        m.advise(inst, m.need(Capability::Int64ImageEXT, "an image of 64-bit integers"));
    }
    match dim {
        Dim::SubpassData | Dim::TileImageDataEXT => {
            ensure!(
                image.sampled == 2 && image.format == ImageFormat::Unknown,
                "an image of {dim} has Sampled 2 and the format Unknown"
            );
            ensure!(
                dim == Dim::SubpassData || !is_void && image.depth == 0 && image.arrayed == 0,
                "a tile image has a sampled type, and neither depth nor layers"
            );
        }
        _ if image.multisampled == 1 && image.sampled == 2 => {
            m.need(Capability::StorageImageMultisample, "a multisampled storage image")?
        }
        _ => {}
    }
    if m.is_opencl() {
        let rule = "OpenCL SPIR-V Environment, Validation Rules";
        ensure!(is_void && image.multisampled == 0 && image.sampled == 0,
            [rule] "in OpenCL, an image has the sampled type void, MS 0 and Sampled 0");
        ensure!(image.arrayed == 0 || matches!(dim, any!(Dim: Dim1D Dim2D)),
            [rule] "in OpenCL, only 1D and 2D images have layers");
        ensure!(image.access.is_some(), [rule] "in OpenCL, an image has an access qualifier");
    }
    if m.is_vulkan() {
        let is_half = has!(m, Float16ImageAMD) && m.fits(texel, FLOAT.bits(16));
        ensure!(m.width(texel) == 32 || m.fits(texel, INT.bits(64)) || is_half,
            ["OpTypeImage-04656"] "in Vulkan, an image can't hold %{texel}");
        ensure!(dim != Dim::Rect, ["OpTypeImage-09638"] "Vulkan has no Rect images");
        ensure!(image.sampled != 0, ["OpTypeImage-04657"] "in Vulkan, Sampled is 1 or 2");
        ensure!(dim != Dim::SubpassData || image.arrayed == 0, ["OpTypeImage-06214"] "a subpass input has no layers");
        m.judge(inst, format(m, texel, image.format));
    }
    Ok(())
}

fn format(m: &impl View, texel: u32, format: ImageFormat) -> Verdict {
    let name = format.name().unwrap_or_default();
    let shape = match format {
        ImageFormat::Unknown => return Ok(()),
        ImageFormat::R64i | ImageFormat::R64ui => INT.bits(64),
        _ if name.ends_with('i') => I32,
        _ => FLOAT,
    };
    ensure!(m.fits(texel, shape), ["Image-04965"] "the texels of {format} are each {shape}, not %{texel}");
    Ok(())
}

fn cooperative_matrix(m: &impl View, inst: &Inst) -> Verdict {
    let component = inst.arg(0);
    ensure!(m.fits(component, NUMBER), "a cooperative matrix holds numbers, not %{component}");
    for (holds, capability) in [
        (Holds::BFLOAT16, Capability::BFloat16CooperativeMatrixKHR),
        (Holds::FLOAT8, Capability::Float8CooperativeMatrixEXT),
    ] {
        if m.holds(component, holds) {
            m.need(capability, format_args!("a cooperative matrix of %{component}"))?;
        }
    }
    inst.args_from(1).iter().try_for_each(|&operand| m.constant_is(operand, INT))?;
    if let Some(scope) = m.constant_u32(inst.arg(1)).map(Scope) {
        ensure!(matches!(scope, any!(Scope: Workgroup Subgroup)),
            ["Scope-12243"] "a cooperative matrix belongs to a workgroup or a subgroup");
    }
    Ok(())
}

fn tensor_addressing(m: &impl View, inst: &Inst) -> Verdict {
    m.constant_is(inst.arg(0), I32)?;
    let dimensions = m.constant(inst.arg(0));
    ensure!(dimensions.is_none_or(|count| (1..=5).contains(&count)), "a tensor has 1 to 5 dimensions");
    if is!(inst, TypeTensorLayoutNV) {
        m.value_is(inst.arg(1), I32)?;
        ensure!(
            m.constant_u32(inst.arg(1)).is_none_or(|mode| TensorClampMode(mode).name().is_some()),
            "%{} is not a clamp mode",
            inst.arg(1)
        );
        return Ok(());
    }
    m.constant_is(inst.arg(1), BOOL)?;
    let order = inst.args_from(2);
    order.iter().try_for_each(|&position| m.constant_is(position, I32))?;
    ensure!(
        dimensions.is_none_or(|count| count == order.len() as u64),
        "the view needs a position for each dimension"
    );
    let mut known: Vec<_> = order.iter().filter_map(|&position| m.constant(position)).collect();
    known.sort_unstable();
    ensure!(
        known.is_sorted_by(|a, b| a < b) && known.last().is_none_or(|&last| last < order.len() as u64),
        "the positions are not a permutation"
    );
    Ok(())
}

fn tensor(m: &impl View, inst: &Inst) -> Verdict {
    ensure!(m.fits(inst.arg(0), SCALAR), "a tensor holds scalars, not %{}", inst.arg(0));
    let Some(&rank) = inst.args.get(1) else { return Ok(()) };
    m.constant_is(rank, INT)?;
    ensure!(m.constant(rank) != Some(0), "a tensor's rank is above 0");
    let Some(&shape) = inst.args.get(2) else { return Ok(()) };
    m.constant_is(shape, INT.array())?;
    ensure!(
        m.part_count(m.type_of(shape)).zip(m.constant_u32(rank)).is_none_or(|(a, b)| a == b),
        "the shape needs a size for each dimension"
    );
    m.spend(m.def(shape).args.len())?;
    ensure!(
        m.def(shape).args.iter().all(|&size| m.constant(size) != Some(0)),
        "a tensor's sizes are above 0"
    );
    Ok(())
}

/// Demands a type that has a null value.
pub fn has_null(m: &impl View, ty: u32) -> Verdict {
    let (mut pending, mut seen) = (smallvec::SmallVec::<[u32; 8]>::from_slice(&[ty]), Memo::default());
    while let Some(def) = pending.pop().map(|ty| m.def(ty)) {
        m.spend(1)?;
        match def.op {
            op!(TypeBool TypeInt TypeFloat TypeEvent TypeDeviceEvent TypeReserveId TypeQueue) => {}
            op!(TypePointer TypeUntypedPointerKHR) if !m.holds(def.id, Holds::ADDRESS) => {}
            op!(TypeVector TypeMatrix TypeArray TypeVectorIdEXT TypeCooperativeMatrixKHR TypeCooperativeMatrixNV) => {
                pending.push(def.arg(0))
            }
            op!(TypeTensorARM) if def.args.len() == 3 => {}
            op!(TypeStruct) => pending.extend(def.args.iter().copied().filter(|&member| seen.is_new(member))),
            _ => return Err(fault!("%{ty} has no null value")),
        }
    }
    Ok(())
}
