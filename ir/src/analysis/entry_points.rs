//! What an entry point uses, and how large its workgroups are.

use crate::analysis::CallGraph;
use crate::spv::{ExecutionMode, Opcode};
use crate::{Context, Func, GlobalKind, Module, Value};
use rustc_hash::FxHashSet;
use slotmap::SecondaryMap;

/// The most values that stand in the place of a callee.
const MAX_SPREAD: usize = 64;
const FEW: usize = 32;

/// The variables that each function uses, for asking about many entry points that share their callees.
///
/// A callee that comes to few variables is replaced by them in its callers' lists, so it is not visited again.
#[derive(Debug)]
pub struct Reach(SecondaryMap<Func, Vec<Value>>);

impl Reach {
    /// Looks at all code.
    pub fn new(module: &Module) -> Self {
        let named = |func: Func| {
            let operands = module[func].ops().flat_map(|op| &module[func][op].operands);
            (func, operands.copied().filter(|operand| operand.is_global()).collect())
        };
        Self::of_lists(module, module.funcs().iter().copied().map(named).collect())
    }

    /// From the module-level values that each function names.
    pub fn of_lists(module: &Module, mut lists: SecondaryMap<Func, Vec<Value>>) -> Self {
        // With one entry point, nothing is visited twice.
        if module.entry_points.len() < 2 {
            return Self(lists);
        }
        let cx = &module.cx;
        for &func in CallGraph::without_effects(module).bottom_up() {
            let (mut seen, mut list) = (FxHashSet::default(), Vec::new());
            for value in &lists[func] {
                let spread = cx.as_function(*value).map(|callee| &lists[callee][..]);
                let values =
                    spread.filter(|it| it.len() <= MAX_SPREAD).unwrap_or(std::slice::from_ref(value));
                list.extend(values.iter().filter(|&&value| leads_on(cx, value) && seen.insert(value)));
            }
            lists[func] = list;
        }
        Self(lists)
    }

    /// The variables among `starts`, then those that these lead to.
    pub fn variables(&self, cx: &Context, starts: impl IntoIterator<Item = Value>) -> Vec<Value> {
        // A few are quicker to search than to hash.
        let (mut seen, mut found) = (FxHashSet::default(), Vec::with_capacity(FEW));
        let mut add = |found: &mut Vec<Value>, value: Value| {
            if found.len() == FEW && seen.is_empty() {
                seen.extend(found.iter().copied());
            }
            if if found.len() < FEW { !found.contains(&value) } else { seen.insert(value) } {
                found.push(value);
            }
        };
        starts.into_iter().for_each(|value| add(&mut found, value));
        let mut next = 0;
        while let Some(&value) = found.get(next) {
            let named = match cx.as_function(value) {
                Some(func) => self.0.get(func).map_or(&[][..], Vec::as_slice),
                // One variable can start as a pointer to another.
                None => cx.global(value).kind.operands(),
            };
            named.iter().filter(|&&value| leads_on(cx, value)).for_each(|&value| add(&mut found, value));
            next += 1;
        }
        found.retain(|&value| cx.global(value).is_variable());
        found
    }

    /// The variables that a function uses, in the order in which they were declared.
    pub fn used_by(&self, module: &Module, func: Func) -> Vec<Value> {
        let mut used = self.variables(&module.cx, [module[func].value()]);
        used.sort_unstable_by_key(|value| value.index());
        used
    }
}

fn leads_on(cx: &Context, value: Value) -> bool {
    cx.global(value).is_variable() || cx.as_function(value).is_some()
}

/// The module-level values that a function and its callees name, directly or through others.
pub fn globals_used(module: &Module, graph: &CallGraph, start: Func) -> FxHashSet<Value> {
    let reached = graph.reachable([start]);
    let operands =
        reached.keys().flat_map(|func| module[func].ops_unordered()).flat_map(|(_, data)| &data.operands);
    let mut pending: Vec<Value> = operands.copied().filter(|operand| operand.is_global()).collect();
    let mut used = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if used.insert(value) {
            pending.extend(module.cx.global(value).kind.operands());
        }
    }
    used
}

/// The size of an entry point's workgroups, as constants or specialisation constants.
///
/// `constant` is the module's [`Context::size_constant`]. Finding it takes a search, so the caller does that once.
pub fn workgroup_size(module: &mut Module, entry: Func, constant: Option<Value>) -> Option<[Value; 3]> {
    let (func, cx) = module.edit(entry);
    let mode = |kind| func.modes.iter().find(|mode| mode.kind == kind);
    match constant.map(|value| &cx.global(value).kind) {
        Some(
            kind @ (GlobalKind::Composite(_)
            | GlobalKind::Generic { opcode: Opcode::SpecConstantComposite, .. }),
        ) => kind.operands().try_into().ok(),
        Some(_) => None,
        None => match mode(ExecutionMode::LocalSizeId) {
            Some(mode) => mode.values[..].try_into().ok(),
            None => <[u32; 3]>::try_from(&mode(ExecutionMode::LocalSize)?.literals[..])
                .ok()
                .map(|size| size.map(|it| cx.u32(it))),
        },
    }
}

/// The parts of the constant that is the `WorkgroupSize` built-in.
pub fn size_constant(cx: &Context) -> Option<&[Value]> {
    cx.size_constant().map(|constant| cx.global(constant).kind.operands())
}
