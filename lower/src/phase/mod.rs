//! A phase: each function is copied through [the sink](crate::sink) into a fresh arena.
//!
//! Calls are inlined, loops unrolled and locals promoted during the copy, so their ops are folded as they
//! are made. A pass such as `fold` is a phase with one reducer, and `fold+cse` one with two.

mod calls;
mod constructs;
mod copy;
mod frames;
mod inline;
mod locals;
mod loops;
mod scan;
mod unroll;

pub use calls::Site;

use crate::cleanup::dce::dce;
use crate::manager::{Analyses, BuiltInPass, Facts, Reducers, each_function};
use crate::support::{forget_in_debug_information, roots};
use crate::{Changed, Pass};
use copy::{Copied, Job};
use inline::Plan;
use scan::Scans;
use slotmap::SecondaryMap;
use spirl_ir::{Func, Module, Op, OpKind};

/// How many levels of nested loops one phase unrolls.
const ROUNDS: usize = 3;

const INLINING: Reducers = Reducers::INLINE.and(Reducers::INLINE_FOR_SIZE);
const UNROLLING: Reducers = Reducers::UNROLL.and(Reducers::UNROLL_FOR_SIZE);

static PHASE: BuiltInPass = BuiltInPass::phase(run);

impl Pass {
    pub(crate) const fn phase(reducers: Reducers) -> Self {
        Self::with_reducers(&PHASE, reducers)
    }
}

fn run(module: &mut Module, analyses: &mut Analyses, reducers: Reducers) -> Changed {
    if reducers.has(INLINING) && module.funcs().len() > 1 {
        return run_inlining(module, analyses, reducers);
    }
    each_function(module, |module, id| run_on(module, analyses, id, reducers))
}

/// Copies one function, and again while that leaves loops that ask to be unrolled.
pub fn run_on(module: &mut Module, analyses: &mut Analyses, id: Func, reducers: Reducers) -> Changed {
    let is_reduced = reducers.has(Reducers::WHERE_WORK_IS_LEFT) && analyses.is_reduced(id);
    let (mut changed, mut budget) = (false, unroll::budget(&module[id]));
    for round in 0..ROUNDS {
        let mut unrolled = unroll::Chosen::default();
        if reducers.has(UNROLLING)
            && module[id].may_have(OpKind::Loop)
            && !(analyses.note_loops_seen(id) && is_reduced)
        {
            analyses.run_on(module, id, |cx| {
                unrolled = unroll::choose(cx, reducers.has(Reducers::UNROLL), &[], &mut budget);
                false
            });
        }
        if (round > 0 || is_reduced) && unrolled.is_empty() {
            break;
        }
        if reducers.has(Reducers::CSE) {
            analyses.weigh_calls(module);
        }

        let facts = analyses.facts(module);
        let scans = &mut Scans::new(reducers);
        let copied = Job { facts, reducers, scans, unrolled: &unrolled, takes: None }.copy(module, id);
        changed |= install(module, analyses, id, copied);
        if unrolled.is_empty() || !unroll::has_hinted_loop(&module[id], &module.cx) {
            break;
        }
        // A loop around these is judged by what they come to.
        analyses.run_on(module, id, dce);
    }
    changed
}

/// Unrolls the innermost of these loops that can be counted, whatever their size and their hints.
pub fn unroll_these(
    module: &mut Module,
    analyses: &mut Analyses,
    id: Func,
    reducers: Reducers,
    loops: &[Op],
    budget: &mut usize,
) -> Changed {
    let mut unrolled = unroll::Chosen::default();
    analyses.run_on(module, id, |cx| {
        unrolled = unroll::choose(cx, false, loops, budget);
        false
    });
    if loops.is_empty() || unrolled.is_empty() {
        return false;
    }
    let reducers = reducers.and(Reducers::UNROLL);
    let (facts, scans) = (analyses.facts(module), &mut Scans::new(reducers));
    let copied = Job { facts, reducers, scans, unrolled: &unrolled, takes: None }.copy(module, id);
    install(module, analyses, id, copied)
}

/// Copies the functions that stay, each with the callees that it inlines, and erases the others.
fn run_inlining(module: &mut Module, analyses: &mut Analyses, reducers: Reducers) -> Changed {
    let (graph, mut pending, count) = (analyses.call_graph(module), roots(module), module.funcs().len());
    let (facts, scans) = (analyses.facts(module), &mut Scans::new(reducers));
    let mut plan = Plan::new(module, facts, &graph, &pending, reducers.has(Reducers::INLINE), scans);
    // All copies are made from the functions as they were, so none is installed before the end.
    let (mut stays, mut copies) = (SecondaryMap::new(), Vec::new());
    pending.reverse();
    while let Some(id) = pending.pop() {
        if stays.insert(id, ()).is_none() && !module[id].is_declaration() {
            let takes: &mut dyn FnMut(&Site) -> bool = &mut |site| plan.take(site);
            let job = Job { facts, reducers, scans, unrolled: &Default::default(), takes: Some(takes) };
            let copied = job.copy(module, id);
            pending.extend(copied.named.iter().rev());
            copies.push((id, copied));
        }
    }
    let mut changed = stays.len() != count;
    for (id, copied) in copies {
        changed |= install(module, analyses, id, copied);
    }
    if stays.len() != count {
        forget_in_debug_information(&mut module.cx, |cx, value| {
            cx.as_function(value).is_some_and(|func| !stays.contains_key(func))
        });
        module.retain_functions(|func, _| stays.contains_key(func));
    }
    changed
}

/// Inlines the calls of one function for which `takes` is true, and those that this brings into it.
pub fn inline_where(
    module: &mut Module,
    analyses: &mut Analyses,
    id: Func,
    takes: &mut dyn FnMut(&Site) -> bool,
) -> Changed {
    let (facts, reducers): (&Facts, _) = (analyses.facts(module), Reducers::INLINE);
    let job = Job {
        facts,
        reducers,
        scans: &mut Scans::new(reducers),
        unrolled: &Default::default(),
        takes: Some(takes),
    };
    let copied = job.copy(module, id);
    install(module, analyses, id, copied)
}

fn install(module: &mut Module, analyses: &mut Analyses, id: Func, copied: Copied) -> Changed {
    let func = &mut module[id];
    *func = copied.func;
    analyses.note_change(func, id);
    analyses.set_reduced(id, !copied.left_work);
    copied.changed
}
