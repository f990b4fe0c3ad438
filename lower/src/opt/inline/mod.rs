//! Replaces calls by the code of their callees.
//!
//! ```text
//! %r = call @f(%a)    =>    %r = scope { …the body of @f, with `exit` for `return`… }
//! ```
//!
//! What to inline is decided bottom-up, from sizes alone. Calls are then expanded top-down, straight
//! into the functions that stay, so each op is copied once to where it ends up and a chain of calls
//! costs its length. A callee that returns only at its end needs no `scope`. Functions that are no
//! longer called are erased.

mod frames;
mod plan;

use super::dead_globals::{forget_in_debug_information, is_exported};
use crate::Changed;
use frames::Frames;
use plan::{Plan, Site};
use slotmap::SecondaryMap;
use spirl_builder::rewrite::{Cursor, Transform};
use spirl_ir::analysis::CallGraph;
use spirl_ir::{At, Context, Error, Func, Function, Module, Op, OpData, OpKind, Operands};

/// The largest callee, in ops, that is copied to several calls.
const SIZE_FOR_SPEED: usize = 120;
const SIZE_FOR_SIZE: usize = 6;

pub fn inline_for_speed(module: &mut Module) -> Result<Changed, Error> {
    Ok(inline(module, SIZE_FOR_SPEED))
}

pub fn inline_for_size(module: &mut Module) -> Result<Changed, Error> {
    Ok(inline(module, SIZE_FOR_SIZE))
}

fn inline(module: &mut Module, largest_shared: usize) -> Changed {
    if module.funcs().len() < 2 {
        return false;
    }
    // Each copy costs what the callee ever held, so one that has shrunk much is first made anew.
    for id in module.funcs().to_vec() {
        let (func, cx) = module.edit(id);
        if func.value_count().max(func.op_bound()) > 8 * func.op_count() + 200 {
            Transform::rebuild(func, cx, |copy, op| _ = copy.copy(op));
        }
    }
    let graph = CallGraph::new(module);
    let roots = roots(module);
    let mut plan = Plan::new(module, &graph, &roots, largest_shared);
    let mut stays: SecondaryMap<Func, ()> = roots.iter().map(|&func| (func, ())).collect();
    let mut changed = false;
    for &caller in graph.bottom_up().iter().rev() {
        if !stays.contains_key(caller) {
            continue;
        }
        // Recursion and callbacks are beyond the list of calls, so all that they reach stays.
        if graph.is_recursive(caller) || plan.names_callbacks(caller) {
            let mut pending = vec![caller];
            while let Some(func) = pending.pop() {
                pending.extend(
                    graph
                        .callees(func)
                        .filter(|&callee| stays.insert(callee, ()).is_none() && graph.is_recursive(callee)),
                );
            }
        }
        let mut calls: Vec<(Op, Site)> = plan.calls(caller).iter().rev().copied().collect();
        while let Some((call, site)) = calls.pop() {
            if plan.take(site)
                && let Some((func, callee, cx)) = module.edit_with(caller, site.callee)
            {
                let first = calls.len();
                let mut nested = plan.calls(site.callee).iter();
                expand(func, callee, cx, call, plan.needs_scope(site.callee), |copy| {
                    calls.extend(nested.next().map(|&(_, inner)| (copy, inner.within(site))));
                });
                calls[first..].reverse();
                changed = true;
            } else {
                stays.insert(site.callee, ());
            }
        }
    }
    let count = module.funcs().len();
    forget_in_debug_information(&mut module.cx, |cx, value| {
        cx.as_function(value).is_some_and(|func| !stays.contains_key(func))
    });
    module.retain_functions(|func, _| stays.contains_key(func));
    changed || module.funcs().len() != count
}

/// The functions that something other than code names.
pub(crate) fn roots(module: &Module) -> Vec<Func> {
    let cx = &module.cx;
    let named = cx
        .declared()
        .filter(|&value| !cx.is_debug_information(value))
        .flat_map(|value| cx.global(value).kind.operands().iter().copied());
    let named = named.chain(cx.decoration_parameters()).filter_map(|value| cx.as_function(value));
    let exported = module.funcs().iter().copied().filter(|&func| is_exported(cx, module[func].decorations));
    module
        .entry_points
        .iter()
        .map(|entry| entry.func)
        .chain(exported)
        .chain(named)
        .filter(|&func| module.has_func(func))
        .collect()
}

/// Replaces `call` by a copy of `callee`. `on_call` gets the copy of each call in it, in order.
pub(crate) fn expand(
    func: &mut Function,
    callee: &Function,
    cx: &mut Context,
    call: Op,
    needs_scope: bool,
    mut on_call: impl FnMut(Op),
) {
    let (args, result) = (Operands::from_slice(&func[call].operands[1..]), func[call].result());
    func.reserve(callee.op_count());
    let (before, after, location) = (func[call].prev(), func[call].next(), func[call].location);
    let scope =
        needs_scope.then(|| func.insert(At::Before(call), OpData::new(OpKind::Scope, &[]).located(location)));
    let mut returned = scope.zip(result).map(|(scope, result)| func.add_result(scope, func[result].ty));
    let at = scope.map_or(At::Before(call), |scope| At::End(func.add_body(scope)));

    let mut frames = Frames::new(cx, location);
    Transform::new(callee, Cursor { func, cx, at, location }, &args).run(|copy, op| {
        copy.cursor.location = frames.inlined(copy.cursor.cx, copy.cursor.location);
        copy.relocate_records(|cx, location| frames.inlined(cx, location));
        match (callee[op].kind, scope) {
            (OpKind::Return, Some(scope)) => {
                let values = copy.operands(op);
                copy.insert(OpData::jump(OpKind::Exit, scope, &values));
            }
            (OpKind::Return, None) => {
                returned = copy.operands(op).first().copied();
                after.into_iter().for_each(|after| copy.place_records(after));
            }
            (OpKind::FunctionCall, _) => on_call(copy.copy(op)),
            _ => _ = copy.copy(op),
        }
    });
    let first = before.map_or(func[func[call].block()].first(), |before| func[before].next());
    func.hand_over_records(call, first);
    match returned {
        Some(value) => func.replace_op(call, value),
        None => func.erase(call),
    }
}
