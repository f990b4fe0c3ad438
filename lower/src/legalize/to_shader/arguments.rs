//! Makes bindings, push constants and specialisation constants of a kernel's arguments, under their own names.

use super::built_ins::{Constants, FIRST_LOCAL};
use super::images::Handle;
use crate::KernelArgument;
use crate::legalize::untyped::cells::{Buffers, block_of, declare};
use crate::legalize::untyped::layout::{Extent, Layouts};
use crate::legalize::untyped::webs::has_pointer;
use crate::support::{Synth, filtered, unsupported};
use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::analysis::CallGraph;
use spirl_ir::spv::{Decoration, FunctionParameterAttribute as Given, StorageClass};
use spirl_ir::{
    Api, Attribute, Context, Decorations, Error, Func, Function, Member, Module, Name, OpData, OpKind, Type,
    TypeKind, Value,
};

/// The size of a `local` argument that the host does not specialise.
const DEFAULT_LOCAL_BYTES: u32 = 1024;

/// How each argument of a kernel is given to the shader that it becomes.
pub fn passing(module: &Module, entry: Func) -> Result<Vec<KernelArgument>, Error> {
    let is_local = |func: &Function, param: Value| {
        module.cx.storage_class(func[param].ty) == Some(StorageClass::Workgroup)
    };
    let earlier = module.entry_points.iter().take_while(|it| it.func != entry).map(|it| &module[it.func]);
    let taken =
        earlier.flat_map(|func| func.params().iter().filter(move |&&param| is_local(func, param))).count();
    let first_local = Constants::new(&module.cx).first_id + FIRST_LOCAL + taken as u32;
    let (func, cx, layouts) = (&module[entry], &module.cx, Layouts::new(&module.cx, true));
    let (mut bindings, mut ids, mut end) = (0.., first_local.., 0u32);
    // A pointer that lies in a buffer is a device address, and the arguments that it may point into must be too.
    let links = |&param: &Value| {
        cx.as_pointer(func[param].ty)
            .is_some_and(|(class, held)| class != StorageClass::Workgroup && has_pointer(cx, held))
    };
    let takes_addresses = (module.env.api() != Api::Vulkan || Buffers::new(module).has_addresses)
        && (func.params().iter().any(links) || stores_addresses(module, entry));
    let one = |(position, &param): (usize, &Value)| {
        let ty = func[param].ty;
        let refusal = || {
            let message =
                format!("Vulkan can't pass `{}`, a `{}`", name(cx, func, position), cx.type_name(ty));
            unsupported(message)
                .with_help("pass numbers by value, and each pointer as an argument of its own")
        };
        let mut push = |extent: Extent| {
            let offset = end.checked_next_multiple_of(extent.align).ok_or_else(refusal)?;
            let past =
                offset.checked_add(extent.size).and_then(|it| it.checked_next_multiple_of(extent.align));
            end = past.ok_or_else(refusal)?;
            Ok::<_, Error>(offset)
        };
        Ok(match (cx.storage_class(ty), cx.type_kind(ty)) {
            (Some(StorageClass::CrossWorkgroup | StorageClass::UniformConstant), _) if takes_addresses => {
                KernelArgument::Address { offset: push(layouts.extent(ty).ok_or_else(refusal)?)? }
            }
            (Some(StorageClass::CrossWorkgroup | StorageClass::UniformConstant), _)
            | (_, TypeKind::Image(_) | TypeKind::Sampler) => {
                KernelArgument::Buffer { set: 0, binding: bindings.next().unwrap_or(0) }
            }
            (Some(StorageClass::Workgroup), _) => KernelArgument::Local { spec_id: ids.next().unwrap_or(0) },
            (Some(StorageClass::Function) | None, _) => {
                let held = by_value(cx, ty);
                let extent = layouts.extent(held).filter(|_| is_numbers(cx, held)).ok_or_else(refusal)?;
                let align = natural_align(cx, &layouts, held, &mut FxHashMap::default()).unwrap_or(1);
                KernelArgument::PushConstant { offset: push(Extent { align, ..extent })?, size: extent.size }
            }
            _ => return Err(refusal()),
        })
    };
    func.params().iter().enumerate().map(one).collect()
}

/// Whether a kernel puts a `global` pointer, or its number, into `global` memory, where the next kernel may find it.
fn stores_addresses(module: &Module, entry: Func) -> bool {
    let cx = &module.cx;
    let stores = |func: &Function, op: &OpData| {
        let class = |value| cx.storage_class(func.type_of(cx, value));
        let is_global =
            |value| matches!(class(value), Some(StorageClass::CrossWorkgroup | StorageClass::Generic));
        match (op.kind, &*op.operands) {
            (OpKind::Store, &[pointer, value, ..])
                if class(pointer) == Some(StorageClass::CrossWorkgroup) =>
            {
                let conversion =
                    func.def_op(value).map(|it| &func[it]).filter(|it| it.kind == OpKind::ConvertPtrToU);
                is_global(conversion.map_or(value, |it| it.operands[0]))
            }
            // A struct is copied as bytes, through a cast of such a pointer.
            _ => op
                .result()
                .and_then(|it| cx.as_pointer(func[it].ty))
                .is_some_and(|(class, held)| class == StorageClass::CrossWorkgroup && has_pointer(cx, held)),
        }
    };
    let reached = CallGraph::without_effects(module).reachable([entry]);
    reached.keys().any(|id| module[id].ops_unordered().any(|(_, op)| stores(&module[id], op)))
}

/// The alignment that a type would have if it were not packed. `None` if packing has moved some part off its own.
fn natural_align(cx: &Context, layouts: &Layouts, ty: Type, known: &mut FxHashMap<Type, u32>) -> Option<u32> {
    let count = match cx.type_kind(ty) {
        _ if known.contains_key(&ty) => return Some(known[&ty]),
        TypeKind::Struct { members } => members.len() as u32,
        TypeKind::Array { .. } => 1,
        _ => return Some(layouts.extent(ty)?.align),
    };
    let mut most = 1;
    for index in 0..count {
        let (part, offset) = layouts.part(cx, ty, index)?;
        let align = natural_align(cx, layouts, part, known)?;
        (offset | layouts.extent(part)?.size).is_multiple_of(align).then_some(())?;
        most = most.max(align);
    }
    Some(*known.entry(ty).or_insert(most))
}

/// What stands for a `ty` among the push constants: its own type, or its bytes if Vulkan can't lay that out.
fn pushed_type(cx: &mut Context, layouts: &Layouts, ty: Type) -> Type {
    match (natural_align(cx, layouts, ty, &mut FxHashMap::default()), layouts.extent(ty)) {
        (None, Some(Extent { size, .. })) => {
            let length = cx.u32(size);
            cx.intern_type(TypeKind::Array { element: Type::U8, length, stride: None })
        }
        _ => ty,
    }
}

/// A struct is given as a pointer to a private copy.
fn by_value(cx: &Context, ty: Type) -> Type {
    cx.as_pointer(ty).map_or(ty, |(_, pointee)| pointee)
}

fn is_numbers(cx: &Context, ty: Type) -> bool {
    !leaves(cx, ty)
        .into_iter()
        .any(|it| matches!(cx.type_kind(it), TypeKind::Bool | TypeKind::Pointer { .. }))
}

/// The types within a type that are no struct, array or vector, each once.
fn leaves(cx: &Context, ty: Type) -> Vec<Type> {
    let (mut pending, mut seen, mut found) = (vec![ty], FxHashSet::default(), Vec::new());
    while let Some(ty) = pending.pop() {
        match cx.type_kind(ty) {
            kind @ (TypeKind::Struct { .. } | TypeKind::Array { .. } | TypeKind::Vector { .. }) => {
                cx.for_each_inner_type(kind, |inner| pending.extend(seen.insert(inner).then_some(inner)))
            }
            _ => found.push(ty),
        }
    }
    found
}

fn name(cx: &Context, func: &Function, position: usize) -> String {
    let own = func[func.params()[position]].name.map(|name| cx.name(name)).filter(|name| !name.is_empty());
    own.map_or_else(|| format!("arg{position}"), str::to_owned)
}

fn is_given(cx: &Context, list: Decorations, how: Given) -> bool {
    cx.decorations(list).iter().any(|it| it.kind == Decoration::FuncParamAttr && *it.literals == [how.0])
}

/// Makes a function copy what it is given `ByVal`, so that it can be inlined as any other.
pub fn copy_by_value(module: &mut Module, id: Func) {
    let (func, cx) = module.edit(id);
    let Some(first) = func[func.entry()].first() else { return };
    for param in func.params().to_vec() {
        if is_given(cx, func[param].decorations, Given::ByVal) && cx.as_pointer(func[param].ty).is_some() {
            func[param].decorations =
                filtered(cx, func[param].decorations, |it| it != Decoration::FuncParamAttr);
            let users: Vec<_> = func.ops().filter(|&op| func[op].operands.contains(&param)).collect();
            let s = Synth::before(func, cx, first);
            let copy = s.local(s.pointee(param), None);
            s.effect(OpKind::Store, &[copy, s.load(param)], &[]);
            for op in users {
                func.operands_mut(op).iter_mut().filter(|it| **it == param).for_each(|it| *it = copy);
            }
        }
    }
}

/// Leaves the function without parameters. Gives its images and samplers, and the variables for all else.
pub fn lower_arguments(
    module: &mut Module,
    id: Func,
    passed: &[KernelArgument],
    constants: &mut Constants,
) -> Result<(Vec<Handle>, Vec<Value>), Error> {
    let (layouts, narrow) = (Layouts::new(&module.cx, true), Buffers::new(module).narrow);
    let (func, cx) = module.edit(id);
    let first = func[func.entry()].first().ok_or_else(|| unsupported("a kernel has no code"))?;
    let is_coherent = func.ops().any(|op| super::sync::orders_buffers(cx, &func[op]));
    let texts: Vec<String> = (0..passed.len()).map(|position| name(cx, func, position)).collect();
    let names: Vec<Name> = texts.iter().map(|text| cx.add_name(text)).collect();
    let params = func.take_params(func.entry());

    let mut members = Vec::new();
    for ((&param, how), &name) in params.iter().zip(passed).zip(&names) {
        let held = by_value(cx, func[param].ty);
        let (offset, ty) = match *how {
            KernelArgument::PushConstant { offset, .. } => {
                let plain = pushed_type(cx, &layouts, held);
                (offset, laid_out(cx, &layouts, plain))
            }
            KernelArgument::Address { offset } => {
                let unit = first_unit(cx, held, narrow);
                (offset, cx.pointer_type(StorageClass::PhysicalStorageBuffer, unit))
            }
            _ => continue,
        };
        members.push(Member { name: Some(name), offset: Some(offset), ..Member::new(ty) });
    }
    let pushed = (!members.is_empty()).then(|| {
        let (name, marks) =
            (cx.add_name("arguments"), cx.intern_decorations(&[Attribute::new(Decoration::Block, &[])]));
        let block = cx.declare_struct(None, marks);
        cx.define_struct(block, members);
        declare(cx, (StorageClass::PushConstant, block), None, Some(name), Decorations::NONE)
    });

    let (mut handles, mut interface, mut member) = (Vec::new(), Vec::from_iter(pushed), 0..);
    for ((&param, how), (&name, text)) in params.iter().zip(passed).zip(names.iter().zip(&texts)) {
        let (ty, given) = (func[param].ty, func[param].decorations);
        let s = Synth::before(func, cx, first);
        let new = match (*how, s.storage(param), pushed) {
            (KernelArgument::Buffer { binding, .. }, None, _) => {
                // It stands for the handle until each use has become a load.
                let value = s.op(OpKind::CopyObject, ty, &[s.cx(|cx| cx.undef(ty))]);
                handles.push(Handle { value, binding, name });
                value
            }
            (KernelArgument::Buffer { binding, .. }, Some(storage), _) => {
                let buffer = s.cx(|cx| {
                    let mut marks = bound_at(binding);
                    let alone = is_given(cx, given, Given::NoAlias);
                    let is_constant =
                        storage == StorageClass::UniformConstant || is_given(cx, given, Given::NoWrite);
                    let wanted = [
                        (!alone, Decoration::Aliased),
                        (is_constant, Decoration::NonWritable),
                        (is_coherent, Decoration::Coherent),
                    ];
                    marks.extend(wanted.into_iter().filter(|it| it.0).map(|it| Attribute::new(it.1, &[])));
                    let (unit, marks) =
                        (first_unit(cx, by_value(cx, ty), narrow), cx.intern_decorations(&marks));
                    let block = block_of(cx, unit, cx.width(unit).unwrap_or(32) / 8, Decoration::Block);
                    declare(cx, (StorageClass::StorageBuffer, block), None, Some(name), marks)
                });
                interface.push(buffer);
                s.op(OpKind::Bitcast, ty, &[buffer])
            }
            (KernelArgument::Local { spec_id }, ..) => {
                let bytes = s.cx(|cx| {
                    let length = constants.declare(cx, spec_id, text, DEFAULT_LOCAL_BYTES);
                    let array = cx.intern_type(TypeKind::Array { element: Type::U8, length, stride: None });
                    declare(cx, (StorageClass::Workgroup, array), None, Some(name), Decorations::NONE)
                });
                constants.stand_ins.push(bytes);
                s.op(OpKind::Bitcast, ty, &[bytes])
            }
            (KernelArgument::Address { .. }, _, Some(block)) => {
                let address = s.load(s.chain(block, &[s.int(Type::U32, member.next().unwrap_or(0))]));
                s.op(OpKind::Bitcast, ty, &[address])
            }
            (_, storage, block) => {
                let block = block.expect("all other arguments are push constants");
                let value = s.load(s.chain(block, &[s.int(Type::U32, member.next().unwrap_or(0))]));
                let held = s.cx(|cx| by_value(cx, ty));
                let plain = s.cx(|cx| pushed_type(cx, &layouts, held));
                let value =
                    if s.ty(value) == plain { value } else { s.op(OpKind::CopyLogical, plain, &[value]) };
                let copy = || {
                    let copy = s.local(held, None);
                    let seen = s.cx(|cx| cx.pointer_type(StorageClass::Function, plain));
                    s.effect(OpKind::Store, &[s.cast(copy, seen), value], &[]);
                    copy
                };
                match storage {
                    Some(_) => copy(),
                    None if plain != held => s.load(copy()),
                    None => value,
                }
            }
        };
        func.replace(param, new);
    }
    func.resolve_aliases();
    module.update_signature(id, Type::VOID);
    Ok((handles, interface))
}

pub fn bound_at(binding: u32) -> Vec<Attribute<Decoration>> {
    vec![Attribute::new(Decoration::DescriptorSet, &[0]), Attribute::new(Decoration::Binding, &[binding])]
}

/// The number by which the host knows a buffer: the one that its elements are made of, or else a word.
fn first_unit(cx: &Context, pointee: Type, narrow: u32) -> Type {
    let mut numbers = leaves(cx, pointee).into_iter();
    let fits = |&ty: &Type| cx.width(ty).is_some_and(|width| (width / 8) & (narrow | 4 | 8) != 0);
    numbers.next().filter(|only| numbers.next().is_none() && fits(only)).unwrap_or(Type::U32)
}

/// The twin of a type that states OpenCL's offsets and strides.
fn laid_out(cx: &mut Context, layouts: &Layouts, ty: Type) -> Type {
    match cx.type_kind(ty).clone() {
        TypeKind::Array { element, length, .. } => {
            let (stride, element) = (layouts.part_stride(cx, ty), laid_out(cx, layouts, element));
            cx.intern_type(TypeKind::Array { element, length, stride })
        }
        TypeKind::Struct { mut members } => {
            for (member, index) in members.iter_mut().zip(0..) {
                member.offset = layouts.part(cx, ty, index).map(|(_, offset)| offset);
                member.ty = laid_out(cx, layouts, member.ty);
            }
            let twin = cx.declare_struct(cx.type_data(ty).name, Decorations::NONE);
            cx.define_struct(twin, members);
            twin
        }
        _ => ty,
    }
}
