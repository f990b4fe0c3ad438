//! Finds what each entry point reaches, and refuses the ops and variables that its stage can't have.

use crate::memory::interface::{builtin_of, stages_of};
use crate::state::State;
use crate::{Result, misuse};
use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::analysis::CallGraph;
use spirl_ir::ops::{Stages, call_path};
use spirl_ir::spv::{Decoration, ExecutionMode, ExecutionModel, StorageClass};
use spirl_ir::{Context, Error, Func, Place, Type, TypeKind, Value};

/// An entry point, with all that it reaches.
pub(super) struct Stage {
    pub name: String,
    pub model: ExecutionModel,
    pub start: Func,
    pub funcs: Vec<Func>,
    /// In the order of declaration.
    pub variables: Vec<Value>,
}

impl State<'_> {
    /// Whether anything could break a rule about stages. For a plain compute shader nothing can.
    pub(super) fn has_stage_rules(&mut self) -> Result<bool> {
        let has_graphics =
            self.module()?.entry_points.iter().any(|entry| entry.model != ExecutionModel::GLCompute);
        let (cx, variables) = (self.cx(), || self.bindings.places.keys().copied());
        let pushes = variables().filter(|&value| storage(cx, value) == Some(StorageClass::PushConstant));
        Ok(has_graphics
            || self.program.limits.values().flatten().any(|limit| !limit.stages.intersects(Stages::COMPUTE))
            || pushes.count() > 1
            || variables()
                .any(|value| is_view(cx, value) || !stages_of(cx, value).intersects(Stages::COMPUTE)))
    }

    pub(super) fn stages(&mut self) -> Result<Vec<Stage>> {
        let has_calls = self.program.has_calls;
        let module = &*self.module()?;
        let calls = has_calls.then(|| CallGraph::new(module));
        let stages = module.entry_points.iter().map(|entry| {
            let mut funcs = vec![entry.func];
            if let Some(calls) = &calls {
                funcs = calls.reachable(funcs).keys().collect();
            }
            let ops = funcs.iter().flat_map(|&func| module[func].ops_unordered());
            let named = ops.flat_map(|(_, data)| &data.operands).chain(&entry.interface).copied();
            let mut variables: Vec<Value> =
                named.filter(|&value| value.is_global() && module.cx.global(value).is_variable()).collect();
            variables.sort_unstable_by_key(|value| value.index());
            variables.dedup();
            Stage { name: entry.name.clone(), model: entry.model, start: entry.func, funcs, variables }
        });
        Ok(stages.collect())
    }

    pub(super) fn check_ops(&mut self, stage: &Stage) -> Result {
        use ExecutionMode as M;
        let modes = &self.module()?[stage.start].modes();
        let has_quads = modes
            .iter()
            .any(|mode| matches!(mode.kind, M::DerivativeGroupQuadsKHR | M::DerivativeGroupLinearKHR));
        let own = Stages::of(stage.model) | if has_quads { Stages::QUADS } else { Stages::NONE };
        let limits = std::mem::take(&mut self.program.limits);
        let barred = |func| limits.get(&func)?.iter().find(|limit| !limit.stages.intersects(own));
        let is_barred = |func| barred(func).is_some();
        let module = self.module()?;
        let found = stage
            .funcs
            .iter()
            .any(|&func| is_barred(func))
            .then(|| call_path(module, stage.start, is_barred));
        if let Some((func, path)) = found.flatten()
            && let Some(limit) = barred(func)
        {
            let (op, Stage { name, model, .. }) = (limit.kind.name(), stage);
            return Err(misuse(format!("the {model} entry point `{name}` can't run `{op}`"))
                .with_note(format!("its stages are: {}", limit.stages))
                .with_note(format!("it is reached by {path}"))
                .at(limit.place.clone()));
        }
        self.program.limits = limits;
        Ok(())
    }

    pub(super) fn check_variables(&self, stage: &Stage) -> Result {
        let cx = self.cx();
        let in_storage =
            |class| stage.variables.iter().copied().filter(move |&value| storage(cx, value) == Some(class));
        if let Some(second) = in_storage(StorageClass::PushConstant).nth(1) {
            return Err(self.blame(second, stage, "uses two sets of push constants".to_owned()));
        }
        let mut shared = in_storage(StorageClass::Workgroup);
        if let Some(first) = shared.next() {
            if !Stages::of(stage.model).intersects(Stages::WORKGROUPS) {
                return Err(self.blame(first, stage, "has no workgroup memory".to_owned()));
            }
            if let Some(other) = shared.find(|&value| is_view(cx, value) != is_view(cx, first)) {
                return Err(self.blame(
                    other,
                    stage,
                    "uses both workgroup memory and views of it".to_owned(),
                ));
            }
        }
        for class in [StorageClass::Input, StorageClass::Output] {
            let (mut builtins, mut ranges) = (FxHashSet::default(), Vec::new());
            for variable in in_storage(class) {
                if !stages_of(cx, variable).intersects(Stages::of(stage.model)) {
                    let name = cx.global(variable).name.map_or("", |name| cx.name(name));
                    let fault = format!("is a {} shader, which can't have the {class} `{name}`", stage.model);
                    return Err(self.blame(variable, stage, fault));
                }
                if let Some(builtin) = builtin_of(cx, variable).filter(|&builtin| !builtins.insert(builtin)) {
                    return Err(self.blame(variable, stage, format!("uses {builtin} with two types")));
                }
                ranges.extend(locations(cx, variable, stage.model).map(|range| (range, variable)));
            }
            ranges.sort_by_key(|(range, _)| range.start);
            if let Some([_, (range, variable)]) =
                ranges.windows(2).find(|pair| pair[1].0.start < pair[0].0.end)
            {
                return Err(self.blame(
                    *variable,
                    stage,
                    format!("has two {class}s at location {}", range.start),
                ));
            }
        }
        Ok(())
    }

    pub(super) fn blame(&self, variable: Value, stage: &Stage, fault: String) -> Error {
        let place = self.bindings.places.get(&variable).cloned();
        misuse(format!("the entry point `{}` {fault}", stage.name))
            .at(place.unwrap_or_else(|| Place::Function { name: stage.name.clone() }))
    }
}

pub(super) fn storage(cx: &Context, variable: Value) -> Option<StorageClass> {
    cx.storage_class(cx.global(variable).ty)
}

pub(super) fn pointee(cx: &Context, variable: Value) -> Type {
    cx.as_pointer(cx.global(variable).ty).map_or(Type::VOID, |(_, pointee)| pointee)
}

fn is_view(cx: &Context, variable: Value) -> bool {
    storage(cx, variable) == Some(StorageClass::Workgroup)
        && cx.decoration(cx.type_data(pointee(cx, variable)).decorations, Decoration::Block).is_some()
}

/// The locations that a variable takes, where it takes them whole and has no array for the vertices.
fn locations(cx: &Context, variable: Value, model: ExecutionModel) -> Option<std::ops::Range<u64>> {
    let marks = cx.global(variable).decorations;
    let shares = [Decoration::Component, Decoration::Index, Decoration::PerVertexKHR];
    if !matches!(model, ExecutionModel::Vertex | ExecutionModel::Fragment)
        || shares.iter().any(|&kind| cx.decoration(marks, kind).is_some())
    {
        return None;
    }
    let first = u64::from(cx.decoration_word(marks, Decoration::Location)?);
    Some(first..first.saturating_add(location_count(cx, pointee(cx, variable), &mut FxHashMap::default())))
}

fn location_count(cx: &Context, ty: Type, known: &mut FxHashMap<Type, u64>) -> u64 {
    if let Some(&count) = known.get(&ty) {
        return count;
    }
    let count = match *cx.type_kind(ty) {
        TypeKind::Vector { element, count: 3.. } if cx.width(element) == Some(64) => 2,
        TypeKind::Matrix { column: part, .. } | TypeKind::Array { element: part, .. } => {
            location_count(cx, part, known).saturating_mul(cx.part_count(ty).unwrap_or(1).into())
        }
        TypeKind::Struct { ref members } => {
            members.iter().map(|member| location_count(cx, member.ty, known)).fold(0, u64::saturating_add)
        }
        _ => 1,
    };
    known.insert(ty, count);
    count
}
