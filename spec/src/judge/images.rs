//! Sampling, reading, writing and querying images.

use crate::spv::{Dim, ImageFormat, ImageOperands};

use super::image_operands::{self, Lookup};

use super::prelude::*;

const OPENCL: &str = "OpenCL SPIR-V Environment, Validation Rules";

pub fn check(m: &impl View, inst: &Inst) -> Verdict {
    if let Some(lookup) = Lookup::of(inst.op) {
        return access(m, inst, lookup);
    }
    match inst.op {
        op!(SampledImage) => sampled_image(m, inst),
        op!(Image) => m.result_has_type(inst, m.value_of(inst.arg(0), Opcode::TypeSampledImage)?.arg(0)),
        op!(ImageSparseTexelsResident) => m.result_is(inst, BOOL).and_then(|()| m.value_is(inst.arg(0), INT)),
        op!(ImageQuerySizeLod ImageQuerySize ImageQueryFormat ImageQueryOrder ImageQueryLevels ImageQuerySamples
            ImageQueryLod) => query(m, inst),
        op!(ColorAttachmentReadEXT) => {
            super::signatures::check(m, inst)?;
            let image = image_of(m, inst.arg(0), Opcode::TypeImage)?;
            ensure!(image.dim == Dim::TileImageDataEXT, "%{} must be a tile image", inst.arg(0));
            ensure!(
                m.component(inst.ty).id == image.texel,
                "the image holds %{}, but the texel is %{}",
                image.texel,
                inst.ty
            );
            Ok(())
        }
        _ => super::signatures::check(m, inst),
    }
}

fn image_of(m: &impl View, value: u32, op: Opcode) -> Verdict<Image> {
    m.image(m.value_of(value, op)?.id).ok_or_else(|| fault!("%{value} is not of an image type"))
}

fn sampled_image(m: &impl View, inst: &Inst) -> Verdict {
    let wanted = m.result_of(inst, Opcode::TypeSampledImage)?.arg(0);
    let (value, ty) = (inst.arg(0), m.def(m.type_of(inst.arg(0))));
    let image = image_of(m, value, Opcode::TypeImage)?;
    // The depth is only a hint.
    let mut operands = ty.args.iter().zip(m.def(wanted).args).enumerate();
    if !operands.all(|(index, (ours, theirs))| index == 2 || ours == theirs) {
        m.value_has_type(value, wanted)?;
    }
    ensure!(image.sampled == 1 || image.sampled == 0 && !m.is_vulkan(),
        ["OpTypeSampledImage-06671"] "%{value} is not an image for sampling");
    ensure!(image.dim != Dim::SubpassData, "a subpass input can't be sampled");
    m.value_of(inst.arg(1), Opcode::TypeSampler).map(drop)
}

fn access(m: &impl View, inst: &Inst, lookup: Lookup) -> Verdict {
    let (op, value, coordinate) = (inst.op, inst.arg(0), inst.arg(1));
    let image =
        image_of(m, value, if lookup.samples() { Opcode::TypeSampledImage } else { Opcode::TypeImage })?;
    let texel = texel(m, inst, lookup, &image)?;

    let takes_either = is!(inst, ImageSampleExplicitLod ImageSparseSampleExplicitLod)
        || matches!(lookup, Lookup::Read | Lookup::Write);
    let shape = if lookup.samples() { FLOAT } else { INT }.or_vector();
    m.value_is(coordinate, if takes_either { NUMBER.or_vector() } else { shape })?;
    if m.advises() && !has!(m, Kernel) {
        m.advise(inst, m.value_is(coordinate, shape));
    }
    let is_storage = matches!(lookup, Lookup::Read | Lookup::Write);
    let needed = if is_storage && image.dim == Dim::Cube {
        3
    } else {
        image.plane().saturating_add(image.arrayed).saturating_add(lookup.projects().into())
    };
    let given = m.lanes(m.type_of(coordinate));
    ensure!(given >= needed, "%{coordinate} has {given} components, but {op} on this image needs {needed}");
    coordinate_width(m, coordinate)?;

    ensure!(image.multisampled == 0 || !lookup.samples(), "a multisampled image can't be sampled"; "fetch from it");
    if lookup.projects() {
        ensure!(
            matches!(image.dim, any!(Dim: Dim1D Dim2D Dim3D Rect)) && image.arrayed == 0,
            "{op} is not for cubes, buffers or arrays"
        );
    }
    if lookup.compares() {
        m.value_is(inst.arg(2), F32)?;
        ensure!(!m.is_vulkan() || image.dim != Dim::Dim3D,
            ["OpImage-04777"] "in Vulkan, a 3D image has no depth comparison");
    }
    match lookup {
        Lookup::Sample { is_implicit: true, .. } => m.demand(inst, Need::Derivatives),
        Lookup::Sample { .. } => {}
        Lookup::Gather { compares } => {
            ensure!(
                matches!(image.dim, any!(Dim: Dim2D Cube Rect)),
                "{op} is for 2D images and cubes, not {}",
                image.dim
            );
            if !compares {
                m.value_is(inst.arg(2), I32)?;
                ensure!(!m.is_vulkan() || m.def(inst.arg(2)).is_constant(),
                    ["OpImageGather-04664"] "in Vulkan, the component to gather is a constant");
            }
        }
        Lookup::Fetch => {
            ensure!(image.dim != Dim::Cube, "a cube can't be fetched from");
            ensure!(image.sampled == 1, "%{value} is not a sampled image"; "use OpImageRead");
        }
        Lookup::Read | Lookup::Write => storage_access(m, inst, &image)?,
    }

    let words =
        inst.args_from(if lookup.compares() || matches!(lookup, Lookup::Gather { .. } | Lookup::Write) {
            3
        } else {
            2
        });
    let mask = ImageOperands(words.first().copied().unwrap_or(0));
    if m.is_opencl() {
        ensure!(lookup != Lookup::Write || words.is_empty() || has!(m, ImageMipmap),
            [OPENCL] "in OpenCL, a write has no image operands");
        ensure!(!mask.contains(ImageOperands::ConstOffset), [OPENCL] "OpenCL has no ConstOffset");
    }
    image_operands::check(m, inst, lookup, &image, texel, words)
}

fn coordinate_width(m: &impl View, coordinate: u32) -> Verdict {
    let width = m.width(m.type_of(coordinate));
    ensure!(
        width == 32 || width == 16 && has!(m, Float16ImageAMD),
        "the coordinate %{coordinate} must have 32-bit components"
    );
    Ok(())
}

/// Checks the type of the texel that is read or written, and gives it.
fn texel(m: &impl View, inst: &Inst, lookup: Lookup, image: &Image) -> Verdict<u32> {
    let (op, mut ty) = (inst.op, inst.ty);
    if lookup == Lookup::Write {
        ty = m.type_of(inst.arg(2));
    } else if (Opcode::ImageSparseSampleImplicitLod..=Opcode::ImageSparseRead).contains(&op) {
        let pair = m.result_of(inst, Opcode::TypeStruct)?;
        ensure!(
            pair.args.len() == 2 && m.fits(pair.arg(0), INT),
            "the result of {op} is a struct of an integer and a texel"
        );
        ty = pair.arg(1);
    }
    let shape = match lookup {
        Lookup::Sample { compares: true, .. } => NUMBER,
        Lookup::Read if m.is_opencl() && image.depth != 0 => FLOAT,
        Lookup::Read if m.is_vulkan() || m.is_opencl() => NUMBER.vec(4),
        Lookup::Read | Lookup::Write => NUMBER.or_vector(),
        _ => NUMBER.vec(4),
    };
    ensure!(m.fits(ty, shape), "the texel of {op} must be {shape}, but is %{ty}");
    let is_free = is!(m.def(image.texel), TypeVoid) && !lookup.compares();
    ensure!(
        is_free || m.component(ty).id == image.texel,
        "the image holds %{}, but the texel is %{ty}",
        image.texel
    );
    Ok(ty)
}

fn storage_access(m: &impl View, inst: &Inst, image: &Image) -> Verdict {
    let (op, is_write) = (inst.op, is!(inst, ImageWrite));
    ensure!(image.sampled != 1, "{op} needs a storage image"; "use OpImageFetch on a sampled image");
    ensure!(image.dim != Dim::TileImageDataEXT, "{op} can't access a tile image");
    if image.dim == Dim::SubpassData {
        ensure!(is!(inst, ImageRead), "{op} can't access a subpass input");
        let (at, mut parts) =
            (m.def(inst.arg(1)), (0..).map_while(|index| m.constituent(inst.arg(1), index)));
        let is_origin = is!(at, ConstantNull)
            || is!(at, ConstantComposite) && parts.all(|part| m.constant(part) == Some(0));
        ensure!(is_origin, ["SubpassData-04660"] "a subpass input is read at the constant (0, 0)");
        m.demand(inst, Need::Stage(Models::FRAGMENT, "reading a subpass input", ""));
    } else if m.is_vulkan() && image.format == ImageFormat::Unknown {
        let capability = if is_write {
            Capability::StorageImageWriteWithoutFormat
        } else {
            Capability::StorageImageReadWithoutFormat
        };
        m.need(capability, format_args!("{op} on an image of unknown format"))?;
    }
    let capability = match (image.dim, image.arrayed, image.multisampled) {
        _ if image.sampled != 2 => return Ok(()),
        (Dim::Dim1D, ..) => Capability::Image1D,
        (Dim::Rect, ..) => Capability::ImageRect,
        (Dim::Buffer, ..) => Capability::ImageBuffer,
        (Dim::Cube, 1, _) => Capability::ImageCubeArray,
        (_, 1, 1) => Capability::ImageMSArray,
        _ => return Ok(()),
    };
    m.need(capability, "access to such a storage image")
}

fn query(m: &impl View, inst: &Inst) -> Verdict {
    let op = inst.op;
    let image = image_of(
        m,
        inst.arg(0),
        if is!(inst, ImageQueryLod) { Opcode::TypeSampledImage } else { Opcode::TypeImage },
    )?;
    if is!(inst, ImageQuerySizeLod ImageQueryLevels ImageQueryLod) {
        ensure!(image.has_levels(), "an image of {} has no levels", image.dim);
        ensure!(!m.is_vulkan() || image.sampled == 1,
            ["OpImageQuerySizeLod-04659"] "in Vulkan, {op} is for sampled images");
    }
    ensure!(image.dim != Dim::TileImageDataEXT, "a tile image can't be queried");
    let size =
        INT.vec((if image.dim == Dim::Cube { 2 } else { image.plane() }).saturating_add(image.arrayed));
    match op {
        op!(ImageQuerySizeLod) => {
            ensure!(image.multisampled == 0, "a multisampled image has no levels"; "use OpImageQuerySize");
            m.value_is(inst.arg(1), I32)?;
            m.result_is(inst, size)
        }
        op!(ImageQuerySize) => {
            ensure!(image.dim != Dim::SubpassData, "a subpass input has no size to ask for");
            ensure!(!image.has_levels() || image.multisampled == 1 || image.sampled != 1,
                "this image has a size for each level"; "use OpImageQuerySizeLod");
            m.result_is(inst, size)
        }
        op!(ImageQueryLod) => {
            let coordinate = inst.arg(1);
            m.demand(inst, Need::Derivatives);
            m.value_is(coordinate, if has!(m, Kernel) { NUMBER } else { FLOAT }.or_vector())?;
            ensure!(
                m.lanes(m.type_of(coordinate)) >= image.plane(),
                "%{coordinate} needs {} components",
                image.plane()
            );
            coordinate_width(m, coordinate)?;
            m.result_is(inst, FLOAT.vec(2))
        }
        op!(ImageQuerySamples) => {
            ensure!(image.dim == Dim::Dim2D && image.multisampled == 1, "{op} is for multisampled 2D images");
            m.result_is(inst, INT)
        }
        _ => m.result_is(inst, INT),
    }
}

pub fn texel_pointer(m: &impl View, inst: &Inst) -> Verdict {
    let (class, pointee) = m.pointer_result(inst)?;
    ensure!(class == StorageClass::Image, "the result must point into Image, not {class}");
    let skip = usize::from(is!(inst, UntypedImageTexelPointerEXT));
    let (pointer, coordinate, sample) = (inst.arg(skip), inst.arg(skip + 1), inst.arg(skip + 2));
    let held = m.pointer_value(pointer)?.1;
    let ty = if skip == 1 { inst.arg(0) } else { held };
    let Some(image) = m.image(ty).filter(|_| is!(m.def(ty), TypeImage)) else {
        return Err(fault!("%{pointer} must point at an image"));
    };
    let is_halves = has!(m, AtomicFloat16VectorNV)
        && [(2, ImageFormat::Rg16f), (4, ImageFormat::Rgba16f)]
            .iter()
            .any(|&(lanes, format)| m.fits(pointee, FLOAT.bits(16).vec(lanes)) && image.format == format);
    ensure!(
        pointee == 0 || pointee == image.texel || is_halves,
        "the image holds %{}, but the result points at %{pointee}",
        image.texel
    );
    ensure!(
        !matches!(image.dim, any!(Dim: SubpassData TileImageDataEXT)),
        "the texels of {} have no pointers",
        image.dim
    );
    let lanes = match (image.dim, image.arrayed) {
        (_, 0) => image.plane(),
        (Dim::Dim1D, _) => 2,
        (any!(Dim: Dim2D Cube), _) => 3,
        _ => return Err(fault!("an array of {} images has no texel pointers", image.dim)),
    };
    m.value_is(coordinate, INT.vec(lanes))?;
    coordinate_width(m, coordinate)?;
    m.value_is(sample, INT)?;
    ensure!(
        image.multisampled != 0 || m.constant(sample) == Some(0),
        "the image has one sample, so %{sample} must be the constant 0"
    );
    ensure!(!m.is_vulkan() || is_halves
        || matches!(image.format, any!(ImageFormat: R64i R64ui R32f R32i R32ui)),
        ["OpImageTexelPointer-04658"]
        "in Vulkan, atomics can't work on the format {}", image.format);
    Ok(())
}
