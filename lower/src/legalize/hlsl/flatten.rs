//! Inlines and unrolls as far as it takes to know an operand, whatever that does to the size.

use super::trial;
use crate::Changed;
use crate::cleanup::{
    dce::dce, dead_globals::dead_globals, localize_private::localize_private,
    split_aggregates::split_aggregates,
};
use crate::manager::{Analyses, Facts, Reducers, each_function};
use crate::phase;
use crate::support::roots;
use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::analysis::CallGraph;
use spirl_ir::spv::{LoopControl, StorageClass};
use spirl_ir::{Context, Error, Func, Function, GlobalKind, Module, Op, OpData, OpKind, Type, Value};

/// How many ops inlining may add to the module, and unrolling to a function.
const BUDGET: usize = 250_000;
/// How deep inlined blocks may nest. SPIR-V allows 1,023.
const MAX_DEPTH: u32 = 500;
/// Each round unrolls one level of loops, or frees one level of variables.
const MAX_ROUNDS: usize = 24;
/// How many iterations a loop that can't be counted may have, and how many ops the trials of a function may copy.
const TRIAL_TRIPS: usize = 256;
const PATIENCE: usize = 4 * BUDGET;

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

/// The operand of an op that must yet be known, if it has one.
type IsOpen = fn(&Context, &OpData) -> Option<Value>;

/// Folds, and for as long as some op is `open`, unrolls the loops around it and those that ask for it.
pub(super) fn simplify(module: &mut Module, open: IsOpen) -> Result<(), Error> {
    let shared = module.cx.pointer_type(StorageClass::Workgroup, Type::U32);
    let marker = module.cx.declare(shared, GlobalKind::Variable { initializer: None });
    // A choice between two images must come out of its local.
    let analyses = &mut Analyses::with_facts(Facts::new(module).joining_anything());
    each_function(module, |module, id| {
        let mut this = Flattener { module, analyses, id, budget: BUDGET, patience: PATIENCE };
        this.unroll_counted(open);
        while loops_in_the_way(&this.module[id], &this.module.cx, open)
            .into_iter()
            .any(|op| this.attempt(op, marker))
        {
            this.unroll_counted(open);
        }
        true
    });
    module.cx.erase_global(marker);
    dead_globals(module).map(drop)
}

struct Flattener<'a> {
    module: &'a mut Module,
    analyses: &'a mut Analyses,
    id: Func,
    budget: usize,
    /// How many ops trials may still copy.
    patience: usize,
}

impl Flattener<'_> {
    fn fold(&mut self) -> Changed {
        self.analyses.run_on(self.module, self.id, split_aggregates)
            | phase::run_on(self.module, self.analyses, self.id, SIMPLIFYING)
            | self.analyses.run_on(self.module, self.id, dce)
    }

    fn unroll_counted(&mut self, open: IsOpen) {
        for _ in 0..MAX_ROUNDS {
            let changed = self.fold();
            let loops = loops_in_the_way(&self.module[self.id], &self.module.cx, open);
            if !phase::unroll_these(
                self.module,
                self.analyses,
                self.id,
                SIMPLIFYING,
                &loops,
                &mut self.budget,
            ) && !changed
            {
                break;
            }
        }
    }

    /// Makes a [trial] of a loop. If that fails, the function is as it was.
    fn attempt(&mut self, op: Op, marker: Value) -> bool {
        let (id, size) = (self.id, self.module[self.id].op_count());
        if self.patience < size || self.budget < size {
            return false;
        }
        let (before, mut budget) = (self.module[id].clone(), self.budget);
        let inner = before.ops().skip_while(|&it| it != op).take_while(|&it| Some(it) != before[op].next());
        let trips = TRIAL_TRIPS.min(budget / (2 * inner.count() + 32)) as u32;
        self.analyses.run_on(self.module, id, |cx| trial::bound(cx.func, cx.cx, op, trips, marker).is_some());
        let is_unrolled =
            phase::unroll_these(self.module, self.analyses, id, SIMPLIFYING, &[op], &mut budget);
        self.patience = self.patience.saturating_sub(size + self.module[id].op_count());
        let overruns = |func: &Function| func.ops().any(|op| func[op].operands.contains(&marker));
        for _ in 0..MAX_ROUNDS {
            if !is_unrolled || !overruns(&self.module[id]) || !self.fold() {
                break;
            }
        }
        let holds = is_unrolled && !overruns(&self.module[id]);
        if holds {
            self.budget = self.budget.saturating_sub(self.module[id].op_count().saturating_sub(size));
        } else {
            self.module[id] = before;
            self.analyses.note_change(&mut self.module[id], id);
        }
        holds
    }
}

/// Those that ask to be unrolled come first, and inner ones before outer ones.
fn loops_in_the_way(func: &Function, cx: &Context, open: IsOpen) -> Vec<Op> {
    let mut around = FxHashSet::default();
    for op in open_ops_and_sources(func, cx, open) {
        std::iter::successors(Some(op), |&op| func.parent(op)).all(|outer| around.insert(outer));
    }
    let asks = |op: Op| {
        let hints = cx.literals(func[op].literals()).first();
        hints.is_some_and(|&hints| LoopControl(hints).contains(LoopControl::Unroll))
    };
    let loops = func.ops().filter(|&op| func[op].kind == OpKind::Loop && !around.is_empty());
    let mut loops: Vec<Op> = loops.filter(|op| around.contains(op) || asks(*op)).collect();
    loops.reverse();
    loops.sort_by_key(|&op| !asks(op));
    loops
}

/// The open ops, and those that their operands are computed by, through locals too.
fn open_ops_and_sources(func: &Function, cx: &Context, open: IsOpen) -> FxHashSet<Op> {
    let (mut found, mut pending): (FxHashSet<Op>, Vec<Value>) =
        func.ops().filter_map(|op| Some((op, open(cx, &func[op])?))).unzip();
    if pending.is_empty() {
        return found;
    }
    // What is stored in each local, and what leaves each construct.
    let mut inflows = FxHashMap::<Op, Vec<Op>>::default();
    for op in func.ops() {
        let local = func[op].pointer().filter(|_| func[op].kind == OpKind::Store).map(|it| func.root(cx, it));
        if let Some(holder) = local.map_or(func.target(op), |local| func.def_op(local)) {
            inflows.entry(holder).or_default().push(op);
        }
    }
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let Some(maker) = func.def_op(func.resolve(value)).filter(|&op| seen.insert(op)) else { continue };
        for op in inflows.remove(&maker).into_iter().flatten().chain([maker]) {
            found.insert(op);
            pending.extend(&func[op].operands);
        }
    }
    found
}
