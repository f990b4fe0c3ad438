//! Converts what only one of Vulkan and OpenGL has, where the other has something of the same meaning.
//!
//! A variable without such a form is erased if nothing uses it, and is otherwise an error. What shows in a
//! capability, such as a rectangle image, is the emitter's to refuse.

use crate::Changed;
use crate::support::{error_at_use, filtered, forget_in_debug_information, has_decoration, retype};
use rustc_hash::FxHashSet;
use spirl_ir::analysis::Reach;
use spirl_ir::rules::built_ins::{Counterpart, counterpart};
use spirl_ir::spv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};
use spirl_ir::{Api, Attribute, Contents, Context, Error, ErrorKind, Module, TypeKind, Value};

enum Remedy {
    Rename(BuiltIn),
    /// It loses its `Location`, and is in set 0 unless it names one.
    Bind,
    /// What it is, and a way out.
    None(&'static str, &'static str),
}

pub fn move_between_apis(module: &mut Module) -> Result<Changed, Error> {
    let api = module.env.api();
    if !matches!(api, Api::Vulkan | Api::OpenGl) {
        return Ok(false);
    }
    let changed = api == Api::Vulkan && (move_origins(module)? | drop_shared_layouts(module));
    let cx = &module.cx;
    // Ray tracing has an `InstanceId` of its own.
    let has_vertices = module.entry_points.iter().any(|entry| entry.model == ExecutionModel::Vertex);
    let misfits: Vec<_> =
        cx.declared().filter_map(|it| Some((it, remedy(cx, api, has_vertices, it)?))).collect();
    if misfits.is_empty() {
        return Ok(changed);
    }
    let reach = Reach::new(module);
    let used_by = |is_wanted: &dyn Fn(ExecutionModel) -> bool| -> FxHashSet<Value> {
        let entries = module.entry_points.iter().filter(|entry| is_wanted(entry.model));
        reach.variables(cx, entries.map(|entry| module[entry.func].value())).into_iter().collect()
    };
    let (of_vertices, of_others) =
        (used_by(&|it| it == ExecutionModel::Vertex), used_by(&|it| it != ExecutionModel::Vertex));
    let used: FxHashSet<Value> =
        reach.variables(cx, module.funcs().iter().map(|&it| module[it].value())).into_iter().collect();
    let mut erased = FxHashSet::default();
    for (variable, remedy) in misfits {
        let cx = &mut module.cx;
        let old = cx.global(variable).decorations;
        let (dropped, added) = match remedy {
            _ if cx.built_in(variable).is_some()
                && of_others.contains(&variable)
                && !of_vertices.contains(&variable) =>
            {
                continue;
            }
            Remedy::Rename(built_in) => {
                (Decoration::BuiltIn, Attribute::new(Decoration::BuiltIn, &[built_in.0]))
            }
            Remedy::Bind => (
                Decoration::Location,
                Attribute::new(
                    Decoration::DescriptorSet,
                    &[cx.decoration_word(old, Decoration::DescriptorSet).unwrap_or(0)],
                ),
            ),
            Remedy::None(what, help) if used.contains(&variable) => {
                let message =
                    format!("`{}` is {what}, which {} does not have", cx.global_name(variable), module.env);
                return Err(error_at_use(module, variable, ErrorKind::Unsupported, message).with_help(help));
            }
            Remedy::None(..) => {
                erased.insert(variable);
                continue;
            }
        };
        let others = filtered(cx, old, |kind| kind != dropped && kind != added.kind);
        cx.declared_mut(variable).decorations = cx.with_decoration(others, added);
    }
    module.entry_points.iter_mut().for_each(|entry| entry.interface.retain(|it| !erased.contains(it)));
    forget_in_debug_information(&mut module.cx, |_, value| erased.contains(&value));
    for id in module.funcs().to_vec() {
        module[id].retain_records(|record| !record.operands.iter().any(|it| erased.contains(it)));
    }
    erased.iter().for_each(|&variable| module.cx.erase_global(variable));
    Ok(true)
}

/// What must become of a variable, if it can't stay as it is.
#[inline]
fn remedy(cx: &Context, api: Api, has_vertices: bool, variable: Value) -> Option<Remedy> {
    let global = cx.global(variable);
    let (storage, held) = cx.as_pointer(global.ty).filter(|_| global.is_variable())?;
    let has = |kind| has_decoration(cx, global.decorations, kind);
    Some(match (api, storage) {
        (_, StorageClass::Input) if has_vertices => match counterpart(api, cx.built_in(variable)?)? {
            Counterpart::Same(built_in) => Remedy::Rename(built_in),
            Counterpart::Shifted(BuiltIn::InstanceIndex) => {
                Remedy::None("the built-in InstanceId", "subtract BaseInstance from InstanceIndex")
            }
            Counterpart::Shifted(_) => {
                Remedy::None("the built-in InstanceIndex", "add BaseInstance to InstanceId")
            }
        },
        (Api::Vulkan, StorageClass::AtomicCounter) => {
            Remedy::None("an atomic counter", "keep it in a storage buffer")
        }
        (Api::Vulkan, StorageClass::UniformConstant)
            if !cx.holds(held, Contents::HANDLE | Contents::GENERIC) =>
        {
            Remedy::None(
                "a loose uniform, outside any block",
                "move it into a uniform buffer or the push constants",
            )
        }
        (
            Api::Vulkan,
            StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer,
        ) => {
            if cx.one_descriptor(held) != cx.innermost_element(held) {
                Remedy::None("an array of arrays of descriptors", "give the array one dimension")
            } else if !has(Decoration::Binding) {
                // Without a Location either, it is for `check-validity` to judge.
                has(Decoration::Location)
                    .then_some(Remedy::None("a resource without a Binding", "give it one"))?
            } else {
                (has(Decoration::Location) || !has(Decoration::DescriptorSet)).then_some(Remedy::Bind)?
            }
        }
        (Api::OpenGl, StorageClass::PushConstant) => {
            Remedy::None("a block of push constants", "make it a uniform buffer")
        }
        (Api::OpenGl, StorageClass::UniformConstant)
            if *cx.type_kind(cx.innermost_element(held)) == TypeKind::Sampler =>
        {
            Remedy::None("a separate sampler", "combine it with its image")
        }
        (Api::OpenGl, _) if cx.decoration_word(global.decorations, Decoration::DescriptorSet)? != 0 => {
            Remedy::None("in a descriptor set other than 0", "give all resources bindings in set 0")
        }
        _ => return None,
    })
}

/// Where a window's origin and a pixel's centre lie shows only in `FragCoord`.
fn move_origins(module: &mut Module) -> Result<Changed, Error> {
    let is_foreign = |mode: &Attribute<ExecutionMode>| {
        matches!(mode.kind, ExecutionMode::OriginLowerLeft | ExecutionMode::PixelCenterInteger)
    };
    let starts = module.entry_points.iter().filter(|entry| module[entry.func].modes().iter().any(is_foreign));
    let starts: Vec<_> = starts.map(|entry| entry.func).collect();
    let reach = (!starts.is_empty()).then(|| Reach::new(module));
    for (&start, reach) in starts.iter().zip(reach.iter().cycle()) {
        let is_position = |value: &Value| module.cx.built_in(*value) == Some(BuiltIn::FragCoord);
        if let Some(position) = reach.used_by(module, start).into_iter().find(is_position)
            && let Some(mode) = module[start].modes().iter().find(|mode| is_foreign(mode))
        {
            let message =
                format!("FragCoord is read under the mode {}, which {} does not have", mode.kind, module.env);
            return Err(error_at_use(module, position, ErrorKind::Unsupported, message)
                .with_help("use OriginUpperLeft and centres at halves, and compute the other origin from the window's height"));
        }
        let modes = module[start].modes_mut();
        modes
            .iter_mut()
            .filter(|mode| mode.kind == ExecutionMode::OriginLowerLeft)
            .for_each(|mode| mode.kind = ExecutionMode::OriginUpperLeft);
        modes.retain(|mode| !is_foreign(mode));
    }
    Ok(!starts.is_empty())
}

/// These name the rules that gave a block its offsets, which it states anyway.
fn drop_shared_layouts(module: &mut Module) -> Changed {
    let names = [Decoration::GLSLShared, Decoration::GLSLPacked];
    names.iter().any(|&it| module.cx.may_have_decoration(it))
        && retype(module, |cx, ty| {
            let old = cx.type_data(ty).decorations;
            let kept = filtered(cx, old, |kind| !names.contains(&kind));
            (kept != old).then(|| (cx.type_kind(ty).clone(), kept))
        })
}
