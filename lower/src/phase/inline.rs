//! Which calls to inline: a cost model on sizes, the rules that forbid it, and a budget.
//!
//! It is decided bottom-up, from sizes alone. A function's size is what is left once its locals are promoted.

use super::Site;
use super::scan::Scans;
use crate::manager::Facts;
use slotmap::SecondaryMap;
use spirl_ir::analysis::CallGraph;
use spirl_ir::marks::Marks;
use spirl_ir::spv::{Decoration, FunctionControl, FunctionParameterAttribute};
use spirl_ir::{Contents, Context, Flags, Func, Function, Module, OpData, OpKind, Role, Type, Value};

/// The largest callee, in ops, that is copied to several calls.
const SIZE_FOR_SPEED: usize = 60;
const SIZE_FOR_SIZE: usize = 4;
/// The instructions that start and end a function.
const FUNCTION_OVERHEAD: usize = 4;
/// The largest formula that is inlined to be folded, and the largest constructor.
const LARGEST_FOLDED: usize = 60;
const LARGEST_CONSTRUCTOR: usize = 40;
/// The largest callee, in ops, whose `Inline` hint is followed.
const LARGEST_HINTED: usize = 5000;
/// How deep inlining may nest constructs. The rest of SPIR-V's 1,023 is left for legalisation.
const MAX_DEPTH: u32 = 500;
/// How many ops may be copied in all: this many for each that the module has, and a fixed allowance.
const BUDGET_PER_OP: usize = 16;
const BUDGET: usize = 50_000;
const MAX_BUDGET: usize = 2_000_000;

#[derive(Default)]
struct Summary {
    call_count: u32,
    /// How many of those have only constants for arguments, and whether such a call folds to its result.
    constant_calls: u32,
    folds: bool,
    /// Its size once the calls in it are inlined.
    size: usize,
    is_inlined: bool,
}

pub(super) struct Plan {
    summaries: SecondaryMap<Func, Summary>,
    budget: usize,
}

impl Plan {
    pub fn new(
        module: &Module,
        facts: &Facts,
        graph: &CallGraph,
        roots: &[Func],
        is_for_speed: bool,
        scans: &mut Scans,
    ) -> Self {
        let (cx, reached) = (&module.cx, graph.reachable(roots.iter().copied()));
        let mut summaries: SecondaryMap<_, _> =
            reached.keys().map(|func| (func, Summary::default())).collect();
        for func in reached.keys().flat_map(|func| graph.callees(func)).chain(roots.iter().copied()) {
            summaries[func].call_count += 1;
        }
        for func in reached.keys().map(|func| &module[func]).filter(|_| !is_for_speed) {
            let calls =
                func.ops_of(|kind| kind == OpKind::FunctionCall).filter_map(|(_, data)| data.as_call());
            for callee in calls
                .filter(|(_, arguments)| are_constants(cx, arguments))
                .filter_map(|(callee, _)| cx.as_function(callee))
            {
                summaries[callee].constant_calls += 1;
            }
        }
        for &id in graph.bottom_up().iter().filter(|&&id| reached.contains_key(id)) {
            let func = &module[id];
            if func.is_declaration() {
                continue;
            }
            let scan = scans.of(id, func, cx, facts);
            let inlined =
                graph.callees(id).map(|callee| &summaries[callee]).filter(|callee| callee.is_inlined);
            let size = inlined.fold(scan.size, |size, callee| size.saturating_add(callee.size));
            // Passing a pointer costs a variable, a store and a load, all of which inlining saves.
            let pointers =
                func.params().iter().filter(|&&param| cx.holds(func[param].ty, Contents::POINTER)).count();
            let folds = only_computes(func);
            let calls =
                (summaries[id].call_count - if folds { summaries[id].constant_calls } else { 0 }) as usize;
            let largest = match (func.control.contains(FunctionControl::Inline), is_for_speed) {
                (true, _) => LARGEST_HINTED,
                (_, true) => SIZE_FOR_SPEED,
                // The copies may be as large as the calls and the function that they replace.
                _ => {
                    SIZE_FOR_SIZE + (FUNCTION_OVERHEAD + func.params().len()) / calls.saturating_sub(1).max(1)
                }
            };
            let is_worth_it = calls <= 1 || only_rearranges(func) || size <= largest + 3 * pointers;
            // Returns from inside a loop would become far exits, which give its results phis and undefs.
            let is_only_stored = |&result: &Value| cx.holds(func[result].ty, facts.only_stored);
            let joins_narrow = scan.needs_scope
                && func.constructs(|_| true).any(|(_, data)| data.results().iter().any(is_only_stored));
            let is_possible =
                !joins_narrow && !graph.is_recursive(id) && can_be_inlined(func, cx, scan.needs_scope);
            let is_inlined = is_worth_it && is_possible;
            summaries[id].folds = folds && is_possible;
            (summaries[id].size, summaries[id].is_inlined) = (size, is_inlined);
            scans.inlined.extend(is_inlined.then_some((id, scan)));
        }
        Self { summaries, budget: (BUDGET + BUDGET_PER_OP * module.op_count()).min(MAX_BUDGET) }
    }

    /// Whether to inline a call. If so, it is charged to the budget.
    pub fn take(&mut self, site: &Site) -> bool {
        let cost = site.callee.op_count();
        let summary = &self.summaries[site.id];
        let folds =
            || site.func[site.call].as_call().is_some_and(|(_, arguments)| are_constants(site.cx, arguments));
        let is_taken = (summary.is_inlined || summary.folds && folds())
            && cost <= self.budget
            && site.depth <= MAX_DEPTH
            && !site.is_barred;
        self.budget -= if is_taken { cost } else { 0 };
        is_taken
    }
}

fn are_constants(cx: &Context, values: &[Value]) -> bool {
    values.iter().all(|&value| cx.is_constant(value))
}

/// Whether a function is no more than a formula.
fn only_computes(func: &Function) -> bool {
    let computes = |kind: OpKind| kind.is(Role::NUMERIC.or(Role::REARRANGE)) || kind == OpKind::Return;
    func.op_count() <= LARGEST_FOLDED && func.ops_unordered().all(|(_, data)| computes(data.kind))
}

/// Whether a function only puts its arguments together, as a constructor does. Its caller mostly takes them apart.
fn only_rearranges(func: &Function) -> bool {
    let moves = |data: &OpData| match data.kind {
        OpKind::Variable | OpKind::Return => true,
        kind if kind.is(Role::CHAIN) || matches!(kind, OpKind::Load | OpKind::Store) => {
            data.operands.first().is_some_and(|pointer| !pointer.is_global())
        }
        kind => kind.is(Role::REARRANGE),
    };
    func.op_count() <= LARGEST_CONSTRUCTOR
        && func.result_type() != Type::VOID
        && func.ops_unordered().all(|(_, data)| moves(data))
}

fn can_be_inlined(func: &Function, cx: &Context, needs_scope: bool) -> bool {
    let is_copied_by_call = |&param: &Value| {
        let mut attributes = cx.decorations(func[param].decorations).iter();
        attributes.any(|it| {
            it.kind == Decoration::FuncParamAttr && it.literals[..] == [FunctionParameterAttribute::ByVal.0]
        })
    };
    let result_needs_illegal_phi =
        needs_scope && cx.holds(func.result_type(), Contents::POINTER | Contents::HANDLE);
    let binds_op = |&param: &Value| Marks::new(Flags::NONE, func[param].decorations).bind_op(cx);
    !(func.params().iter().any(binds_op)
        || func.control.contains(FunctionControl::DontInline)
        || result_needs_illegal_phi
        || func.params().iter().any(is_copied_by_call))
}
