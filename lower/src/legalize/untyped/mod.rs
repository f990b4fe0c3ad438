//! Lowers memory without types: pointers that are cast, stepped, compared, stored or copied through.
//!
//! ```text
//! %p = bitcast %union; store %p, 1.0    =>    store (access_chain %words, 0), (bitcast 1.0)
//! ```
//!
//! A pointer becomes an [address](addresses): a byte offset, and a tag that names its *root*, the variable that it
//! points into. A root becomes an array of one unit, or a buffer with a view for each type. An access branches over
//! the roots that can reach it, which is seldom more than one. A pointer from elsewhere is a device address.
//!
//! Each function is lowered alone, so the calls that a pointer may cross are inlined first.
//!
//! In a shader this happens only to the pointers that need it, and to those that they meet.

mod access;
mod addresses;
pub(super) mod cells;
pub(super) mod extension;
mod flow;
pub(super) mod layout;
mod plan;
mod rewrite;
mod transfers;
mod values;
pub(super) mod webs;

pub use extension::type_pointers;

use crate::cleanup::{dce::dce, split_aggregates::split_aggregates};
use crate::manager::{Analyses, Facts, Reducers};
use crate::support::{forget_in_debug_information, functions};
use crate::{Changed, phase};
use spirl_ir::analysis::CallGraph;

use spirl_ir::{Context, Error, ErrorKind, Func, Function, Module};

/// How many ops inlining may copy, and how deep it may nest them.
const MAX_INLINED: usize = 2_000_000;
const MAX_DEPTH: u32 = 900;

/// Mends a shader's pointers `by_types`, as paths and indices. What those can't express becomes untyped memory first.
pub fn or_untyped(
    module: &mut Module,
    by_types: impl Fn(&mut Module) -> Result<Changed, Error>,
) -> Result<Changed, Error> {
    let may_help =
        !module.entry_points.is_empty() && functions(module).any(|func| webs::has_seed(&module.cx, func));
    let before = may_help.then(|| module.clone());
    match (by_types(module), before) {
        (Err(error), Some(before)) if error.kind() == ErrorKind::Unsupported => {
            *module = before;
            lower_untyped(module)?;
            by_types(module).map(|_| true)
        }
        (mended, _) => mended,
    }
}

fn lower_untyped(module: &mut Module) -> Result<(), Error> {
    for id in module.funcs().to_vec() {
        crate::manager::tidy(&mut module[id]);
    }
    let mut funcs = inline_calls(module, webs::passes_pointers)?;
    simplify(module, &funcs);
    if !funcs.iter().all(|&id| webs::keeps_to_itself(&module.cx, &module[id])) {
        funcs = inline_everything(module)?;
        simplify(module, &funcs);
    }
    lower_functions(module, &funcs)
}

/// Leaves no call in any entry point, and gives their functions. The other functions go.
pub(super) fn inline_everything(module: &mut Module) -> Result<Vec<Func>, Error> {
    let mut funcs = inline_calls(module, |_, _| true)?;
    // A callback, such as a cooperative matrix has, is named without being called.
    funcs.retain(|&id| module.entry_points.iter().any(|entry| entry.func == id));
    Ok(funcs)
}

/// Inlines each call of a function that is `wanted`. Gives the functions with code that are still reached.
fn inline_calls(module: &mut Module, wanted: fn(&Context, &Function) -> bool) -> Result<Vec<Func>, Error> {
    super::recursion::refuse_recursion(module)?;
    let entries: Vec<Func> = module.entry_points.iter().map(|entry| entry.func).collect();
    let (graph, mut budget) = (CallGraph::new(module), MAX_INLINED);
    let analyses = &mut Analyses::with_facts(Facts::new(module).joining_anything());
    let reached = graph.reachable(entries.iter().copied());
    let stays = |&id: &Func| {
        reached.contains_key(id)
            && !module[id].is_declaration()
            && (entries.contains(&id) || !wanted(&module.cx, &module[id]))
    };
    for id in module.funcs().iter().copied().filter(stays).collect::<Vec<_>>() {
        let mut fault = None;
        phase::inline_where(module, analyses, id, &mut |site| {
            if !wanted(site.cx, site.callee) {
                return false;
            }
            budget = budget.saturating_sub(site.callee.op_count() + 1);
            let why = match () {
                () if site.callee.is_declaration() => return false,
                () if graph.is_recursive(site.id) => "it is recursive",
                () if budget == 0 || site.depth > MAX_DEPTH => "that makes too much code",
                () if site.is_barred => "it is in a loop's `continuing`, which can't hold its code",
                () => return fault.is_none(),
            };
            let message = format!("untyped memory needs this call to be inlined, but {why}");
            fault.get_or_insert_with(|| {
                site.func.error_at(site.cx, site.call, ErrorKind::Unsupported, message)
            });
            false
        });
        fault.map_or(Ok(()), Err)?;
        let (func, cx) = (&module[id], &module.cx);
        let mut calls =
            func.ops().filter_map(|op| Some((op, &module[cx.as_function(func[op].as_call()?.0)?])));
        if let Some((call, callee)) = calls.find(|(_, callee)| wanted(cx, callee)) {
            let message =
                format!("`{}` has no code here", callee.name.map_or("the callee", |name| cx.name(name)));
            let error = func.error_at(cx, call, ErrorKind::Unsupported, message);
            return Err(
                error.with_help("link the module that defines it; in OpenCL C, write `static inline`")
            );
        }
    }
    let kept = CallGraph::new(module).reachable(entries.iter().copied());
    forget_in_debug_information(&mut module.cx, |cx, value| {
        cx.as_function(value).is_some_and(|func| !kept.contains_key(func))
    });
    module.retain_functions(|func, _| kept.contains_key(func));
    Ok(module.funcs().iter().copied().filter(|&id| !module[id].is_declaration()).collect())
}

/// Takes what it can out of memory, pointers too, and folds what that shows.
pub(super) fn simplify(module: &mut Module, entries: &[Func]) {
    let analyses = &mut Analyses::with_facts(Facts::new(module).joining_anything());
    for &id in entries {
        // The first round finds the constant indices that the second splits by.
        for _ in 0..2 {
            analyses.note_change(&mut module[id], id);
            analyses.run_on(module, id, split_aggregates);
            phase::run_on(module, analyses, id, Reducers::PROMOTE_LOCALS.and(Reducers::FOLD));
            analyses.run_on(module, id, dce);
        }
    }
}

/// Lowers functions that no pointer enters or leaves. A kernel has OpenCL's layouts, and none of its pointers stays.
pub(super) fn lower_functions(module: &mut Module, funcs: &[Func]) -> Result<(), Error> {
    let (layouts, buffers) =
        (layout::Layouts::new(&module.cx, module.is_kernel()), cells::Buffers::new(module));
    for &id in funcs {
        rewrite::lower_function(module, id, &layouts, &buffers)?;
    }
    simplify(module, funcs);
    Ok(())
}
