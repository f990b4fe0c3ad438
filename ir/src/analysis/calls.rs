//! Which functions call or name which, and what calling each can do.

use super::Volatility;
use crate::KindSet;
use crate::ops::effects_of;
use crate::{Context, Effects, Func, Function, Module, OpData, OpKind};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use slotmap::SecondaryMap;

/// The call graph. Naming a function as a callback counts as calling it.
#[derive(Clone, Debug)]
pub struct CallGraph {
    graph: DiGraph<Func, ()>,
    facts: SecondaryMap<Func, Facts>,
    bottom_up: Vec<Func>,
}

#[derive(Clone, Copy, Debug)]
struct Facts {
    node: NodeIndex,
    effects: Effects,
    is_recursive: bool,
}

impl CallGraph {
    /// Builds the graph, in one sweep over all ops.
    pub fn new(module: &Module) -> Self {
        Self::build(module, Some(&Volatility::new(module)), &SecondaryMap::new())
    }

    /// As [`Self::new`], but the entry points, which nothing calls, seem to have no code.
    #[doc(hidden)]
    pub fn of_callees(module: &Module) -> Self {
        let entries = module.entry_points.iter().map(|entry| (entry.func, ())).collect();
        Self::build(module, Some(&Volatility::new(module)), &entries)
    }

    /// As [`Self::new`], but a call of any function may do anything.
    #[doc(hidden)]
    pub fn without_effects(module: &Module) -> Self {
        Self::build(module, None, &SecondaryMap::new())
    }

    fn build(module: &Module, volatility: Option<&Volatility>, skipped: &SecondaryMap<Func, ()>) -> Self {
        let count = module.funcs().len();
        let (mut graph, mut facts) =
            (DiGraph::with_capacity(count, count), SecondaryMap::with_capacity(count));
        for &func in module.funcs() {
            let effects = if volatility.is_none() || module[func].is_declaration() {
                Effects::ALL
            } else {
                Effects::PURE
            };
            facts.insert(func, Facts { node: graph.add_node(func), effects, is_recursive: false });
        }
        let mut callees = Vec::new();
        for &func in module.funcs().iter().filter(|&&func| !skipped.contains_key(func)) {
            let (code, mut effects) = (&module[func], facts[func].effects);
            if let Some(volatility) = volatility {
                code.ops_unordered()
                    .for_each(|(_, op)| effects = effects | own_effects(&module.cx, code, volatility, op));
            }
            // Only calls, and ops about which nothing is known, can name functions.
            if code.may_have(OpKind::FunctionCall) || code.kinds().intersects(&KindSet::WITHOUT_ROWS) {
                for (_, op) in code.ops_of(|kind| kind.effects() == Effects::ALL) {
                    let named = op.operands.iter().filter_map(|&operand| module.cx.as_function(operand));
                    callees.extend(
                        named.filter_map(|callee| facts.get(callee)).map(|callee: &Facts| callee.node),
                    );
                }
            }
            // The arena's order must not show in the order of the edges.
            callees.sort_unstable();
            callees.drain(..).for_each(|callee| _ = graph.add_edge(facts[func].node, callee, ()));
            facts[func].effects = effects;
        }

        let mut bottom_up = Vec::with_capacity(module.funcs().len());
        for component in kosaraju_scc(&graph) {
            let is_recursive = component.len() > 1 || graph.contains_edge(component[0], component[0]);
            for node in component {
                let callees = graph.neighbors(node).map(|callee| facts[graph[callee]].effects);
                let effects = callees.fold(facts[graph[node]].effects, Effects::and);
                let effects = if is_recursive { Effects::ALL } else { effects };
                facts[graph[node]] = Facts { node, effects, is_recursive };
                bottom_up.push(graph[node]);
            }
        }
        Self { graph, facts, bottom_up }
    }

    /// All functions, each after those that it calls, recursion aside.
    pub fn bottom_up(&self) -> &[Func] {
        &self.bottom_up
    }

    /// The functions that `func` calls, once for each call.
    pub fn callees(&self, func: Func) -> impl Iterator<Item = Func> {
        self.graph.neighbors(self.facts[func].node).map(|node| self.graph[node])
    }

    /// `roots` and all that they call, directly or not.
    #[doc(hidden)]
    pub fn reachable(&self, roots: impl IntoIterator<Item = Func>) -> SecondaryMap<Func, ()> {
        let (mut reached, mut pending) = (SecondaryMap::new(), Vec::from_iter(roots));
        while let Some(func) = pending.pop() {
            if reached.insert(func, ()).is_none() {
                pending.extend(self.callees(func));
            }
        }
        reached
    }

    /// Whether `func` can call itself, directly or not.
    pub fn is_recursive(&self, func: Func) -> bool {
        self.facts[func].is_recursive
    }

    /// What a call of `func` can do.
    pub fn effects(&self, func: Func) -> Effects {
        self.facts.get(func).map_or(Effects::ALL, |facts| facts.effects)
    }
}

#[inline]
fn own_effects(cx: &Context, func: &Function, volatility: &Volatility, op: &OpData) -> Effects {
    match op.kind {
        _ if volatility.of(func, cx, op) => Effects::ALL,
        OpKind::FunctionCall | OpKind::Variable => Effects::PURE,
        OpKind::Unreachable => Effects::GUARDED,
        // A loop may never end, and a call that never ends can't be dropped.
        OpKind::Loop | OpKind::Br | OpKind::BrCond | OpKind::BrTable => Effects::WRITES,
        _ => effects_of(cx, func, op),
    }
}
