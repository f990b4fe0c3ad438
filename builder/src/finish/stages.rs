//! Finds what each entry point reaches, and refuses the ops and variables that its stage can't have.

use crate::memory::interface::stages_of;
use crate::state::State;
use crate::{Result, misuse};
use spirl_ir::analysis::CallGraph;
use spirl_ir::judge::judge_entry_points;
use spirl_ir::ops::{Stages, call_path};
use spirl_ir::rules::Models;
use spirl_ir::spv::{Decoration, ExecutionMode, ExecutionModel, StorageClass};
use spirl_ir::{Context, Error, ErrorKind, Func, Place, Type, Value};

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
                .any(|value| is_view(cx, value) || !stages_of(cx, value).intersects(Models::COMPUTE)))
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
        let modes = &self.module()?[stage.start].modes();
        let has_quads = modes.iter().any(|mode| {
            matches!(
                mode.kind,
                ExecutionMode::DerivativeGroupQuadsKHR | ExecutionMode::DerivativeGroupLinearKHR
            )
        });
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

    /// The builder knows the stages of inputs and outputs for every target, and which workgroup memory is a view.
    pub(super) fn check_variables(&self, stage: &Stage) -> Result {
        let cx = self.cx();
        let mut shared = stage
            .variables
            .iter()
            .copied()
            .filter(|&value| storage(cx, value) == Some(StorageClass::Workgroup));
        if let Some(first) = shared.next()
            && let Some(other) = shared.find(|&value| is_view(cx, value) != is_view(cx, first))
        {
            return Err(self.blame(other, stage, "uses both workgroup memory and views of it".to_owned()));
        }
        let model =
            if stage.model == ExecutionModel::Kernel { Models::COMPUTE } else { Models::of(stage.model) };
        let Some(&stranger) = stage.variables.iter().find(|&&value| !stages_of(cx, value).intersects(model))
        else {
            return Ok(());
        };
        let name = cx.global(stranger).name.map_or("", |name| cx.name(name));
        let class = storage(cx, stranger).unwrap_or(StorageClass::Input);
        Err(self.blame(
            stranger,
            stage,
            format!("is a {} shader, which can't have the {class} `{name}`", stage.model),
        ))
    }

    /// Applies the target's rules now, while the line that declared each variable is known.
    pub(super) fn check_interfaces(&mut self) -> Result {
        let finding = judge_entry_points(self.module()?).err().filter(|it| it.mends.is_empty());
        match finding.and_then(|it| Some((self.bindings.places.get(&it.variable?)?, it.error))) {
            Some((place, error)) => Err(error.with_kind(ErrorKind::Misuse).at(place.clone())),
            None => Ok(()),
        }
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
