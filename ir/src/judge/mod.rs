//! Holds a module against the rules of its target that the validator applies too.
//!
//! The verifier says whether the IR is sound. This says whether its SPIR-V would be valid: layouts, interfaces,
//! built-ins, modes, decorations, bindings, scopes, and the ops that the table says too little about. What the
//! emitter derives, such as capabilities and interface lists, is taken to be there.
//!
//! A context also holds types that nothing uses, and finding what an entry point uses takes a walk. So a first
//! look takes every type to be used, and a lone entry point to use every variable. Only a fault leads to a second
//! and exact look.

mod code;
mod declarations;
mod suspects;
mod tables;
mod usage;
mod view;

use crate::spv::{Decoration, ExecutionMode};
use crate::{Error, Func, Module, Value};
use usage::Usage;
use view::IrView;

/// The first look walks the code once for each entry point, if there are several.
const FEW_ENTRY_POINTS: usize = 8;

/// Why a module would not be valid.
pub struct Finding {
    /// The first fault that has no mend, or else the first.
    pub error: Error,
    /// The variable that it is about.
    pub variable: Option<Value>,
    /// Whether it is only that an entry point reaches what its stage lacks.
    pub is_of_stage: bool,
    /// What mends every fault, or nothing if one of them has no mend.
    pub mends: Vec<Mend>,
}

/// A change that mends a fault, and can't be against what the module means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mend {
    /// Decorates a variable.
    Decorate(Value, Decoration),
    /// Erases a resource that nothing uses and no host can bind.
    Erase(Value),
    /// Gives a function a mode.
    AddMode(Func, ExecutionMode),
    /// Leaves a function one of each set of equal modes.
    MergeModes(Func),
}

/// Checks a module that verifies. One with an unknown capability passes, since that may lift any rule.
pub fn judge(module: &Module) -> Result<(), Finding> {
    look_twice(module, |view| {
        declarations::check_types(view);
        declarations::check_globals(view);
        let mut seen = Vec::new();
        code::check(view, &mut seen);
        declarations::check_layouts(view, &seen);
        declarations::check_entry_points(view);
    })
}

/// Checks only what each entry point has: its modes and its variables.
pub fn judge_entry_points(module: &Module) -> Result<(), Finding> {
    look_twice(module, declarations::check_entry_points)
}

fn look_twice(module: &Module, check: fn(&mut IrView)) -> Result<(), Finding> {
    let look = |usage| {
        let mut view = IrView::new(module, usage);
        check(&mut view);
        (view.has_fault.get(), view.finding.take())
    };
    if module.entry_points.len() <= FEW_ENTRY_POINTS && !look(None).0 || module.has_unknown_capability() {
        return Ok(());
    }
    look(Some(Usage::new(module))).1.map_or(Ok(()), Err)
}
