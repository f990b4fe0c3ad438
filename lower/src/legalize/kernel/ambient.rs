//! Makes locals of what every function of a shader can name: buffers, push constants, built-ins and
//! variables. The kernel defines them, and each function gets those that it needs as parameters.

use super::arguments::{Interface, MAX_PARAMS};
use super::built_ins::{built_in, subgroup_lanes};
use super::subgroups::{has_subgroups, way_to_subgroups};
use crate::support::{Synth, error_at_use};
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use spirl_ir::analysis::CallGraph;
use spirl_ir::spv::{BuiltIn, Decoration, StorageClass};
use spirl_ir::{Error, ErrorKind, Func, Module, Name, OpKind, Place, Type, TypeKind, Value};
use std::collections::BTreeSet;

/// Where a kernel gets a module-level value of the shader from.
#[derive(Clone, Copy)]
pub enum Source {
    Argument,
    Initializer,
    BuiltIn(BuiltIn),
    /// It stays in the module, but only the kernel names it: in any other function, PoCL takes it for another.
    Workgroup,
}

/// The variables that a kernel or its callees can't name. It needs the shader's storage classes.
pub fn find(module: &Module) -> Result<Vec<(Value, Source)>, Error> {
    let (cx, mut found) = (&module.cx, Vec::new());
    for value in cx.declared().filter(|&value| cx.global(value).is_variable()) {
        let built_in = cx.decoration_word(cx.global(value).decorations, Decoration::BuiltIn).map(BuiltIn);
        let source = match (cx.storage_class(cx.global(value).ty), built_in) {
            (Some(StorageClass::Workgroup), _) => Source::Workgroup,
            (Some(StorageClass::Private), _) => Source::Initializer,
            (
                _,
                Some(
                    it @ (BuiltIn::GlobalInvocationId
                    | BuiltIn::LocalInvocationId
                    | BuiltIn::LocalInvocationIndex),
                ),
            ) => Source::BuiltIn(it),
            (_, Some(it @ (BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups | BuiltIn::WorkgroupSize))) => {
                Source::BuiltIn(it)
            }
            (_, Some(it)) if subgroup_lanes(it).is_some() && has_subgroups(module) => Source::BuiltIn(it),
            (Some(StorageClass::Input), _) => {
                let what = built_in
                    .map_or_else(|| format!("the input `{}`", cx.global_name(value)), |it| it.to_string());
                let message = format!("{what} can't be lowered for {}", module.env);
                let error = error_at_use(module, value, ErrorKind::Unsupported, message);
                return Err(match built_in.and_then(subgroup_lanes) {
                    Some(_) => error.with_help(way_to_subgroups()),
                    None => error,
                });
            }
            _ => Source::Argument,
        };
        found.push((value, source));
    }
    Ok(found)
}

pub(super) fn pass_as_arguments(
    module: &mut Module,
    interface: &Interface,
    mut ambient: Vec<(Value, Source)>,
) -> Result<(), Error> {
    ambient.extend(interface.bindings.values().filter_map(|binding| Some((binding.size?, Source::Argument))));
    let (needs, mut built_ins) = (needs(module, &ambient)?, FxHashMap::default());
    for id in module.funcs().to_vec() {
        let is_entry = module.entry_points.iter().any(|entry| entry.func == id);
        let (func, cx) = module.edit(id);
        let Some(first) = func[func.entry()].first() else { continue };
        let s = Synth::before(func, cx, first);
        let mut locals = if is_entry { arguments(&s, interface, id) } else { FxHashMap::default() };
        for &(value, source) in needs[id].iter().map(|&index| &ambient[index]) {
            let global = s.cx(|cx| cx.global(value).clone());
            let local = match source {
                _ if !is_entry => add_param(&s, global.ty, global.name),
                Source::Argument => match locals.get(&value) {
                    Some(&argument) => s.cast(argument, global.ty),
                    None => return s.refuse("an entry point can use only one set of push constants"),
                },
                Source::Workgroup => continue,
                Source::Initializer => s.op(OpKind::Variable, global.ty, global.kind.operands()),
                Source::BuiltIn(it) => s.op(OpKind::Variable, global.ty, &[built_in(&s, it, &mut built_ins)]),
            };
            s.edit(|cursor, _| cursor.func[local].name = cursor.func[local].name.or(global.name));
            locals.insert(value, local);
        }
        let (func, cx) = module.edit(id);
        for op in func.ops_unordered_mut() {
            let callee = op
                .operands
                .first()
                .filter(|_| op.kind == OpKind::FunctionCall)
                .and_then(|&it| cx.as_function(it));
            op.operands
                .extend(callee.into_iter().flat_map(|callee| &needs[callee]).map(|&index| ambient[index].0));
            op.operands
                .iter_mut()
                .for_each(|operand| *operand = locals.get(operand).copied().unwrap_or(*operand));
        }
        if func.params().len() > MAX_PARAMS {
            return Err(too_many(module, id));
        }
        module.update_signature(id, module[id].result_type());
    }
    ambient.retain(|(_, source)| !matches!(source, Source::Workgroup));
    ambient.iter().for_each(|&(value, _)| module.cx.erase_global(value));
    Ok(())
}

/// For each function, the positions in `ambient` of what it or its callees use.
fn needs(module: &Module, ambient: &[(Value, Source)]) -> Result<SecondaryMap<Func, BTreeSet<usize>>, Error> {
    let positions: FxHashMap<Value, usize> = ambient.iter().map(|it| it.0).zip(0..).collect();
    let (graph, mut needs) = (CallGraph::new(module), SecondaryMap::new());
    let mut callers: SecondaryMap<Func, Vec<Func>> =
        module.funcs().iter().map(|&func| (func, Vec::new())).collect();
    let mut pending = Vec::new();
    for &func in module.funcs() {
        needs.insert(func, BTreeSet::new());
        graph.callees(func).for_each(|callee| callers[callee].push(func));
        let operands = module[func].ops().flat_map(|op| &module[func][op].operands);
        pending.extend(operands.filter_map(|operand| Some((func, *positions.get(operand)?))));
    }
    while let Some((func, position)) = pending.pop() {
        if needs[func].insert(position) {
            pending.extend(callers[func].iter().map(|&caller| (caller, position)));
            if needs[func].len() > MAX_PARAMS && !callers[func].is_empty() {
                return Err(too_many(module, func));
            }
        }
    }
    Ok(needs)
}

fn too_many(module: &Module, func: Func) -> Error {
    let name = module[func].name.map_or("(unnamed)", |name| module.cx.name(name)).to_owned();
    let message = format!("in a kernel, `{name}` would have more than {MAX_PARAMS} parameters");
    Error::new(ErrorKind::Limit, message).at(Place::Function { name })
}

fn add_param(s: &Synth, ty: Type, name: Option<Name>) -> Value {
    s.edit(|cursor, _| {
        let param = cursor.func.add_param(cursor.func.entry(), ty);
        cursor.func[param].name = name;
        param
    })
}

/// Gives a kernel its parameters, and returns what stands for each buffer, size and block of push constants.
fn arguments(s: &Synth, interface: &Interface, entry: Func) -> FxHashMap<Value, Value> {
    let mut locals = FxHashMap::default();
    for binding in interface.bindings.values() {
        let first = s.cx(|cx| cx.global(binding.variables[0]).clone());
        let pointer = add_param(s, first.ty, first.name);
        locals.extend(binding.variables.iter().map(|&variable| (variable, pointer)));
        if binding.is_open {
            let name = s.cx(|cx| first.name.map(|name| cx.add_name(&format!("{}_size", cx.name(name)))));
            locals.extend(binding.size.zip(Some(add_param(s, Type::U64, name))));
        }
    }
    if let Some(push) = interface.pushes.get(entry) {
        let contents = from_scalars(s, s.pointee(push.variable), None);
        locals.insert(push.variable, s.op(OpKind::Variable, s.ty(push.variable), &[contents]));
    }
    locals
}

/// A value made of one new parameter for each of its scalars.
fn from_scalars(s: &Synth, ty: Type, name: Option<Name>) -> Value {
    let Some(count) = s.cx(|cx| cx.part_count(ty)) else { return add_param(s, ty, name) };
    let kind = s.kind_of(ty);
    let part = |index: u32| {
        let own = if let TypeKind::Struct { members } = &kind { members[index as usize].name } else { name };
        from_scalars(s, s.part_type(ty, index), own)
    };
    s.construct(ty, &(0..count).map(part).collect::<Vec<_>>())
}
