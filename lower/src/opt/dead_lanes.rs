//! Stops computing the lanes of a vector that nothing reads.
//!
//! ```text
//! %v = insert %expensive, %w, 3; extract (fadd %v, %u), 0    =>    extract (fadd %w, %u), 0
//! ```
//!
//! One walk backwards finds the lanes that each value must have. An insert into another lane is
//! skipped, and a source of none is made zero or left out. `fold` and `dce` erase what that leaves.

use crate::{Changed, FuncContext};
use spirl_ir::marks::Marks;
use spirl_ir::{Contents, Op, OpKind, Role, Spare, TypeKind, Value};

/// A set of lanes.
type Lanes = u32;

pub fn dead_lanes(cx: &mut FuncContext) -> Changed {
    let (mut needed, mut changed) = (Spare::<Lanes>::filled(0, cx.func.value_count() + 1), false);
    let ops: Spare<Op> = cx.func.ops().collect();
    for &op in ops.iter().rev() {
        let data = &cx.func[op];
        let is_understood = data.kind.is(Role::REARRANGE) | is_by_lane(data.kind);
        let result = data.result().filter(|&result| is_understood & lane_count(cx, result).is_some());
        if result.is_none() && data.kind != OpKind::CompositeExtract {
            data.operands.iter().for_each(|&operand| needed[cx.func.place_of(operand)] = Lanes::MAX);
            continue;
        }
        // A promise, such as that no lane wraps, is about all lanes, and other operands might break it.
        let result = result.filter(|&result| !Marks::of(cx.func, cx.cx, result).has_promise(cx.cx));
        let wanted = result.map(|result| needed[result.index()]);
        if let Some(wanted @ 1..) = wanted.filter(|_| data.kind.is(Role::REARRANGE)) {
            changed |= drop_sources(cx, op, wanted);
        }
        let data = &cx.func[op];
        for (index, &operand) in data.operands.iter().enumerate().filter(|(_, operand)| !operand.is_global())
        {
            let reads_lanes = (wanted.is_some() || data.kind == OpKind::CompositeExtract)
                && lane_count(cx, operand).is_some();
            needed[operand.index()] |=
                if reads_lanes { lanes_read(cx, op, index, wanted) } else { Lanes::MAX };
        }
    }
    changed
}

/// Whether each lane of the result needs only that lane of the operands, whatever the others are.
#[inline]
fn is_by_lane(kind: OpKind) -> bool {
    matches!(
        kind,
        OpKind::FAdd
            | OpKind::FSub
            | OpKind::FMul
            | OpKind::FNegate
            | OpKind::VectorTimesScalar
            | OpKind::CopyObject
    ) || matches!(
        kind,
        OpKind::IAdd
            | OpKind::ISub
            | OpKind::IMul
            | OpKind::BitwiseAnd
            | OpKind::BitwiseOr
            | OpKind::BitwiseXor
    )
}

fn lane_count(cx: &FuncContext, value: Value) -> Option<u32> {
    match *cx.cx.type_kind(cx.type_of(value)) {
        TypeKind::Vector { count: count @ ..=16, .. } => Some(count),
        _ => None,
    }
}

/// The lanes of an operand that an op reads. `wanted` is the lanes of its result, if that is a vector.
fn lanes_read(cx: &FuncContext, op: Op, index: usize, wanted: Option<Lanes>) -> Lanes {
    let (data, literals) = (&cx.func[op], cx.cx.literals(cx.func[op].literals()));
    let count = |value: Value| cx.cx.lanes(cx.type_of(value)).1;
    let own = |lanes: Lanes| lanes & !(Lanes::MAX << count(data.operands[index]));
    match (data.kind, wanted) {
        (OpKind::CompositeExtract, None) => 1 << literals[0],
        (OpKind::CompositeInsert, Some(wanted)) if index == 1 => wanted & !(1 << literals[0]),
        (OpKind::CompositeInsert, Some(wanted)) => wanted & 1 << literals[0],
        (OpKind::CompositeConstruct, Some(wanted)) => {
            own(wanted >> data.operands[..index].iter().map(|&part| count(part)).sum::<u32>())
        }
        (OpKind::VectorShuffle, Some(wanted)) => {
            let first = data.operands[..index].iter().map(|&source| count(source)).sum();
            let sources = literals.iter().zip(0..).filter(|&(_, lane)| wanted >> lane & 1 == 1);
            own(sources
                .filter_map(|(source, _)| 1u32.checked_shl(source.checked_sub(first)?))
                .fold(0, |all, lane| all | lane))
        }
        (_, wanted) => wanted.unwrap_or(Lanes::MAX),
    }
}

fn drop_sources(cx: &mut FuncContext, op: Op, wanted: Lanes) -> Changed {
    let operands = cx.func[op].operands.clone();
    let is_understood = |&operand: &Value| {
        lane_count(cx, operand).is_some() || cx.cx.part_count(cx.type_of(operand)).is_none()
    };
    if !operands.iter().all(is_understood)
        || operands.iter().any(|&operand| cx.cx.holds(cx.type_of(operand), Contents::GENERIC))
    {
        return false;
    }
    let mut changed = false;
    for (index, &operand) in operands.iter().enumerate() {
        if operand.is_global() || lanes_read(cx, op, index, Some(wanted)) != 0 {
            continue;
        }
        changed = true;
        if (cx.func[op].kind, index) == (OpKind::CompositeInsert, 0) {
            cx.func.rewrite(op, OpKind::CopyObject, operands[1..].into(), Default::default());
            break;
        }
        cx.func.operands_mut(op)[index] = cx.cx.null(cx.type_of(operand));
    }
    changed
}
