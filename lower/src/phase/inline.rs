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
use spirl_ir::{Contents, Context, Flags, Func, Function, Module, OpKind, Value};

/// The largest callee, in ops, that is copied to several calls.
const SIZE_FOR_SPEED: usize = 80;
const SIZE_FOR_SIZE: usize = 6;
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
        for &id in graph.bottom_up().iter().filter(|&&id| reached.contains_key(id)) {
            let func = &module[id];
            if func.is_declaration() {
                continue;
            }
            let scan = scans.of(id, func, cx, facts);
            let inlined =
                graph.callees(id).map(|callee| &summaries[callee]).filter(|callee| callee.is_inlined);
            let size = inlined.fold(scan.size, |size, callee| size.saturating_add(callee.size));
            let largest = match (func.control.contains(FunctionControl::Inline), is_for_speed) {
                (true, _) => LARGEST_HINTED,
                (_, true) => SIZE_FOR_SPEED,
                _ => SIZE_FOR_SIZE,
            };
            // Passing a pointer costs a variable, a store and a load, all of which inlining saves.
            let pointers =
                func.params().iter().filter(|&&param| cx.holds(func[param].ty, Contents::POINTER)).count();
            let is_worth_it = summaries[id].call_count == 1 || size <= largest + 3 * pointers;
            // Returns from inside a loop would become far exits, which give its results phis and undefs.
            let is_only_stored = |&result: &Value| cx.holds(func[result].ty, facts.only_stored);
            let joins_narrow = scan.needs_scope
                && func
                    .ops_of(OpKind::is_structured)
                    .any(|(_, data)| data.results().iter().any(is_only_stored));
            let is_inlined = is_worth_it
                && !joins_narrow
                && !graph.is_recursive(id)
                && can_be_inlined(func, cx, scan.needs_scope);
            (summaries[id].size, summaries[id].is_inlined) = (size, is_inlined);
            scans.inlined.extend(is_inlined.then_some((id, scan)));
        }
        Self { summaries, budget: (BUDGET + BUDGET_PER_OP * module.op_count()).min(MAX_BUDGET) }
    }

    /// Whether to inline a call. If so, it is charged to the budget.
    pub fn take(&mut self, site: &Site) -> bool {
        let cost = site.callee.op_count();
        let is_taken = self.summaries[site.id].is_inlined
            && cost <= self.budget
            && site.depth <= MAX_DEPTH
            && !site.is_barred;
        self.budget -= if is_taken { cost } else { 0 };
        is_taken
    }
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
