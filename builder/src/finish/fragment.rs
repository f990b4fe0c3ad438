//! Adds the modes and decorations that Vulkan demands of a fragment shader.

use super::stages::{Stage, pointee, storage};
use crate::Result;
use crate::memory::interface::{builtin_of, holds_scalar};
use crate::state::State;
use rustc_hash::FxHashMap;
use spirl_ir::spv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};
use spirl_ir::{Attribute, Context, Func, GlobalKind, Type, TypeKind, Value};

impl State<'_> {
    pub(super) fn complete_fragment(&mut self, stage: &Stage, all: &[Stage]) -> Result {
        let cx = self.cx();
        let writes = |builtin| {
            let is_it = |&value: &Value| builtin_of(cx, value) == Some(builtin);
            stage
                .variables
                .iter()
                .any(|value| is_it(value) && storage(cx, *value) == Some(StorageClass::Output))
        };
        let wanted = [
            (true, ExecutionMode::OriginUpperLeft, ExecutionMode::OriginLowerLeft),
            (writes(BuiltIn::FragDepth), ExecutionMode::DepthReplacing, ExecutionMode::DepthReplacing),
            (
                writes(BuiltIn::FragStencilRefEXT),
                ExecutionMode::StencilRefReplacingEXT,
                ExecutionMode::StencilRefReplacingEXT,
            ),
        ];
        let flat: Vec<Value> =
            stage.variables.iter().copied().filter(|&value| needs_flat(cx, value)).collect();
        let modes = self.module()?[stage.start].modes_mut();
        for (is_wanted, mode, rival) in wanted {
            if is_wanted && !modes.iter().any(|old| old.kind == mode || old.kind == rival) {
                modes.push(Attribute::new(mode, &[]));
            }
        }
        for mut variable in flat {
            // A vertex shader's inputs must not be flat, so one that it shares is split in two.
            let mut sharers = all.iter().filter(|other| other.model == ExecutionModel::Vertex);
            if sharers.any(|other| other.variables.contains(&variable)) {
                variable = self.split_off(variable, stage, all)?;
            }
            self.add_decoration(variable, Attribute::new(Decoration::Flat, &[]));
        }
        Ok(())
    }

    /// Gives the functions of the fragment shaders a twin of `variable`, unless they have one.
    fn split_off(&mut self, variable: Value, stage: &Stage, all: &[Stage]) -> Result<Value> {
        if let Some(&twin) = self.bindings.flat_twins.get(&variable) {
            return Ok(twin);
        }
        let mut reached_by: FxHashMap<Func, (bool, bool)> = FxHashMap::default();
        for other in all {
            for &func in &other.funcs {
                let (vertex, fragment) = reached_by.entry(func).or_default();
                *vertex |= other.model == ExecutionModel::Vertex;
                *fragment |= other.model == ExecutionModel::Fragment;
            }
        }
        let old = self.cx().global(variable).clone();
        let twin = self.cx_mut().declare(old.ty, GlobalKind::Variable { initializer: None });
        let new = self.cx_mut().declared_mut(twin);
        (new.name, new.decorations) = (old.name, old.decorations);
        self.bindings.flat_twins.insert(variable, twin);
        let shared = self.blame(
            variable,
            stage,
            "shares a function that reads an integer input with a vertex shader".into(),
        );
        let module = self.module()?;
        for (func, (vertex, fragment)) in reached_by {
            let uses = module[func].ops_unordered_mut().flat_map(|data| &mut data.operands);
            for operand in uses.filter(|operand| **operand == variable) {
                match (vertex, fragment) {
                    (true, true) => {
                        return Err(shared.with_help("read the input in each entry point, and pass it on"));
                    }
                    (false, true) => *operand = twin,
                    _ => {}
                }
            }
        }
        Ok(twin)
    }
}

/// Whether this is an input that a fragment shader can't interpolate.
fn needs_flat(cx: &Context, variable: Value) -> bool {
    let is_exact = |ty| ty == Type::F64 || matches!(cx.type_kind(ty), TypeKind::Int { .. });
    storage(cx, variable) == Some(StorageClass::Input)
        && cx.decoration(cx.global(variable).decorations, Decoration::PerVertexKHR).is_none()
        && holds_scalar(cx, pointee(cx, variable), &is_exact)
}
