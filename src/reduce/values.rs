//! Edits that do away with a value, and put another in its place.

use super::control::with_edges;
use spirl_ir::analysis::{Senders, Uses};
use spirl_ir::ops::Answer;
use spirl_ir::{Contents, Context, Def, Flags, Function, Literals, Op, OpData, Port, Type, TypeKind, Value};

/// What takes the place of a result.
#[derive(Clone, Copy)]
pub enum StandIn {
    Zero,
    One,
    /// The op's own operand, counted among those of the same type.
    Operand(usize),
    /// A value of the same type that is defined before the op, counted from the nearest.
    Earlier(usize),
}

/// All but zero, in the reverse of the order in which they are tried.
pub const STAND_INS: &[StandIn] = &[
    StandIn::Earlier(3),
    StandIn::Earlier(2),
    StandIn::Earlier(1),
    StandIn::Earlier(0),
    StandIn::Operand(2),
    StandIn::Operand(1),
    StandIn::Operand(0),
    StandIn::One,
];

/// The zero of a type that may have constants anywhere.
pub fn zero(cx: &mut Context, ty: Type) -> Option<Value> {
    let special =
        Contents::HANDLE | Contents::POINTER | Contents::ADDRESS | Contents::GENERIC | Contents::OPEN_LENGTH;
    (!cx.holds(ty, special)).then(|| cx.null(ty))
}

fn one(cx: &mut Context, ty: Type) -> Option<Value> {
    let (element, count) = cx.lanes(ty);
    let lane = match *cx.type_kind(element) {
        TypeKind::Bool | TypeKind::Int { .. } => cx.scalar(element, 1),
        TypeKind::Float { width } => cx.scalar(element, 1f64.encode(width).0),
        _ => return None,
    };
    Some(if count == 1 { lane } else { cx.composite(ty, &vec![lane; count as usize]) })
}

pub fn erase(func: &mut Function, cx: &mut Context, uses: &Uses, op: Op, stand_in: StandIn) -> Option<()> {
    let is_used = |&result: &Value| uses.of(result).iter().any(|it| func.has_op(it.op));
    let used: Vec<_> = func[op].results().iter().copied().filter(is_used).collect();
    // Without a use, all stand-ins come to the same.
    (!used.is_empty() || matches!(stand_in, StandIn::Zero)).then_some(())?;
    let mut find = |result: &Value| {
        let ty = func[*result].ty;
        let fits = |&other: &Value| func.type_of(cx, other) == ty;
        match stand_in {
            StandIn::Zero => zero(cx, ty),
            StandIn::One => one(cx, ty),
            StandIn::Operand(number) => func[op].operands.iter().copied().filter(fits).nth(number),
            StandIn::Earlier(number) => earlier(func, op).filter(fits).nth(number),
        }
    };
    let others: Vec<_> = used.iter().map(&mut find).collect::<Option<_>>()?;
    used.into_iter().zip(others).for_each(|(result, other)| func.replace(result, other));
    func.erase(op);
    Some(())
}

/// The values that are defined before `op` in its block and in those around it, the nearest first.
fn earlier(func: &Function, op: Op) -> impl Iterator<Item = Value> {
    std::iter::successors(Some(op), |&op| func.parent(op)).flat_map(move |op| {
        let before = std::iter::successors(func[op].prev(), |&op| func[op].prev());
        before.flat_map(|op| func[op].results()).chain(func[func[op].block()].params()).copied()
    })
}

/// Drops a parameter or a structured op's result, with what is sent to it.
pub fn drop_port_value(func: &mut Function, cx: &mut Context, value: Value) -> Option<()> {
    let (port, position) = match func[value].def() {
        Def::Result(op, position) if func.has_op(op) => (Port::Results(op), position as usize),
        Def::Param(block, position) if func.has_block(block) => (Port::Params(block), position as usize),
        _ => return None,
    };
    let zero = zero(cx, func[value].ty)?;
    let mut senders: Vec<_> =
        Senders::new(func).of(port).iter().map(|sender| (sender.op, sender.index)).collect();
    senders.dedup_by_key(|&mut (op, _)| op);
    for (op, start) in senders {
        if func[op].edges().is_empty() {
            func[op].operands.remove(start as usize + position);
        } else {
            with_edges(func, op, |edges| {
                let ours = edges.iter_mut().filter(|edge| Port::Params(edge.0) == port);
                ours.for_each(|edge| _ = edge.1.remove(position));
            });
        }
    }
    for other in func.take_port_values(port).into_iter().filter(|&other| other != value) {
        func.attach_to_port(port, other);
    }
    func.replace(value, zero);
    Some(())
}

pub fn drop_flags_and_hints(data: &mut OpData) -> Option<()> {
    let before = (data.flags(), data.literals());
    data.set_flags(Flags::NONE);
    if data.kind.is_control() {
        data.set_literals(Literals::NONE);
    }
    (before != (data.flags(), data.literals())).then_some(())
}
