//! Divides by a multiplication, where a loop does not change the divisor.
//!
//! ```text
//! loop { udiv %x, %d }    =>    %m = udiv 0xffffffff, %d; loop { the high word of %x * %m, or one more }
//! ```
//!
//! No GPU divides integers. A driver spends some twenty instructions on it, half of them on the divisor alone, and
//! may leave those in the loop. The high word is at most one too small, which the remainder shows.
//!
//! The loop may never divide, so the one division before it is by at least one. Dividing by zero is undefined, and
//! gives all ones here, as Direct3D demands and so as shaders that do it expect.
//! naga does not read the wide multiplication, so a module that may be meant for it stays as it is.

use crate::support::is_beyond_webgpu;
use crate::support::loops::hints_of;
use crate::{Changed, FuncContext};
use rustc_hash::FxHashMap;
use spirl_builder::rewrite::Cursor;
use spirl_ir::spv::LoopControl;
use spirl_ir::{Decorations, Flags, Op, OpKind, Type, Value, ops};

/// How many blocks around a division are searched for its loop.
const MAX_DEPTH: usize = 16;

/// What is worked out of a divisor before a loop.
#[derive(Clone, Copy)]
struct Reciprocal {
    multiplier: Value,
    /// All ones if the divisor is zero, and else none.
    mask: Value,
}

/// A quotient that may be one too small, with its remainder.
#[derive(Clone, Copy)]
struct Estimate {
    quotient: Value,
    remainder: Value,
}

pub fn reciprocals(cx: &mut FuncContext) -> Changed {
    if !cx.func.may_have(OpKind::Loop) || cx.facts.is_kernel {
        return false;
    }
    let divisions = cx.func.ops_of(|kind| matches!(kind, OpKind::UDiv | OpKind::UMod));
    let found: Vec<(Op, Op)> = divisions.filter_map(|(op, _)| Some((op, loop_to_leave(cx, op)?))).collect();
    if found.is_empty() || !is_beyond_webgpu(cx.cx) {
        return false;
    }
    let (mut known, mut estimates) = (FxHashMap::default(), FxHashMap::default());
    for &(op, around) in &found {
        let [dividend, divisor] = cx.func[op].unpack();
        let reciprocal =
            *known.entry((around, divisor)).or_insert_with(|| reciprocal(cx.before(around), divisor));
        // A quotient and a remainder mostly stand together.
        let key = (cx.func[op].block(), dividend, divisor);
        let estimate = match estimates.get(&key).filter(|&&(first, _)| comes_soon_after(cx, op, first)) {
            Some(&(_, estimate)) => estimate,
            None => estimate(cx.before(op), dividend, divisor, reciprocal.multiplier),
        };
        estimates.insert(key, (op, estimate));
        let kind = cx.func[op].kind;
        let exact = correct(cx.before(op), kind, estimate, divisor);
        cx.func.rewrite(op, OpKind::BitwiseOr, [exact, reciprocal.mask][..].into(), Default::default());
    }
    true
}

/// The outermost loop around a division that does not change its divisor, unless the driver is to unroll it.
fn loop_to_leave(cx: &FuncContext, op: Op) -> Option<Op> {
    let (func, [_, divisor]) = (&*cx.func, cx.func[op].unpack());
    let result = &func[func[op].result()?];
    let is_plain =
        result.ty == Type::U32 && result.decorations == Decorations::NONE && func[op].flags() == Flags::NONE;
    let home = func.def_block(Some(divisor).filter(|it| is_plain && !it.is_global())?)?;
    let blocks =
        std::iter::successors(Some(func[op].block()), |&block| Some(func[func.holder(block)?].block()));
    let around =
        blocks.take(MAX_DEPTH).take_while(|&block| block != home).filter_map(|block| func.holder(block));
    let loops = around.filter(|&it| func[it].kind == OpKind::Loop).take_while(|&it| func.arm(it, 0) != home);
    loops.filter(|&it| !hints_of(cx.cx, &func[it]).contains(LoopControl::Unroll)).last()
}

fn comes_soon_after(cx: &FuncContext, op: Op, first: Op) -> bool {
    std::iter::successors(Some(op), |&it| cx.func[it].prev()).take(64).any(|it| it == first)
}

fn reciprocal(mut cursor: Cursor, divisor: Value) -> Reciprocal {
    let [zero, one, all] = [0, 1, u32::MAX].map(|bits| cursor.cx.u32(bits));
    let is_zero = cursor.op(OpKind::IEqual, Type::BOOL, &[divisor, zero], &[]);
    let safe = cursor.op(OpKind::Select, Type::U32, &[is_zero, one, divisor], &[]);
    Reciprocal {
        multiplier: cursor.op(OpKind::UDiv, Type::U32, &[all, safe], &[]),
        mask: cursor.op(OpKind::Select, Type::U32, &[is_zero, all, zero], &[]),
    }
}

fn estimate(mut cursor: Cursor, dividend: Value, divisor: Value, multiplier: Value) -> Estimate {
    let factors = [dividend, multiplier];
    let pair = ops::infer(cursor.cx, cursor.func, OpKind::UMulExtended, &factors, &[]);
    let product =
        cursor.op(OpKind::UMulExtended, pair.ok().flatten().expect("both are `u32`"), &factors, &[]);
    let quotient = cursor.op(OpKind::CompositeExtract, Type::U32, &[product], &[1]);
    let multiple = cursor.op(OpKind::IMul, Type::U32, &[quotient, divisor], &[]);
    Estimate { quotient, remainder: cursor.op(OpKind::ISub, Type::U32, &[dividend, multiple], &[]) }
}

fn correct(
    mut cursor: Cursor,
    kind: OpKind,
    Estimate { quotient, remainder }: Estimate,
    divisor: Value,
) -> Value {
    if kind == OpKind::UMod {
        // Where the remainder is right already, the difference wraps to a larger number.
        let less = cursor.op(OpKind::ISub, Type::U32, &[remainder, divisor], &[]);
        return cursor.op(OpKind::UMin, Type::U32, &[remainder, less], &[]);
    }
    let (is_short, one) =
        (cursor.op(OpKind::UGreaterThanEqual, Type::BOOL, &[remainder, divisor], &[]), cursor.cx.u32(1));
    let more = cursor.op(OpKind::IAdd, Type::U32, &[quotient, one], &[]);
    cursor.op(OpKind::Select, Type::U32, &[is_short, more, quotient], &[])
}
