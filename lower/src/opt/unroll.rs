//! Replaces a loop whose number of iterations is known by that many copies of its body.
//!
//! ```text
//! loop(%i = 0) { if (%i >= 2) { exit }; A(%i); continue %i + 1 }    =>    scope { A(0); A(1); exit }
//! ```
//!
//! `Unroll` asks for this, within a budget, and `DontUnroll` forbids it. Without a hint, and always
//! when optimising for size, it is done only where the code does not grow. Inner loops go first.

use super::loops::{Counted, count};
use super::{fold, simplify_control};
use crate::{Changed, FuncContext};
use rustc_hash::FxHashMap;
use spirl_builder::rewrite::Transform;
use spirl_ir::spv::LoopControl;
use spirl_ir::{At, Event, Op, OpData, OpKind, Operands};

/// How many ops one hinted loop may become, and how many all may add to a function.
const LARGEST_HINTED: usize = 400;
const BUDGET: usize = 4000;
const MAX_TRIPS: usize = 64;
/// The ops that only run a loop: its test and comparison, the test's two exits, its step, `continue` and `repeat`.
const OVERHEAD: usize = 7;
/// How many levels of nested loops are unrolled.
const ROUNDS: usize = 3;

pub fn unroll_for_speed(cx: &mut FuncContext) -> Changed {
    unroll(cx, LARGEST_HINTED)
}

pub fn unroll_for_size(cx: &mut FuncContext) -> Changed {
    unroll(cx, 0)
}

fn unroll(cx: &mut FuncContext, largest_hinted: usize) -> Changed {
    let mut budget = BUDGET + cx.func.op_count();
    for round in 0..ROUNDS {
        let chosen = choose(cx, largest_hinted, &mut budget);
        if chosen.is_empty() {
            return round > 0;
        }
        cx.transform(|copy, op| match chosen.get(&op) {
            Some(counted) => copy_iterations(copy, op, counted),
            None => _ = copy.copy(op),
        });
        let is_hinted =
            |data: &OpData| data.kind == OpKind::Loop && hints_of(cx, data).contains(LoopControl::Unroll);
        let has_more = cx.func.ops_unordered().any(|(_, data)| is_hinted(data));
        // Locals can be split only once their indices are folded. All else can wait for the next `fold`.
        if has_more || cx.func.ops_unordered().any(|(_, data)| data.kind == OpKind::Variable) {
            fold::fold(cx);
        }
        if !has_more {
            break;
        }
        // A loop around these is judged by what they come to, and one inside by the bounds that it now has.
        simplify_control::simplify_control(cx);
        cx.func.resolve_aliases();
        super::dce::dce(cx);
        cx.func.prune_records();
    }
    true
}

fn choose(cx: &mut FuncContext, largest_hinted: usize, budget: &mut usize) -> FxHashMap<Op, Counted> {
    let mut chosen = FxHashMap::default();
    let starts_constant = |data: &OpData| {
        data.kind == OpKind::Loop && data.operands.iter().any(|&first| cx.cx.as_bits(first).is_some())
    };
    if !cx.func.ops_unordered().any(|(_, data)| starts_constant(data)) {
        return chosen;
    }
    // For each open loop: how many ops came before its body, and how many loops were chosen before it.
    let (mut open, mut continues, mut ops) = (Vec::new(), FxHashMap::<Op, u32>::default(), 0usize);
    let mut walk = spirl_ir::Walk::new(cx.func);
    while let Some(event) = walk.next(cx.func) {
        match event {
            Event::Op(op) => {
                ops += 1;
                match cx.func[op].kind {
                    OpKind::Loop => open.push((ops, chosen.len())),
                    OpKind::Continue => *continues.entry(cx.func.target(op).unwrap_or(op)).or_default() += 1,
                    _ => {}
                }
            }
            Event::End(op) if cx.func[op].kind == OpKind::Loop => {
                let Some((ops_before, chosen_before)) = open.pop() else { continue };
                let hints = hints_of(cx, &cx.func[op]);
                let (size, is_hinted) = (ops - ops_before, hints.contains(LoopControl::Unroll));
                let each = size.saturating_sub(OVERHEAD).max(1);
                let most = (if is_hinted { largest_hinted.min(*budget) } else { 0 }).max(size) / each;
                if !hints.contains(LoopControl::DontUnroll)
                    && chosen.len() == chosen_before
                    && continues.get(&op) == Some(&1)
                    && let Some(counted) = count(cx, op, most.min(MAX_TRIPS))
                    // What comes before the test is copied once more than the rest.
                    && (counted.trips + usize::from(is_late(cx, counted.test))) <= most
                {
                    *budget = budget.saturating_sub(counted.trips * each);
                    chosen.insert(op, counted);
                }
            }
            _ => {}
        }
    }
    chosen
}

fn hints_of(cx: &FuncContext, data: &OpData) -> LoopControl {
    LoopControl(cx.cx.literals(data.literals).first().copied().unwrap_or(0))
}

/// Whether more than the making of its condition comes before a loop's test.
fn is_late(cx: &FuncContext, test: Op) -> bool {
    let before = std::iter::successors(cx.func[test].prev(), |&op| cx.func[op].prev());
    before.take(4).enumerate().any(|(index, op)| index == 3 || cx.func[op].kind.is_structured())
}

fn copy_iterations(copy: &mut Transform, op: Op, counted: &Counted) {
    let (source, outside) = (copy.source, copy.cursor.at);
    let mut args = copy.operands(op);
    let scope = copy.insert(OpData::new(OpKind::Scope, &[]));
    copy.map_exits(op, scope);
    copy.cursor.at = At::End(copy.cursor.func.add_body(scope));
    let (body, leaving) = (source[op].bodies()[0], source.as_guard(counted.test).map(|guard| guard.jump));
    for trip in 0..=counted.trips {
        let (mut next, mut has_left) = (Operands::new(), false);
        copy.visit_body(body, &args, |copy, inner| match leaving {
            _ if has_left => {}
            Some(exit) if inner == counted.test => {
                has_left = trip == counted.trips;
                has_left.then(|| copy.copy(exit));
            }
            _ if source[inner].kind == OpKind::Continue && source.target(inner) == Some(op) => {
                next = copy.operands(inner)
            }
            _ => _ = copy.copy(inner),
        });
        args = next;
    }
    copy.cursor.at = outside;
}
