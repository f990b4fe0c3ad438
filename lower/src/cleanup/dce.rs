//! Erases code that has no effect: unused ops, results and parameters, and structured ops around nothing.
//!
//! Everything is dead until shown [live](super::liveness), so values that only feed each other round a loop go too, as do
//! stores to a local that is never read. A loop with no effect goes only if it is sure to end.

use super::liveness::{Live, own_operand_count};
use crate::{Changed, FuncContext};
use spirl_ir::{Function, Op, Operands, Port, Spare};

pub fn dce(cx: &mut FuncContext) -> Changed {
    let live = Live::of(cx);
    let mut changed = erase_dead(cx.func, &live);
    for &op in live.doubtful_constructs() {
        changed |= cx.func.has_op(op) && drop_dead_joins(cx.func, &live, op);
    }
    cx.func.set_kinds(live.kinds);
    changed
}

fn erase_dead(func: &mut Function, live: &Live) -> Changed {
    let is_dead = |&op: &Op| !live.has_op(op) && !func[op].kind.is_terminator();
    // Records pile up on the next op, which only in the order of the code moves each once or so.
    let dead: Spare<Op> = match func.has_records() {
        true => func.ops().filter(is_dead).collect(),
        false => live.doubtful_ops().filter(is_dead).collect(),
    };
    dead.iter().for_each(|&op| func.erase(op));
    !dead.is_empty()
}

fn drop_dead_joins(func: &mut Function, live: &Live, construct: Op) -> Changed {
    if func.joins(construct).all(|value| live.has_value(value)) {
        return false;
    }
    for sender in live.jumps_to(construct).chain([construct]) {
        if func.has_op(sender) {
            let data = &func[sender];
            let mut kept = Operands::from_slice(&data.operands[..own_operand_count(data)]);
            for (port, sent) in func.sends(sender) {
                let pairs = data.operands[sent].iter().zip(func.port_values(port));
                kept.extend(pairs.filter(|&(_, &join)| live.has_value(join)).map(|(&operand, _)| operand));
            }
            *func.operands_mut(sender) = kept;
        }
    }
    // Ports shrink last, since their sizes say which operands go where.
    for index in 0..=func[construct].bodies().len() {
        let body = func[construct].bodies().get(index);
        let port = body.map_or(Port::Results(construct), |&body| Port::Params(func[body].entry()));
        let values = func.take_port_values(port).into_iter();
        values.filter(|&value| live.has_value(value)).for_each(|value| func.attach_to_port(port, value));
    }
    true
}
