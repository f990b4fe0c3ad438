//! Takes the 64-bit countdown, by which front ends make sure that a loop ends, off a loop that ends by itself.
//!
//! ```text
//! loop(%left = (-1, -1), %i) { if all(%left == 0) { exit }; if %i >= %n { exit }; … }    =>    loop(%i) { if %i >= %n { exit }; … }
//! ```
//!
//! No device runs the 2^63 iterations after which the two would differ. Where a loop may not end, the
//! countdown is what tells a driver that it does, so there it stays.

use crate::cleanup::dce::dce;
use crate::support::loops::{counts_to_bound_at, guards_of};
use crate::{Changed, FuncContext};
use rustc_hash::{FxHashMap, FxHashSet};
use spirl_ir::{Function, Op, OpKind, Type, Value};

/// How many joins and steps a countdown is followed back through.
const MAX_SOURCES: usize = 200;

/// What is sent to each join that could be a countdown.
type Senders = FxHashMap<Value, Vec<Value>>;

pub fn countdowns(cx: &mut FuncContext) -> Changed {
    let (func, mut senders, mut needless) = (&*cx.func, None, Vec::new());
    let mut continues = FxHashMap::<Op, usize>::default();
    for (op, _) in func.terminators().filter(|(_, data)| data.kind == OpKind::Continue) {
        func.target(op).into_iter().for_each(|target| *continues.entry(target).or_default() += 1);
    }
    for (op, _) in func.constructs(|kind| kind == OpKind::Loop) {
        let Some((guard, left)) = guards_of(func, op)
            .find_map(|(test, it)| Some((test, tested_pair(cx, test).filter(|_| it.when)?)))
        else {
            continue;
        };
        let count = continues.get(&op).copied().unwrap_or(0);
        let ends = guards_of(func, op).take(4).any(|test| counts_to_bound_at(cx, op, test, count).is_some());
        if ends && is_countdown(cx, senders.get_or_insert_with(|| find_senders(cx)), left) {
            needless.push(guard);
        }
    }
    needless.iter().for_each(|&guard| cx.func.erase(guard));
    !needless.is_empty() && (dce(cx) | true)
}

fn operands_of<const N: usize>(func: &Function, value: Value, kind: OpKind) -> Option<[Value; N]> {
    let data = Some(&func[func.def_op(value)?]).filter(|data| data.kind == kind)?;
    data.operands[..].try_into().ok()
}

/// The operand of a comparison with zero.
fn compared(cx: &FuncContext, condition: Value) -> Option<Value> {
    let [a, b] = operands_of(cx.func, condition, OpKind::IEqual)?;
    let is_zero = |value| {
        cx.cx.as_bits(value) == Some(0) || [0, 1].iter().all(|&lane| lane_of(cx, value, lane) == Some(0))
    };
    [(a, b), (b, a)].into_iter().find_map(|(zero, other)| is_zero(zero).then_some(other))
}

fn lane_of(cx: &FuncContext, constant: Value, lane: usize) -> Option<u64> {
    match cx.cx.global_kind(constant).filter(|_| cx.cx.is_constant(constant))? {
        spirl_ir::GlobalKind::Null => Some(0),
        kind => cx.cx.as_bits(*kind.operands().get(lane)?),
    }
}

fn is_pair(cx: &FuncContext, value: Value) -> bool {
    cx.cx.lanes(cx.type_of(value)) == (Type::U32, 2)
}

/// The pair of words that a guard holds against zero.
fn tested_pair(cx: &FuncContext, test: Op) -> Option<Value> {
    let [lanes] = operands_of(cx.func, cx.func[test].chooser()?, OpKind::All)?;
    compared(cx, lanes).filter(|&pair| is_pair(cx, pair))
}

/// The pair that `value` is one less than, as a number whose low word is the second.
fn stepped_pair(cx: &FuncContext, value: Value) -> Option<Value> {
    let [pair, step] = operands_of(cx.func, value, OpKind::ISub)?;
    let [borrow, one] = operands_of(cx.func, step, OpKind::CompositeConstruct)?;
    let [wraps, if_so, if_not] = operands_of(cx.func, borrow, OpKind::Select)?;
    let low = compared(cx, wraps)?;
    let is_low = operands_of(cx.func, low, OpKind::CompositeExtract) == Some([pair])
        && cx.cx.literals(cx.func[cx.func.def_op(low)?].literals()) == [1];
    (is_low && [one, if_so, if_not].map(|it| cx.cx.as_bits(it)) == [Some(1), Some(1), Some(0)])
        .then_some(pair)
}

fn find_senders(cx: &FuncContext) -> Senders {
    let (func, mut senders) = (&*cx.func, Senders::default());
    for (op, data) in func.ops_of(OpKind::is_control) {
        for (port, sent) in func.sends(op) {
            let pairs = func
                .port_values(port)
                .iter()
                .zip(&data.operands[sent])
                .filter(|(join, _)| is_pair(cx, **join));
            pairs.for_each(|(&join, &value)| senders.entry(join).or_default().push(value));
        }
    }
    senders
}

/// Whether a pair only ever starts at 2^63 or more, and steps down by one.
fn is_countdown(cx: &FuncContext, senders: &Senders, pair: Value) -> bool {
    let (mut pending, mut seen) = (vec![pair], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if !seen.insert(value) || lane_of(cx, value, 0).is_some_and(|high| high >> 31 == 1) {
            continue;
        }
        match (senders.get(&value), stepped_pair(cx, value)) {
            _ if seen.len() > MAX_SOURCES => return false,
            (Some(sent), _) => pending.extend(sent),
            (_, Some(before)) => pending.push(before),
            _ => return false,
        }
    }
    true
}
