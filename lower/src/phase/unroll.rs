//! Which loops are replaced by copies of their bodies, one for each iteration. This is `unroll`.
//!
//! ```text
//! loop(%i = 0) { if (%i >= 2) { exit }; A(%i); continue %i + 1 }    =>    scope { A(0); A(1); exit }
//! ```
//!
//! `Unroll` asks for this, within a budget, and `DontUnroll` forbids it. Without a hint, and always
//! when optimising for size, it is done only where the code is not likely to grow. Inner loops go first.

use crate::FuncContext;
use crate::sink::fold::{can_fold, evaluate};
use crate::support::loops::{hints_of, next_values, test_of};
use rustc_hash::FxHashMap;
use spirl_ir::spv::LoopControl;
use spirl_ir::{Context, Event, Flags, Function, Op, OpKind, Operands, Value, Walk};

/// How many ops one hinted loop may become, and how many all may add to a function.
const LARGEST_HINTED: usize = 256;
const BUDGET: usize = 4000;
const MAX_TRIPS: usize = 64;
/// How many ops a loop of two iterations may have, if unrolling it can free a local array from memory.
const LARGEST_PAIRED: usize = 24;
/// For a loop that the target can't have.
const MAX_NEEDED_TRIPS: usize = 4096;
/// The ops that only run a loop: its test and comparison, the test's two exits, its step, `continue` and `repeat`.
const OVERHEAD: usize = 7;
/// How many ops deep a loop's test and step are followed.
const MAX_DEPTH: u32 = 3;

/// A loop whose test first passes in a known iteration. Other exits may leave it sooner.
#[derive(Clone, Copy)]
pub(super) struct Counted {
    pub test: Op,
    /// How many iterations get past the test.
    pub trips: u32,
}

pub(super) type Chosen = FxHashMap<Op, Counted>;

pub(super) fn budget(func: &Function) -> usize {
    BUDGET + func.op_count()
}

pub(super) fn has_hinted_loop(func: &Function, cx: &Context) -> bool {
    func.constructs(|kind| kind == OpKind::Loop)
        .any(|(_, data)| hints_of(cx, data).contains(LoopControl::Unroll))
}

pub(super) fn choose(cx: &mut FuncContext, follows_hints: bool, needed: &[Op], budget: &mut usize) -> Chosen {
    let mut chosen = Chosen::default();
    if !cx.func.constructs(|kind| kind == OpKind::Loop).any(|(op, _)| may_be_counted(cx, op)) {
        return chosen;
    }
    // For each open loop: how many ops came before its body, and how many loops were chosen before it.
    let (mut open, mut continues, mut ops) = (Vec::new(), FxHashMap::<Op, u32>::default(), 0usize);
    let mut walk = Walk::new(cx.func);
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
                let hints = hints_of(cx.cx, &cx.func[op]);
                let (size, is_hinted) =
                    (ops - ops_before, follows_hints && hints.contains(LoopControl::Unroll));
                let each = size.saturating_sub(OVERHEAD).max(1);
                let most = (if is_hinted { LARGEST_HINTED.min(*budget) } else { 0 }).max(size) / each;
                let most = if size <= LARGEST_PAIRED && indexes_local(cx, op) { most.max(2) } else { most };
                let is_needed = needed.contains(&op);
                let (most, trips) =
                    if is_needed { (*budget / each, MAX_NEEDED_TRIPS) } else { (most, MAX_TRIPS) };
                if (is_needed || !hints.contains(LoopControl::DontUnroll))
                    && chosen.len() == chosen_before
                    && continues.get(&op) == Some(&1)
                    && let Some(counted) = count(cx, op, most.min(trips))
                    // What comes before the test is copied once more than the rest.
                    && (counted.trips as usize + usize::from(is_late(cx, counted.test))) <= most
                {
                    *budget = budget.saturating_sub(counted.trips as usize * each);
                    chosen.insert(op, counted);
                }
            }
            _ => {}
        }
    }
    chosen
}

/// Whether a loop starts with a constant, and its test takes no specialisation constant or value from outside.
fn may_be_counted(cx: &FuncContext, op: Op) -> bool {
    let (func, body) = (&*cx.func, cx.func.arm(op, 0));
    let is_own = |&value: &Value| {
        if value.is_global() { cx.cx.is_constant(value) } else { func.def_block(value) == Some(body) }
    };
    let condition = || func[test_of(func, op)?.0].chooser();
    func[op].operands.iter().any(|&first| cx.cx.as_bits(first).is_some())
        && condition()
            .is_some_and(|it| func.def_op(it).is_none_or(|compare| func[compare].operands.iter().all(is_own)))
}

/// Whether a loop's own code indexes a local variable by one of the loop's parameters.
fn indexes_local(cx: &FuncContext, op: Op) -> bool {
    let (func, body) = (&*cx.func, cx.func.arm(op, 0));
    func.block_ops(body).filter_map(|inner| func[inner].as_plain_chain()).any(|chain| {
        let is_counted = chain.indices.first().is_some_and(|index| func[body].params().contains(index));
        is_counted && !chain.base.is_global() && func.is_variable(cx.cx, chain.base)
    })
}

/// Whether more than the making of its condition comes before a loop's test.
fn is_late(cx: &FuncContext, test: Op) -> bool {
    let before = std::iter::successors(cx.func[test].prev(), |&op| cx.func[op].prev());
    before.take(4).enumerate().any(|(index, op)| index == 3 || cx.func[op].kind.is_structured())
}

/// Counts the iterations of a loop that has one `continue`, by running its test and step.
fn count(cx: &mut FuncContext, op: Op, most: usize) -> Option<Counted> {
    let (next, (test, guard)) = (next_values(cx.func, op)?, test_of(cx.func, op)?);
    let (params, condition) =
        (Operands::from_slice(cx.func[cx.func.arm(op, 0)].params()), cx.func[test].chooser()?);
    (0..params.len()).find_map(|index| {
        let mut counter = Some(cx.func.operand(op, index)).filter(|&first| cx.cx.as_bits(first).is_some())?;
        for trips in 0..=most as u32 {
            let leaves = value_with(cx, condition, (params[index], counter), MAX_DEPTH)?;
            if cx.cx.as_bool(leaves)? == guard.when {
                return Some(Counted { test, trips });
            }
            counter = value_with(cx, next[index], (params[index], counter), MAX_DEPTH)?;
        }
        None
    })
}

/// The constant that `value` is when one parameter is a given constant.
fn value_with(cx: &mut FuncContext, value: Value, given: (Value, Value), depth: u32) -> Option<Value> {
    let value = cx.func.resolve(value);
    if value == given.0 || value.is_global() {
        return Some(if value == given.0 { given.1 } else { value });
    }
    let op = cx
        .func
        .def_op(value)
        .filter(|&op| depth > 0 && can_fold(cx, op) && cx.func[op].operands.len() <= 2)?;
    let data = cx.func[op].clone();
    let operands: Operands = data
        .operands
        .iter()
        .map(|&operand| value_with(cx, operand, given, depth - 1))
        .collect::<Option<_>>()?;
    evaluate(cx, data.kind, &operands, data.literals(), cx.func[value].ty, Flags::NONE)
}
