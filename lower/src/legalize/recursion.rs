//! Refuses a module for Vulkan, OpenGL or OpenCL whose entry points can reach a recursive call, and shows the cycle.

use crate::Changed;
use slotmap::SecondaryMap;
use spirl_ir::analysis::CallGraph;
use spirl_ir::{Api, Error, ErrorKind, Func, KindSet, Module, OpKind};
use std::collections::VecDeque;

/// The most functions of a cycle that a message lists.
const MAX_SHOWN: usize = 12;

pub fn refuse_recursion(module: &mut Module) -> Result<Changed, Error> {
    if module.env.api() == Api::Universal || !module.may_have(&const { KindSet::of(&[OpKind::FunctionCall]) })
    {
        return Ok(false);
    }
    let graph = CallGraph::without_effects(module);
    let reached = graph.reachable(module.entry_points.iter().map(|entry| entry.func));
    let is_guilty = |&&func: &&Func| reached.contains_key(func) && graph.is_recursive(func);
    let Some(&start) = module.funcs().iter().find(is_guilty) else { return Ok(false) };
    let cycle = shortest_cycle(&graph, start);
    let name = |&func: &Func| format!("`{}`", module[func].name.map_or("(unnamed)", |it| module.cx.name(it)));
    let mut names: Vec<_> = cycle.iter().take(MAX_SHOWN).map(name).collect();
    names.extend((cycle.len() > MAX_SHOWN).then(|| format!("({} more)", cycle.len() - MAX_SHOWN)));
    let message = format!("{} allows no recursion: {} -> {}", module.env, names.join(" -> "), name(&start));
    let last = &module[cycle[cycle.len() - 1]];
    let error = match last.ops().find(|&op| last[op].operands.contains(&module[start].value())) {
        Some(call) => last.error_at(&module.cx, call, ErrorKind::Unsupported, message),
        None => Error::new(ErrorKind::Unsupported, message),
    };
    Err(error.with_help("turn the recursion into a loop, with a stack in an array if it needs one"))
}

/// The functions from `start` to one that calls it.
fn shortest_cycle(graph: &CallGraph, start: Func) -> Vec<Func> {
    let (mut callers, mut queue) = (SecondaryMap::new(), VecDeque::from([start]));
    while let Some(func) = queue.pop_front().filter(|_| !callers.contains_key(start)) {
        for callee in graph.callees(func) {
            if !callers.contains_key(callee) {
                callers.insert(callee, func);
                queue.push_back(callee);
            }
        }
    }
    let back = |&func: &Func| (func != start).then(|| callers[func]);
    let mut cycle: Vec<Func> = std::iter::successors(Some(callers[start]), back).collect();
    cycle.reverse();
    cycle
}
