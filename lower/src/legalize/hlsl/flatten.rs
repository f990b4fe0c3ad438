//! Inlines and unrolls as far as it takes to know an operand, whatever that does to the size.

use crate::cleanup::{
    dce::dce, dead_globals::dead_globals, localize_private::localize_private,
    split_aggregates::split_aggregates,
};
use crate::manager::{Analyses, Reducers, each_function};
use crate::phase;
use crate::support::roots;
use spirl_ir::analysis::CallGraph;
use spirl_ir::spv::LoopControl;
use spirl_ir::{Context, Error, Function, Module, Op, OpData, OpKind};

/// How many ops inlining may add to the module, and unrolling to a function.
const BUDGET: usize = 250_000;
/// How deep inlined blocks may nest. SPIR-V allows 1,023.
const MAX_DEPTH: u32 = 500;
/// Each round unrolls one level of loops, or frees one level of variables.
const MAX_ROUNDS: usize = 24;

const SIMPLIFYING: Reducers =
    Reducers::PROMOTE_LOCALS.and(Reducers::FOLD).and(Reducers::CSE).and(Reducers::SIMPLIFY_CONTROL);

/// Inlines all that can be, and takes pointers out of the locals that only hold them.
pub(super) fn inline_all(module: &mut Module) -> Result<(), Error> {
    let (graph, analyses, mut budget) = (CallGraph::new(module), &mut Analyses::default(), BUDGET);
    for id in roots(module) {
        if !module[id].is_declaration() {
            phase::inline_where(module, analyses, id, &mut |site| {
                let can = !site.is_barred && site.depth < MAX_DEPTH && !graph.is_recursive(site.id);
                can && budget.checked_sub(site.callee.op_count()).map(|left| budget = left).is_some()
            });
            phase::run_on(module, analyses, id, Reducers::PROMOTE_LOCALS);
        }
    }
    dead_globals(module)?;
    localize_private(module).map(drop)
}

/// Folds, and for as long as some op is `open`, unrolls the loops around it and those that ask for it.
pub(super) fn simplify(module: &mut Module, open: fn(&Context, &OpData) -> bool) -> Result<(), Error> {
    let analyses = &mut Analyses::default();
    each_function(module, |module, id| {
        let mut budget = BUDGET;
        for _ in 0..MAX_ROUNDS {
            let changed = analyses.run_on(module, id, split_aggregates)
                | phase::run_on(module, analyses, id, SIMPLIFYING)
                | analyses.run_on(module, id, dce);
            let loops = loops_in_the_way(&module[id], &module.cx, open);
            if !phase::unroll_these(module, analyses, id, SIMPLIFYING, &loops, &mut budget) && !changed {
                break;
            }
        }
        true
    });
    dead_globals(module).map(drop)
}

fn loops_in_the_way(func: &Function, cx: &Context, open: fn(&Context, &OpData) -> bool) -> Vec<Op> {
    let (mut around, mut is_any_open) = (rustc_hash::FxHashSet::default(), false);
    for op in func.ops().filter(|&op| open(cx, &func[op])) {
        is_any_open = true;
        std::iter::successors(func.parent(op), |&op| func.parent(op)).all(|outer| around.insert(outer));
    }
    let asks = |data: &OpData| {
        cx.literals(data.literals())
            .first()
            .is_some_and(|&hints| LoopControl(hints).contains(LoopControl::Unroll))
    };
    let loops = func.ops_of(|kind| kind == OpKind::Loop);
    loops.filter(|(op, data)| is_any_open && (around.contains(op) || asks(data))).map(|(op, _)| op).collect()
}
