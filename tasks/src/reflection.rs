//! What a host must know of a module, as JSON. `docs/linking.md` lists the fields.

use serde_json::{Map, Value as Json, json};
use spirl::reflect::{Access, Constant, Entry, Field, Reflection, Resource, ResourceKind, Shape, Variable};
use spirl::{KernelArgument, Module, Options};

use crate::flags::Selection;
use crate::{Failure, Source};

pub fn reflect(source: &Source, selection: &Selection) -> Result<Json, Failure> {
    let mut module = source.module()?;
    let selected = selection.apply(Options::new()).leading_passes().run(&mut module);
    let reflection =
        selected.and_then(|()| spirl::reflect(&module)).map_err(|error| source.blame_op(error))?;
    Ok(module_json(&reflection, &module))
}

/// How the shader that a kernel becomes takes an argument.
fn passed(argument: &KernelArgument) -> Json {
    match *argument {
        KernelArgument::Buffer { set, binding } => json!({ "as": "binding", "set": set, "binding": binding }),
        KernelArgument::PushConstant { offset, size } => {
            json!({ "as": "push_constant", "offset": offset, "size": size })
        }
        KernelArgument::Address { offset } => json!({ "as": "address", "offset": offset }),
        KernelArgument::Local { spec_id } => json!({ "as": "local_size", "constant": spec_id }),
        _ => Json::Null,
    }
}

/// The fields of several objects, without those that are null.
fn merged<const N: usize>(objects: [Json; N]) -> Json {
    let fields =
        objects.into_iter().filter_map(|it| if let Json::Object(fields) = it { Some(fields) } else { None });
    fields.flatten().filter(|(_, value)| !value.is_null()).collect::<Map<_, _>>().into()
}

fn list<T>(items: &[T], to_json: impl FnMut(&T) -> Json) -> Json {
    items.iter().map(to_json).collect()
}

fn module_json(module: &Reflection, code: &Module) -> Json {
    let places = |func| {
        code.is_kernel().then(|| spirl::kernel_arguments(code, func).ok()).flatten().unwrap_or_default()
    };
    let entries =
        module.entry_points.iter().zip(&code.entry_points).map(|(it, own)| entry(it, &places(own.func)));
    json!({
        "version": module.version.to_string(),
        "capabilities": list(&module.capabilities, |capability| capability.to_string().into()),
        "extensions": module.extensions,
        "vulkan": list(&module.vulkan, |it| json!({ "reason": it.reason, "any_of": it.any_of })),
        "entry_points": entries.collect::<Json>(),
        "resources": list(&module.resources, resource),
        "constants": list(&module.constants, constant),
        "structs": list(&module.structs, |it| merged([json!({ "name": it.name, "size": it.size, "members": list(&it.members, field) })])),
    })
}

fn entry(entry: &Entry, places: &[KernelArgument]) -> Json {
    let workgroup = entry
        .workgroup_size
        .map(|size| json!({ "workgroup_size": size, "workgroup_size_ids": entry.workgroup_size_ids }));
    let mut places = places.iter().map(passed);
    let arguments = list(&entry.arguments, |it| {
        merged([
            json!({ "name": it.name }),
            shape(&it.shape),
            access(it.access),
            json!({ "on_vulkan": places.next() }),
        ])
    });
    merged([
        json!({ "name": entry.name, "model": entry.model.to_string() }),
        workgroup.into(),
        json!({
            "workgroup_bytes": entry.workgroup_bytes,
            "resources": list(&entry.resources, |&(position, how)| merged([json!({ "resource": position }), access(how)])),
            "inputs": list(&entry.inputs, variable),
            "outputs": list(&entry.outputs, variable),
            "arguments": arguments,
        }),
    ])
}

fn access(access: Access) -> Json {
    json!({ "reads": access.reads, "writes": access.writes })
}

fn resource(resource: &Resource) -> Json {
    let kind = match resource.kind {
        ResourceKind::PushConstants => "push_constants",
        ResourceKind::UniformBuffer => "uniform_buffer",
        ResourceKind::StorageBuffer => "storage_buffer",
        ResourceKind::Sampler => "sampler",
        ResourceKind::SampledImage => "sampled_image",
        ResourceKind::CombinedImageSampler => "combined_image_sampler",
        ResourceKind::StorageImage => "storage_image",
        ResourceKind::UniformTexelBuffer => "uniform_texel_buffer",
        ResourceKind::StorageTexelBuffer => "storage_texel_buffer",
        ResourceKind::InputAttachment => "input_attachment",
        ResourceKind::AccelerationStructure => "acceleration_structure",
        _ => "other",
    };
    let head =
        json!({ "name": resource.name, "kind": kind, "set": resource.set, "binding": resource.binding });
    merged([head, shape(&resource.shape), access(resource.access)])
}

fn shape(shape: &Shape) -> Json {
    let dimensions = list(&shape.dimensions, |it| {
        merged([
            json!({ "length": it.length, "specialized": it.is_specialized.then_some(true), "stride": it.stride }),
        ])
    });
    json!({ "type": shape.element, "struct": shape.structure, "array": (!shape.dimensions.is_empty()).then_some(dimensions) })
}

fn variable(variable: &Variable) -> Json {
    let built_in = variable.built_in.map(|built_in| built_in.to_string());
    let place = json!({ "location": variable.location, "component": variable.component, "built_in": built_in, "semantic": variable.semantic });
    merged([json!({ "name": variable.name }), shape(&variable.shape), place])
}

fn field(field: &Field) -> Json {
    let matrix =
        json!({ "matrix_stride": field.matrix_stride, "row_major": field.is_row_major.then_some(true) });
    merged([variable(&field.variable), json!({ "offset": field.offset, "size": field.size }), matrix])
}

fn constant(constant: &Constant) -> Json {
    // Infinities and NaNs have no spelling in JSON, and stay text.
    let default = constant.default.parse::<Json>().unwrap_or_else(|_| constant.default.as_str().into());
    merged([json!({ "id": constant.id, "name": constant.name, "type": constant.ty, "default": default })])
}
