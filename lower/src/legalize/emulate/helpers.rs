//! Tells a fragment shader's helper invocations from the others.
//!
//! A helper's atomics do nothing and give any value, so a loop that waits for one to hold might never end.

use crate::support::{Synth, erase_variables, has_op};
use rustc_hash::FxHashSet;
use spirl_ir::analysis::CallGraph;
use spirl_ir::spv::{BuiltIn, Capability, Decoration, ExecutionModel, Opcode, StorageClass};
use spirl_ir::{Attribute, GlobalKind, Module, OpKind, Type, Value};

#[derive(Default)]
pub(super) struct Helpers {
    /// The functions that fragment shaders reach, and no other stage does.
    functions: FxHashSet<Value>,
    /// The built-in. Where invocations can be demoted, an op is asked in its place.
    variable: Option<Value>,
    is_new: bool,
}

impl Helpers {
    pub fn declare(module: &mut Module) -> Self {
        let graph = CallGraph::new(module);
        let [own, others] = [true, false].map(|is_wanted| {
            let entries =
                module.entry_points.iter().filter(|it| (it.model == ExecutionModel::Fragment) == is_wanted);
            graph.reachable(entries.map(|it| it.func).collect::<Vec<_>>())
        });
        let functions: FxHashSet<Value> =
            own.keys().filter(|&id| !others.contains_key(id)).map(|id| module[id].value()).collect();
        let demotes = module.capabilities().contains(&Capability::DemoteToHelperInvocation)
            || has_op(module, |op| op.kind.opcode() == Some(Opcode::DemoteToHelperInvocation));
        if functions.is_empty() || demotes {
            return Self { functions, ..Self::default() };
        }
        let cx = &mut module.cx;
        let old = cx.declared().find(|&it| cx.built_in(it) == Some(BuiltIn::HelperInvocation));
        let variable = old.unwrap_or_else(|| {
            let ty = cx.pointer_type(StorageClass::Input, Type::BOOL);
            let new = cx.declare(ty, GlobalKind::Variable { initializer: None });
            let built_in = Attribute::new(Decoration::BuiltIn, &[BuiltIn::HelperInvocation.0]);
            cx.declared_mut(new).decorations = cx.intern_decorations(&[built_in]);
            new
        });
        Self { functions, variable: Some(variable), is_new: old.is_none() }
    }

    /// Whether the invocation is a helper, if it can be one.
    pub fn test(&self, s: &Synth) -> Option<Value> {
        let ask = || s.op(OpKind::core(Opcode::IsHelperInvocationEXT), Type::BOOL, &[]);
        self.functions.contains(&s.function()).then(|| self.variable.map_or_else(ask, |it| s.load(it)))
    }

    /// Erases the built-in if it was declared for nothing.
    pub fn finish(&self, module: &mut Module) {
        let is_idle = |variable: &Value| self.is_new && !has_op(module, |op| op.operands.contains(variable));
        if let Some(variable) = self.variable.filter(is_idle) {
            erase_variables(module, [variable]);
        }
    }
}
