//! Turns a compute shader into a kernel of the Kernel model, if its environment is OpenCL.
//!
//! | shader | kernel |
//! |---|---|
//! | a buffer | a pointer argument, and one for its size if it ends in a runtime array |
//! | push constants | an argument for each scalar |
//! | offsets and strides | pointer arithmetic, so that the host's bytes are the same for both APIs |
//! | private variables, built-ins | locals of the kernel, passed to the functions that use them |
//! | signed types, matrices | unsigned types, arrays of columns |
//! | `GLSL.std.450` | `OpenCL.std` |
//!
//! [`to_shader`](super::to_shader) goes the other way. In between the steps, the module does not verify.

mod ambient;
mod arguments;
mod buffers;
mod built_ins;
mod composites;
mod declarations;
mod math;
mod matrices;
mod packing;
mod refusals;
mod subgroups;
mod sync;

pub use arguments::{KernelArgument, kernel_arguments};
pub use sync::order_as_in_1_2;

use super::drivers::rules::drop_idle_conversions;
use crate::cleanup::{dce::dce, split_aggregates::split_aggregates};
use crate::manager::{Analyses, Reducers, each_function};
use crate::support::{retype, unsupported};
use crate::{Changed, phase};
use arguments::Interface;
use spirl_ir::spv::{ExecutionModel, StorageClass};
use spirl_ir::{
    Api, Context, Decorations, Error, KindSet, Member, Module, OpKind, Provenance, Type, TypeKind,
};

pub fn lower_to_kernel(module: &mut Module) -> Result<Changed, Error> {
    let is_compute = module.entry_points.iter().any(|entry| entry.model == ExecutionModel::GLCompute);
    match (module.env.api(), module.is_kernel() && !is_compute) {
        (Api::OpenCl, false) => {}
        (Api::Vulkan | Api::OpenGl, true) => {
            return Err(unsupported(format!(
                "a module of the Kernel model can't be compiled for {}",
                module.env
            ))
            .with_note("spirl turns compute shaders into kernels, and kernels into shaders for Vulkan")
            .with_help("choose an OpenCL or a Vulkan environment"));
        }
        (_, true) => return math::lower_reversals(module),
        _ => return Ok(false),
    }
    refusals::refuse_the_impossible(module)?;
    if module.cx.declared().any(|it| module.cx.is_debug_information(it)) {
        // It describes the variables and types of a shader, in a set that is meant for shaders.
        crate::cleanup::strip_debug::strip_debug(module)?;
    }
    // The emitter derives all that a kernel needs.
    module.set_provenance(Provenance::Built);
    module.capabilities_mut().clear();
    module.extensions_mut().clear();
    let mut interface = Interface::new(module)?;
    let ambient = ambient::find(module)?;
    sync::lower_ordering(module)?;
    subgroups::lower_subgroups(module)?;
    let mut units = buffers::lower_accesses(module, &mut interface)?;
    retype(module, |cx, ty| kernel_shape(cx, ty, &mut units));
    ambient::pass_as_arguments(module, &interface, ambient)?;
    matrices::lower_matrices(module)?;
    math::lower_math(module)?;
    // Many a conversion was between signs, layouts or pointers that now have one type.
    drop_idle_conversions(module, &const { KindSet::of(&[OpKind::Bitcast, OpKind::CopyLogical]) })?;
    declarations::lower_modes(module)?;
    declarations::drop_shader_marks(module);
    declarations::name_kernels(module);
    crate::support::distinguish_names(module);
    spirl_ir::verify(module)
        .map_err(|error| error.with_note("this is what lowering to a kernel made of it"))?;
    // The locals that stand for built-ins and push constants are written once, so few need stay.
    let analyses = &mut Analyses::default();
    each_function(module, |module, id| {
        analyses.run_on(module, id, split_aggregates)
            | phase::run_on(module, analyses, id, Reducers::PROMOTE_LOCALS.and(Reducers::FOLD))
            | analyses.run_on(module, id, dce)
    });
    composites::lower_composites(module)?;
    Ok(true)
}

fn kernel_shape(cx: &mut Context, ty: Type, units: &mut buffers::Units) -> Option<(TypeKind, Decorations)> {
    let kind = match cx.type_kind(ty).clone() {
        TypeKind::Int { width, .. } => TypeKind::Int { width, signed: false },
        TypeKind::Matrix { column, count } => {
            TypeKind::Array { element: column, length: cx.u32(count), stride: None }
        }
        TypeKind::Array { element, length, .. } => TypeKind::Array { element, length, stride: None },
        TypeKind::Struct { members } => {
            let plain = members.iter().map(|member| Member { name: member.name, ..Member::new(member.ty) });
            TypeKind::Struct { members: plain.collect() }
        }
        TypeKind::Pointer { storage, pointee, .. } => {
            let (storage, pointee) = match storage {
                _ if buffers::is_buffer(storage) => (StorageClass::CrossWorkgroup, units.of(cx, pointee)),
                StorageClass::Private | StorageClass::PushConstant | StorageClass::Input => {
                    (StorageClass::Function, pointee)
                }
                _ => (storage, pointee),
            };
            TypeKind::Pointer { storage, pointee, stride: None }
        }
        _ => return None,
    };
    let old = cx.type_data(ty);
    (kind != old.kind || old.decorations != Decorations::NONE).then_some((kind, Decorations::NONE))
}
