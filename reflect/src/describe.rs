//! Makes the [`Reflection`] of a module.

use super::access::{Accesses, accesses};
use super::requirements::requirements;

use super::{
    Access, Argument, Constant, Dimension, Entry, Field, Reflection, Resource, ResourceKind, Shape, Struct,
    Variable,
};
use spirl_ir::analysis::fold_constants;
use spirl_ir::analysis::{Reach, workgroup_size};
use spirl_ir::layout::Sizes;

use rustc_hash::FxHashMap;
use spirl_ir::analysis::CallGraph;
use spirl_ir::ops::Stages;
use spirl_ir::spv::{BuiltIn, Decoration, Dim, Opcode, StorageClass};
use spirl_ir::{
    Context, Decorations, EntryPoint, GlobalKind, ImageType, Member, Module, Name, Type, TypeKind, Value,
};

/// The interface of a legalised module, with only the capabilities and extensions that it lists.
pub fn describe(mut module: Module) -> Reflection {
    let defaults = fold_constants(&mut module.cx, |_| true);
    let (entries, size_constant) = (module.entry_points.clone(), module.cx.size_constant());
    let size_of = |entry: EntryPoint| {
        workgroup_size(&mut module, entry.func, size_constant)
            .filter(|_| Stages::of(entry.model).intersects(Stages::WORKGROUPS))
    };
    let sizes: Vec<_> = entries.into_iter().map(size_of).collect();
    let (module, cx, graph) = (&module, &module.cx, CallGraph::new(&module));
    let mut describer = Describer {
        module,
        cx,
        sizes: Sizes::new(cx, &defaults),
        accesses: accesses(module, &graph),
        reach: Reach::new(module),
        structs: Vec::new(),
        positions: FxHashMap::default(),
    };

    let (variables, mut resources): (Vec<Value>, Vec<Resource>) =
        cx.declared().filter_map(|value| Some((value, describer.resource(value)?))).unzip();
    let entries = module.entry_points.iter().zip(sizes);
    let entry_points: Vec<Entry> =
        entries.map(|(entry, size)| describer.entry(entry, size, &variables)).collect();
    for &(position, access) in entry_points.iter().flat_map(|entry| &entry.resources) {
        resources[position].access = resources[position].access.and(access);
    }
    let mut structs = Vec::new();
    while let Some(&ty) = describer.structs.get(structs.len()) {
        structs.push(describer.structure(ty));
    }
    Reflection {
        version: module.version(),
        capabilities: module.capabilities().to_vec(),
        extensions: module.extensions().to_vec(),
        vulkan: requirements(module, &describer.reach, &mut describer.sizes),
        entry_points,
        resources,
        constants: cx.declared().filter_map(|value| describer.constant(value)).collect(),
        structs,
    }
}

struct Describer<'a> {
    module: &'a Module,
    cx: &'a Context,
    sizes: Sizes<'a>,
    reach: Reach,
    accesses: Accesses,
    /// The structs that have been named, and where each is in that list.
    structs: Vec<Type>,
    positions: FxHashMap<Type, usize>,
}

impl Describer<'_> {
    fn name(&self, name: Option<Name>) -> Option<String> {
        name.map(|name| self.cx.name(name).to_owned()).filter(|name| !name.is_empty())
    }

    /// The storage class of a variable, and the type that it holds.
    fn held(&self, value: Value) -> Option<(StorageClass, Type)> {
        let global = Some(self.cx.global(value)).filter(|global| global.is_variable())?;
        self.cx.as_pointer(global.ty).or_else(|| {
            match self.cx.global(*global.kind.operands().first()?).kind {
                GlobalKind::Type(ty) => Some((self.cx.storage_class(global.ty)?, ty)),
                _ => None,
            }
        })
    }

    /// The shape of a type, and its element.
    fn shape(&mut self, mut ty: Type) -> (Shape, Type) {
        let (cx, mut dimensions) = (self.cx, Vec::new());
        loop {
            let (element, length, stride) = match *cx.type_kind(ty) {
                TypeKind::Array { element, length, stride } => (element, Some(length), stride),
                TypeKind::RuntimeArray { element, stride } => (element, None, stride),
                _ => break,
            };
            let is_specialized = length.is_some_and(|length| !cx.is_constant(length));
            dimensions.push(Dimension {
                length: length.and_then(|it| self.sizes.number(it)),
                is_specialized,
                stride,
            });
            ty = element;
        }
        let named = cx.as_pointer(ty).map_or(ty, |(_, pointee)| pointee);
        let structure = matches!(cx.type_kind(named), TypeKind::Struct { .. }).then(|| {
            *self.positions.entry(named).or_insert_with(|| {
                self.structs.push(named);
                self.structs.len() - 1
            })
        });
        (Shape { element: cx.type_name(ty), structure, dimensions }, ty)
    }

    fn variable(&mut self, name: Option<Name>, ty: Type, decorations: Decorations) -> Variable {
        let kinds = [Decoration::Location, Decoration::Component, Decoration::BuiltIn];
        let [location, component, built_in] = kinds.map(|kind| self.cx.decoration_word(decorations, kind));
        let semantic = self.cx.decoration(decorations, Decoration::UserSemantic).cloned();
        Variable {
            name: self.name(name),
            shape: self.shape(ty).0,
            location,
            component,
            built_in: built_in.map(BuiltIn),
            semantic: semantic
                .and_then(|it| spirl_ir::grammar::decode_string(&it.literals))
                .map(|(text, _)| text),
        }
    }

    fn structure(&mut self, ty: Type) -> Struct {
        let (cx, data) = (self.cx, self.cx.type_data(ty));
        let members: &[Member] = if let TypeKind::Struct { members } = &data.kind { members } else { &[] };
        let field = |member: &Member| Field {
            variable: self.variable(member.name, member.ty, member.decorations),
            offset: member.offset,
            size: self.sizes.of_member(member).size,
            matrix_stride: cx.decoration_word(member.decorations, Decoration::MatrixStride),
            is_row_major: cx.decoration(member.decorations, Decoration::RowMajor).is_some(),
        };
        let members = members.iter().map(field).collect();
        Struct { name: self.name(data.name), size: self.sizes.of(ty).size, members }
    }

    fn resource(&mut self, value: Value) -> Option<Resource> {
        let (cx, global, (storage, ty)) = (self.cx, self.cx.global(value), self.held(value)?);
        let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding]
            .map(|it| cx.decoration_word(global.decorations, it));
        if binding.is_none()
            && !matches!(
                storage,
                StorageClass::PushConstant | StorageClass::Uniform | StorageClass::StorageBuffer
            )
        {
            return None;
        }
        let (shape, element) = self.shape(ty);
        let data = cx.type_data(element);
        let kind = match storage {
            StorageClass::PushConstant => ResourceKind::PushConstants,
            StorageClass::Uniform if !cx.is_buffer_block(element) => ResourceKind::UniformBuffer,
            StorageClass::Uniform | StorageClass::StorageBuffer => ResourceKind::StorageBuffer,
            _ => handle_kind(cx, element),
        };
        let name = self.name(global.name).or_else(|| self.name(data.name));
        Some(Resource { name, kind, set, binding, shape, access: Access::default() })
    }

    fn entry(&mut self, entry: &EntryPoint, size: Option<[Value; 3]>, resources: &[Value]) -> Entry {
        let (cx, func) = (self.cx, &self.module[entry.func]);
        let used = self.reach.used_by(self.module, entry.func);
        let access = |value: &Value| self.accesses[entry.func].get(value).copied().unwrap_or_default();
        let numbered = |value: &Value| {
            Some((resources.binary_search_by_key(&value.index(), |it| it.index()).ok()?, access(value)))
        };
        let resources = used.iter().filter_map(numbered).collect();
        let mut variables = [&used[..], &entry.interface].concat();
        variables.sort_unstable_by_key(|value| value.index());
        variables.dedup();

        let (mut inputs, mut outputs, mut workgroup_bytes, mut overlaid) = (Vec::new(), Vec::new(), 0, 0);
        for value in variables {
            let global = cx.global(value);
            match self.held(value) {
                Some((StorageClass::Input, ty)) => {
                    inputs.push(self.variable(global.name, ty, global.decorations))
                }
                Some((StorageClass::Output, ty)) => {
                    outputs.push(self.variable(global.name, ty, global.decorations))
                }
                Some((StorageClass::Workgroup, ty))
                    if used.binary_search_by_key(&value.index(), |it| it.index()).is_ok() =>
                {
                    let extent = self.sizes.of(ty);
                    match cx.is_block(ty) {
                        true => overlaid = extent.size.max(overlaid),
                        false => workgroup_bytes = extent.place(workgroup_bytes).saturating_add(extent.size),
                    }
                }
                _ => {}
            }
        }
        let argument = |&param: &Value| Argument {
            name: self.name(func[param].name),
            shape: self.shape(func[param].ty).0,
            access: self.accesses[entry.func].get(&param).copied().unwrap_or_default(),
        };
        let arguments = func.params().iter().map(argument).collect();
        let number = |value| self.sizes.number(value).and_then(|number| u32::try_from(number).ok());
        let id = |value| cx.decoration_word(cx.global(value).decorations, Decoration::SpecId);
        Entry {
            name: entry.name.clone(),
            model: entry.model,
            workgroup_size: size.and_then(|[x, y, z]| Some([number(x)?, number(y)?, number(z)?])),
            workgroup_size_ids: size.map_or([None; 3], |size| size.map(id)),
            workgroup_bytes: workgroup_bytes.saturating_add(overlaid),
            resources,
            inputs,
            outputs,
            arguments,
        }
    }

    fn constant(&self, value: Value) -> Option<Constant> {
        let (cx, global) = (self.cx, self.cx.global(value));
        let GlobalKind::Spec(bits) = global.kind else { return None };
        let default = match cx.number_type(global.ty) {
            Some(number) => number
                .encode_bits(bits)
                .ok()
                .and_then(|it| number.spell(it))
                .unwrap_or_else(|| format!("{bits:#x}")),
            None => (bits != 0).to_string(),
        };
        let id = cx.decoration_word(global.decorations, Decoration::SpecId)?;
        Some(Constant { id, name: self.name(global.name), ty: cx.type_name(global.ty), default })
    }
}

fn handle_kind(cx: &Context, ty: Type) -> ResourceKind {
    match *cx.type_kind(ty) {
        TypeKind::Sampler => ResourceKind::Sampler,
        TypeKind::SampledImage { image } if handle_kind(cx, image) == ResourceKind::SampledImage => {
            ResourceKind::CombinedImageSampler
        }
        TypeKind::SampledImage { image } => handle_kind(cx, image),
        TypeKind::Image(ImageType { dim: Dim::SubpassData, .. }) => ResourceKind::InputAttachment,
        TypeKind::Image(ImageType { dim: Dim::Buffer, sampled: 2, .. }) => ResourceKind::StorageTexelBuffer,
        TypeKind::Image(ImageType { dim: Dim::Buffer, .. }) => ResourceKind::UniformTexelBuffer,
        TypeKind::Image(ImageType { sampled: 2, .. }) => ResourceKind::StorageImage,
        TypeKind::Image(_) => ResourceKind::SampledImage,
        TypeKind::Generic { opcode: Opcode::TypeAccelerationStructureKHR, .. } => {
            ResourceKind::AccelerationStructure
        }
        _ => ResourceKind::Other,
    }
}
