//! Moves work up: out of a loop that does not change it, and out of an `if` whose arms both do it.
//!
//! ```text
//! loop { %k = imul %a, %b; … }                       =>    %k = imul %a, %b; loop { … }
//! if %c { %x = load %p; … } else { %y = load %p; … }  =>    %x = load %p; if %c { … } else { … }
//! ```
//!
//! What leaves a loop might not have run, so it must be harmless. What leaves an `if` runs either way,
//! so it may be a load or a division, as long as nothing before it in its arm writes or branches.

use crate::sink::are_twins;
use crate::support::loops::hints_of;
use crate::{Changed, FuncContext};
use smallvec::SmallVec;
use spirl_ir::marks::{self, Marks};
use spirl_ir::spv::LoopControl;
use spirl_ir::{At, Block, Effects, Op, OpKind, Spare};

/// How many ops at the start of each arm are compared.
const WINDOW: usize = 24;

pub fn hoist(cx: &mut FuncContext) -> Changed {
    let func = &*cx.func;
    let constructs: Spare<Op> =
        func.constructs(|kind| matches!(kind, OpKind::If | OpKind::Loop)).map(|(op, _)| op).collect();
    let mut changed = false;
    // Inner ops are made later and go first, so that work moves up as far as it can.
    for &op in constructs.iter().rev() {
        changed |= if cx.func[op].kind == OpKind::If { out_of_arms(cx, op) } else { out_of_loop(cx, op) };
    }
    changed
}

/// Whether an op that is directly in `block` uses nothing defined there.
fn uses_nothing_of(cx: &FuncContext, op: Op, block: Block) -> bool {
    let mut operands = cx.func[op].operands.iter().map(|&operand| cx.func.resolve(operand));
    operands.all(|operand| operand.is_global() || cx.func.def_block(operand) != Some(block))
}

fn out_of_loop(cx: &mut FuncContext, op: Op) -> Changed {
    let (body, mut changed) = (cx.func.arm(op, 0), false);
    let is_to_unroll = hints_of(cx.cx, &cx.func[op]).contains(LoopControl::Unroll);
    let mut next = cx.func[body].first();
    while let Some(inner) = next {
        next = cx.func[inner].next();
        // A driver that unrolls the loop shares the work by itself, and only among those that get this far.
        if is_to_unroll && leaves_function(cx, inner) {
            break;
        }
        let stays_the_same = || cx.func[inner].pointer().is_none_or(|pointer| cx.is_read_only(pointer));
        if uses_nothing_of(cx, inner, body) && cx.is_harmless(inner) && stays_the_same() {
            marks::leave_guard(cx.func, cx.cx, inner);
            cx.func.hand_over_records(inner, next);
            cx.func.move_ops(inner, inner, At::Before(op));
            changed = true;
        }
    }
    changed
}

/// Whether an op is an `if` that does nothing but return on one side.
fn leaves_function(cx: &FuncContext, op: Op) -> bool {
    let returns =
        |arm| cx.func.lone_op(cx.func.arm(op, arm)).is_some_and(|it| cx.func[it].kind == OpKind::Return);
    cx.func[op].kind == OpKind::If && (returns(0) || returns(1))
}

fn out_of_arms(cx: &mut FuncContext, op: Op) -> Changed {
    let arms = [cx.func.arm(op, 0), cx.func.arm(op, 1)];
    if arms.iter().any(|&arm| cx.func.lone_op(arm).is_some()) {
        return false;
    }
    let [firsts, mut seconds] = arms.map(|arm| {
        let is_movable = |&op: &Op| {
            let is_atomic = cx.func[op].kind != OpKind::Load && cx.effects(op).intersects(Effects::READS);
            !cx.func[op].kind.is_control()
                && !is_atomic
                && !cx.effects(op).intersects(Effects::WRITES | Effects::CONVERGENT | Effects::UNIQUE)
        };
        cx.func.block_ops(arm).take(WINDOW).take_while(is_movable).collect::<SmallVec<[Op; WINDOW]>>()
    });
    let mut changed = false;
    for first in firsts {
        cx.func.resolve_operands(first);
        let Some(result) = cx.func[first].result().filter(|_| uses_nothing_of(cx, first, arms[0])) else {
            continue;
        };
        let kind = cx.func[first].kind;
        let twin = seconds.iter().position(|&second| {
            cx.func[second].kind == kind && {
                cx.func.resolve_operands(second);
                are_twins(cx.func, cx.cx, first, second)
            }
        });
        if let Some(twin) = twin.filter(|_| kind != OpKind::SampledImage && !cx.needs_uniform_index(first)) {
            // What holds among the invocations of each arm need not hold among all.
            marks::merge(cx.func, cx.cx, first, Marks::of_op(cx.func, seconds[twin]));
            marks::leave_guard(cx.func, cx.cx, first);
            cx.func.hand_over_records(first, cx.func[first].next());
            cx.func.move_ops(first, first, At::Before(op));
            cx.func.replace_op(seconds.remove(twin), result);
            changed = true;
        }
    }
    changed
}
