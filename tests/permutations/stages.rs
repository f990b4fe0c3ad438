//! Builds, verifies, emits and validates each permutation in every stage that it is legal in.
//!
//! A batch is one function that an entry point of each stage calls. Its permutations have the same
//! needs, so that none is valid only by a capability that another brings.

use crate::{ALL, batches, test_each};
use spirl::builder::{Access, Builder};
use spirl::ir::{Cursor, EntryPoint, GlobalKind, OpKind, TypeKind};
use spirl::ops::{Parameter, Permutation, Stages};
use spirl::spv::{
    AddressingModel, Capability, Decoration, Dim, ExecutionMode as Mode, ExecutionModel as Model,
    MemoryModel, StorageClass,
};
use spirl::{Env, Error, Module, Options, Type, Value};
use std::collections::HashMap;

type Modes = &'static [(Mode, &'static [u32])];

/// The entry points that stand for each stage, with the modes that they need.
const ENTRY_POINTS: [(Stages, Model, Modes); 10] = [
    (Stages::VERTEX, Model::Vertex, &[]),
    (Stages::TESSELLATION_CONTROL, Model::TessellationControl, &[(Mode::OutputVertices, &[3])]),
    (Stages::TESSELLATION_EVALUATION, Model::TessellationEvaluation, &[(Mode::Triangles, &[])]),
    (
        Stages::GEOMETRY,
        Model::Geometry,
        &[(Mode::InputPoints, &[]), (Mode::OutputPoints, &[]), (Mode::OutputVertices, &[1])],
    ),
    (Stages::FRAGMENT, Model::Fragment, &[]),
    (Stages::COMPUTE, Model::GLCompute, &[SIZE]),
    (Stages::TASK, Model::TaskEXT, &[SIZE]),
    (
        Stages::MESH,
        Model::MeshEXT,
        &[SIZE, (Mode::OutputPoints, &[]), (Mode::OutputVertices, &[1]), (Mode::OutputPrimitivesEXT, &[1])],
    ),
    (Stages::RAY, Model::RayGenerationKHR, &[]),
    (Stages::QUADS, Model::GLCompute, &[SIZE, (Mode::DerivativeGroupLinearKHR, &[])]),
];
const SIZE: (Mode, &[u32]) = (Mode::LocalSize, &[32, 1, 1]);

#[test]
fn every_permutation_is_valid_in_its_shader_stages() {
    let shaders = ALL.iter().filter(|permutation| permutation.stages().intersects(Stages::SHADERS));
    test_each(&batches(shaders, 1000, needs), |batch| complaints(batch, shader(batch)));
}

#[test]
fn every_permutation_is_valid_in_a_kernel_if_it_is_legal_there() {
    let kernels = ALL.iter().filter(|permutation| permutation.stages().intersects(Stages::KERNEL));
    test_each(&batches(kernels, 1000, needs), |batch| complaints(batch, kernel(batch)));
}

/// What may decide the capabilities of a permutation: those that it lists, and any pointer or image.
fn needs(permutation: &Permutation) -> (String, Vec<Capability>, String) {
    let mut capabilities = permutation.capabilities().to_vec();
    capabilities.sort();
    let first = permutation.description().split_once('(').map_or("", |(_, rest)| rest);
    let is_resource =
        ["ptr<", "image<", "texture<", "storage_image<", "sampled<"].iter().any(|it| first.starts_with(it));
    let family = permutation.name().split('_').next().unwrap_or_default();
    let parts = if first.starts_with("ptr<") { 2 } else { 1 };
    let resource =
        is_resource.then(|| format!("{family} {}", first.split(',').take(parts).collect::<String>()));
    (permutation.stages().to_string(), capabilities, resource.unwrap_or_default())
}

/// The op that stands for a permutation in the binary, if any. The test of values checks what a stand-in computes.
fn emitted_kind(permutation: &Permutation, module: &Module) -> Option<OpKind> {
    let env = module.env;
    let cx = &mut Module::new(env).cx;
    let (signature, kind) = (permutation.signature(cx), permutation.kind()?);
    let first = signature.parameters.first().map(|parameter| parameter.ty);
    Some(match (kind, first.and_then(|ty| cx.width(cx.lanes(ty).0))) {
        (OpKind::BitReverse, _) if module.is_kernel() => return None,
        _ if env.api() != spirl::Api::Vulkan => kind,
        (OpKind::SRem | OpKind::SMod, _) => OpKind::SDiv,
        (OpKind::Bitcast, _) if first == Some(signature.result) => return None,
        (OpKind::FindSMsb, Some(64)) => OpKind::FindUMsb,
        (OpKind::BitFieldInsert | OpKind::BitFieldSExtract | OpKind::BitFieldUExtract, Some(8 | 16 | 64)) => {
            OpKind::ShiftLeftLogical
        }
        _ => kind,
    })
}

fn complaints(batch: &[&Permutation], module: Result<Module, Error>) -> Vec<String> {
    let test = || {
        let mut module = module.map_err(|error| error.to_string())?;
        let words = spirl::compile(&mut module, &Options::new()).map_err(|error| error.to_string())?;
        spirl_testkit::verdict(&words, module.env.name()).unwrap_or(Ok(()))?;
        let read = spirl::read(&words).map_err(|error| error.to_string())?;
        let mut counts = HashMap::<OpKind, isize>::new();
        let ops = read.funcs().iter().flat_map(|&func| read[func].ops_unordered());
        ops.for_each(|(_, op)| *counts.entry(op.kind).or_default() += 1);
        for permutation in batch {
            let Some(kind) = emitted_kind(permutation, &module) else { continue };
            let left = counts.entry(kind).or_default();
            *left -= 1;
            if *left < 0 {
                return Err(format!("`{}` did not reach the binary", permutation.name()));
            }
            let is_declared = |&needed: &Capability| read.capabilities().iter().any(|it| it.implies(needed));
            if let Some(missing) = permutation.capabilities().iter().find(|needed| !is_declared(needed)) {
                return Err(format!("{missing} is not declared"));
            }
        }
        Ok(())
    };
    test().err().map(|complaint| format!("the batch of {}: {complaint}", batch[0])).into_iter().collect()
}

fn shader(batch: &[&Permutation]) -> Result<Module, Error> {
    let b = Builder::new(Env::VULKAN_1_3);
    let parameters = || batch.iter().flat_map(|permutation| b.signature_of(permutation).parameters);
    let pushed: Vec<Type> = parameters()
        .filter_map(|parameter| match b.type_kind(parameter.ty) {
            TypeKind::Pointer { storage: StorageClass::PushConstant, pointee, .. } => Some(pointee),
            _ => None,
        })
        .collect();
    let names: Vec<_> = (0..pushed.len()).map(|index| format!("member{index}")).collect();
    let push =
        (!pushed.is_empty()).then(|| b.push_constants(names.iter().map(String::as_str).zip(pushed.clone())));
    let mut inputs = 0..;
    let body = b.function("body", [], Type::VOID, |[]| {
        build(&b, batch, |storage, pointee, access| match storage {
            StorageClass::StorageBuffer => b.at(b.buffer("buffer", pointee, access), 0),
            StorageClass::Uniform => {
                b.at(b.uniform("uniform", b.structure("Uniform", [("value", pointee)])), 0)
            }
            StorageClass::PushConstant => {
                b.at(push.unwrap(), pushed.iter().position(|&ty| ty == pointee).unwrap())
            }
            StorageClass::Input => b.input("input", inputs.next().unwrap(), pointee),
            _ => b.global_variable("global", storage, pointee),
        });
    });
    for (index, (_, model, modes)) in
        ENTRY_POINTS.iter().enumerate().filter(|(_, it)| it.0.intersects(batch[0].stages()))
    {
        let entry = b.entry_point(&format!("main{index}"), *model, || _ = b.call(body, ()));
        modes.iter().for_each(|&(mode, parameters)| b.execution_mode(entry, mode, parameters));
        // Without this, a test for NaN or infinity gives way to one of the bits.
        [16u32, 32, 64]
            .iter()
            .for_each(|&width| b.execution_mode(entry, Mode::SignedZeroInfNanPreserve, width));
    }
    b.finish()
}

/// The builder starts only shaders, so the frame of a kernel is made by hand.
fn kernel(batch: &[&Permutation]) -> Result<Module, Error> {
    let mut module = Module::new(Env::SPV_1_6);
    module.set_addressing(AddressingModel::Physical64);
    module.set_memory_model(MemoryModel::OpenCL);
    let func = module.add_function(&[], Type::VOID);
    module.entry_points.push(EntryPoint {
        name: "main".into(),
        model: Model::Kernel,
        func,
        interface: Vec::new(),
    });
    let mut shared = HashMap::new();
    for permutation in batch {
        for Parameter { ty, .. } in permutation.signature(&mut module.cx).parameters {
            if let Some((StorageClass::Workgroup, pointee)) = module.cx.as_pointer(ty) {
                shared
                    .entry(pointee)
                    .or_insert_with(|| module.cx.declare(ty, GlobalKind::Variable { initializer: None }));
            }
        }
    }
    let (func, cx) = module.edit(func);
    Cursor::new(func, cx).build(|b| {
        build(b, batch, |_, pointee, _| shared[&pointee]);
        b.ret(());
    })?;
    Ok(module)
}

/// Builds each permutation on operands of the right types. `global` gives a pointer outside the function.
fn build(b: &Builder, batch: &[&Permutation], mut global: impl FnMut(StorageClass, Type, Access) -> Value) {
    let mut resources = HashMap::new();
    for permutation in batch {
        let operand = |Parameter { ty, is_constant, is_read_only, test_value, .. }| {
            let access = if is_read_only { Access::Read } else { Access::ReadWrite };
            let mut resource =
                |make: &mut dyn FnMut() -> Value| *resources.entry((ty, is_read_only)).or_insert_with(make);
            match b.type_kind(ty) {
                TypeKind::Pointer { storage: StorageClass::Function, pointee, .. } => b.var_of(pointee),
                TypeKind::Pointer { storage, pointee, .. } => {
                    resource(&mut || global(storage, pointee, access))
                }
                TypeKind::Image(image) if image.dim == Dim::SubpassData => b.load(resource(&mut || {
                    b.decorate(b.descriptor("input", ty), Decoration::InputAttachmentIndex, 0)
                })),
                TypeKind::Image(image) if image.sampled == 2 => {
                    b.load(resource(&mut || b.image("image", image, access)))
                }
                TypeKind::Image(_) | TypeKind::SampledImage { .. } => {
                    b.load(resource(&mut || b.descriptor("texture", ty)))
                }
                _ if is_constant || test_value.is_some() => b.constant(ty, test_value.unwrap_or(1.0) as u32),
                _ => b.undef(ty),
            }
        };
        let operands: Vec<_> = b.signature_of(permutation).parameters.into_iter().map(operand).collect();
        if permutation.kind().unwrap().is_terminator() {
            b.if_then(b.undef(Type::BOOL), || _ = b.permutation(permutation, &operands));
        } else {
            b.permutation(permutation, &operands);
        }
    }
}
