//! What the host passes to a kernel that was a compute shader.
//!
//! The list depends on what the module declares and not on what its code uses, so optimising keeps it.

use crate::support::{error_at_use, unsupported};
use slotmap::SecondaryMap;
use spirl_ir::analysis::CallGraph;
use spirl_ir::layout::{MatrixLayout, step};
use spirl_ir::spv::{Decoration, StorageClass};
use spirl_ir::{Context, Error, ErrorKind, Func, Module, Type, TypeKind, Value};
use std::collections::BTreeMap;

/// SPIR-V's limit on the parameters of a function.
pub const MAX_PARAMS: usize = 255;

/// An argument of the OpenCL kernel that a compute shader is lowered to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum KernelArgument {
    /// The `cl_mem` that takes the place of a binding.
    Buffer { set: u32, binding: u32 },
    /// The size of that buffer in bytes, as a `cl_ulong`, from which the length of its runtime array follows.
    BufferSize { set: u32, binding: u32 },
    /// One scalar of the push constants: these bytes of them.
    PushConstant { offset: u32, size: u32 },
    /// The `cl_mem` that takes the place of the device address at this offset in the push constants.
    Address { offset: u32 },
    /// A kernel's `local` pointer. Its size in bytes is the shader's specialisation constant with this id.
    Local { spec_id: u32 },
}

/// The arguments of the kernel that the compute entry point at `entry` becomes for OpenCL.
///
/// Buffers come in the order of sets and bindings, each followed by its size if it ends in a runtime
/// array. Then come the scalars of the push constants, in the order of their members.
///
/// For an entry point of the Kernel model, they are its own arguments, each as the shader that it becomes takes it.
pub fn kernel_arguments(module: &Module, entry: Func) -> Result<Vec<KernelArgument>, Error> {
    if module
        .entry_points
        .iter()
        .any(|it| it.func == entry && it.model == spirl_ir::spv::ExecutionModel::Kernel)
    {
        return crate::legalize::to_shader::passing(module, entry);
    }
    let (interface, mut arguments) = (Interface::new(module)?, Vec::new());
    for (&(set, binding), slot) in &interface.bindings {
        arguments.push(KernelArgument::Buffer { set, binding });
        arguments.extend(slot.is_open.then_some(KernelArgument::BufferSize { set, binding }));
    }
    arguments.extend(interface.pushes.get(entry).into_iter().flat_map(|push| &push.scalars));
    Ok(arguments)
}

pub(super) struct Interface {
    pub bindings: BTreeMap<(u32, u32), Binding>,
    /// By the function of an entry point.
    pub pushes: SecondaryMap<Func, Push>,
}

#[derive(Default)]
pub(super) struct Binding {
    pub variables: Vec<Value>,
    /// Whether it ends in a runtime array.
    pub is_open: bool,
    /// What stands for its size until that is an argument.
    pub size: Option<Value>,
}

pub(super) struct Push {
    pub variable: Value,
    scalars: Vec<KernelArgument>,
}

impl Interface {
    pub fn new(module: &Module) -> Result<Self, Error> {
        let cx = &module.cx;
        let (mut bindings, mut blocks) = (BTreeMap::<_, Binding>::new(), Vec::new());
        for variable in cx.declared().filter(|&value| cx.global(value).is_variable()) {
            let global = cx.global(variable);
            match cx.as_pointer(global.ty) {
                Some((StorageClass::PushConstant, ty)) => blocks.push((variable, ty)),
                Some((StorageClass::StorageBuffer | StorageClass::Uniform, ty)) => {
                    let word = |kind| cx.decoration_word(global.decorations, kind);
                    let (TypeKind::Struct { members }, Some(binding)) =
                        (cx.type_kind(ty), word(Decoration::Binding))
                    else {
                        let name = cx.global_name(variable);
                        let message =
                            format!("`{name}` is not one buffer at one binding, which an argument must be");
                        return Err(error_at_use(module, variable, ErrorKind::Unsupported, message));
                    };
                    let slot =
                        bindings.entry((word(Decoration::DescriptorSet).unwrap_or(0), binding)).or_default();
                    slot.variables.push(variable);
                    slot.is_open |= members
                        .last()
                        .is_some_and(|it| matches!(cx.type_kind(it.ty), TypeKind::RuntimeArray { .. }));
                }
                _ => {}
            }
        }
        let (graph, mut pushes) = (CallGraph::new(module), SecondaryMap::new());
        for entry in &module.entry_points {
            let reached = graph.reachable([entry.func]);
            let is_used = |variable| {
                reached
                    .keys()
                    .any(|func| module[func].ops_unordered().any(|(_, op)| op.operands.contains(&variable)))
            };
            if let Some(&(variable, ty)) = blocks.iter().find(|block| blocks.len() == 1 || is_used(block.0)) {
                let mut scalars = Vec::new();
                flatten(cx, ty, 0, None, &mut scalars)?;
                pushes.insert(entry.func, Push { variable, scalars });
            }
        }
        Ok(Self { bindings, pushes })
    }
}

fn flatten(
    cx: &Context,
    ty: Type,
    offset: u32,
    matrix: Option<MatrixLayout>,
    scalars: &mut Vec<KernelArgument>,
) -> Result<(), Error> {
    if scalars.len() >= MAX_PARAMS {
        let message =
            format!("the push constants have more scalars than the {MAX_PARAMS} arguments of a kernel");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    match (cx.width(ty), cx.as_pointer(ty)) {
        (Some(width), _) => scalars.push(KernelArgument::PushConstant { offset, size: width / 8 }),
        (_, Some(_)) => scalars.push(KernelArgument::Address { offset }),
        _ => {
            let unknown =
                || unsupported(format!("`{}` in push constants has no fixed layout", cx.type_name(ty)));
            for index in 0..cx.part_count(ty).filter(|&count| count > 0).ok_or_else(unknown)? {
                let step = step(cx, ty, index, matrix).ok_or_else(unknown)?;
                let start =
                    offset.saturating_add(step.offset).saturating_add(index.saturating_mul(step.stride));
                flatten(cx, step.ty, start, step.matrix, scalars)?;
            }
        }
    }
    Ok(())
}
