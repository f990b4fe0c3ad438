//! What passes ask about loops: how one goes on, and whether it ends.
//!
//! Only the shapes that `simplify-control` leaves are understood: the body ends with the one `continue`
//! and `continuing` computes nothing, or there are several and `continuing` steps the counter.

use crate::FuncContext;
use spirl_ir::spv::LoopControl;
use spirl_ir::{Context, Def, Function, Guard, Op, OpData, OpKind, Operands, Value};
use std::cmp::Ordering;

/// What the front end asks of a loop.
pub fn hints_of(cx: &Context, data: &OpData) -> LoopControl {
    LoopControl(cx.literals(data.literals()).first().copied().unwrap_or(0))
}

/// The values that the end of a loop's body gives its parameters for the next iteration.
pub fn next_values(func: &Function, op: Op) -> Option<Operands> {
    let (last, continuing) = (func[func.arm(op, 0)].last()?, func.arm(op, 1));
    let repeat = func.lone_op(continuing).filter(|&repeat| func[repeat].kind == OpKind::Repeat)?;
    let sent = |&value: &Value| match func.get(value).map(|data| data.def()) {
        Some(Def::Param(block, position)) if block == continuing => func[last].operands[position as usize],
        _ => value,
    };
    (func[last].kind == OpKind::Continue && func.target(last) == Some(op))
        .then(|| func[repeat].operands.iter().map(sent).collect())
}

/// The first guard of a loop's body that leaves the loop. It runs in every iteration that continues,
/// provided that the body's last op is the only `continue`.
pub fn test_of(func: &Function, op: Op) -> Option<(Op, Guard)> {
    guards_of(func, op).next()
}

/// All guards of a loop's body that leave the loop.
pub fn guards_of(func: &Function, op: Op) -> impl Iterator<Item = (Op, Guard)> {
    let guards = func.block_ops(func.arm(op, 0)).filter_map(|test| Some((test, func.as_guard(test)?)));
    guards.filter(move |(_, guard)| func.exits(guard.jump, op))
}

/// The values that `continuing` gives a loop's parameters, if no `continue` can come before the test.
fn repeated_values(func: &Function, op: Op, test: Op) -> Option<Operands> {
    let repeat = func[func.arm(op, 1)].last().filter(|&repeat| func[repeat].kind == OpKind::Repeat)?;
    let leaves = |inner: Op| func.as_guard(inner).is_some_and(|guard| func.exits(guard.jump, op));
    let first = func
        .block_ops(func.arm(op, 0))
        .find(|&inner| inner == test || func[inner].kind.is_structured() && !leaves(inner));
    (first == Some(test)).then(|| func[repeat].operands.clone())
}

/// Whether a loop steps a counter towards a bound that it can't miss, and so must end.
pub fn counts_to_bound(cx: &FuncContext, op: Op, continues: usize) -> Option<()> {
    counts_to_bound_at(cx, op, test_of(cx.func, op)?, continues)
}

/// As [`counts_to_bound`], by any one of the loop's guards.
pub fn counts_to_bound_at(
    cx: &FuncContext,
    op: Op,
    (test, guard): (Op, Guard),
    continues: usize,
) -> Option<()> {
    let (func, body) = (&*cx.func, cx.func.arm(op, 0));
    let params = func[body].params();
    let next = if continues > 1 { repeated_values(func, op, test) } else { next_values(func, op) }?;
    let compare = &func[func.def_op(func[test].chooser()?)?];
    // A test after the step sees the same numbers from another start, and the start does not matter.
    let (side, index) = [params, &next].into_iter().find_map(|values| {
        let mut operands = compare.operands.iter().enumerate();
        operands.find_map(|(side, operand)| Some((side, values.iter().position(|value| value == operand)?)))
    })?;
    let (order, holds_if_equal, is_signed) = meaning(compare.kind)?;
    let (counter, bound) = (params[index], compare.operands[1 - side]);
    // The test is directly in the body, so what it sees is defined either there or outside the loop.
    (bound.is_global() && !cx.cx.is_undef(bound)
        || !bound.is_global() && func.def_block(bound) != Some(body))
    .then_some(())?;

    let width = cx.cx.width(cx.type_of(counter))?;
    let signed = |bits: u64| i128::from((bits << (64 - width)) as i64 >> (64 - width));
    let update = &func[func.def_op(next[index])?];
    let step = match (update.kind, &update.operands[..]) {
        (OpKind::IAdd, &[a, b]) if a == counter || b == counter => {
            signed(cx.cx.as_bits(if a == counter { b } else { a })?)
        }
        (OpKind::ISub, &[a, b]) if a == counter => -signed(cx.cx.as_bits(b)?),
        _ => return None,
    };
    // How the counter stands to the bound for as long as the loop goes on.
    let order = if (side == 1) != guard.when { order.reverse() } else { order };
    let goes_on_if_equal = holds_if_equal != guard.when;
    if order == Ordering::Equal {
        // An odd step meets every number.
        return (!goes_on_if_equal && step % 2 != 0).then_some(());
    }
    let is_towards = step != 0 && (step > 0) == (order == Ordering::Less);
    let overshoot = if goes_on_if_equal { step } else { step - step.signum() };
    let range = if is_signed { -(1 << (width - 1))..1 << (width - 1) } else { 0..1i128 << width };
    let stays_in_range =
        |bits: u64| range.contains(&(overshoot + if is_signed { signed(bits) } else { bits.into() }));
    (is_towards && (overshoot == 0 || cx.cx.as_bits(bound).is_some_and(stays_in_range))).then_some(())
}

/// The order in which an integer comparison holds, whether it does for equal numbers, and whether it is signed.
fn meaning(kind: OpKind) -> Option<(Ordering, bool, bool)> {
    let order = match kind {
        OpKind::IEqual | OpKind::INotEqual => Ordering::Equal,
        OpKind::ULessThan | OpKind::ULessThanEqual | OpKind::SLessThan | OpKind::SLessThanEqual => {
            Ordering::Less
        }
        OpKind::UGreaterThan
        | OpKind::UGreaterThanEqual
        | OpKind::SGreaterThan
        | OpKind::SGreaterThanEqual => Ordering::Greater,
        _ => return None,
    };
    let holds_if_equal = matches!(
        kind,
        OpKind::IEqual
            | OpKind::ULessThanEqual
            | OpKind::SLessThanEqual
            | OpKind::UGreaterThanEqual
            | OpKind::SGreaterThanEqual
    );
    Some((
        order,
        holds_if_equal,
        matches!(
            kind,
            OpKind::SLessThan | OpKind::SLessThanEqual | OpKind::SGreaterThan | OpKind::SGreaterThanEqual
        ),
    ))
}

#[cfg(test)]
mod tests {
    use crate::Pipeline;
    use spirl_ir::OpKind;
    use spirl_text as text;

    #[test]
    fn a_loop_goes_only_if_it_ends_from_every_start() {
        let signed = |number: u8| number as i8;
        type Holds<'a> = &'a dyn Fn(u8, u8) -> bool;
        let comparisons: [(&str, Holds); 10] = [
            ("ieq", &|a, b| a == b),
            ("ine", &|a, b| a != b),
            ("ult", &|a, b| a < b),
            ("ule", &|a, b| a <= b),
            ("ugt", &|a, b| a > b),
            ("uge", &|a, b| a >= b),
            ("slt", &|a, b| signed(a) < signed(b)),
            ("sle", &|a, b| signed(a) <= signed(b)),
            ("sgt", &|a, b| signed(a) > signed(b)),
            ("sge", &|a, b| signed(a) >= signed(b)),
        ];
        let (dce, mut gone) = (Pipeline::parse("dce").unwrap(), 0);
        for ((name, holds), shape) in comparisons.iter().flat_map(|it| (0..32).map(move |shape| (it, shape)))
        {
            let (is_first, leaves_when) = (shape & 1 == 0, shape & 2 == 0);
            for (step, bound) in [0u8, 1, 4, 252, 255]
                .into_iter()
                .flat_map(|step| [0, 2, 126, 128, 253, 255].map(|bound| (step, bound)))
            {
                let limit = if shape & 4 == 0 { format!("{bound}u8") } else { "%bound".into() };
                let tested = if shape & 16 == 0 { "%i" } else { "%next" };
                let operands =
                    if is_first { format!("{tested}, {limit}") } else { format!("{limit}, {tested}") };
                let update = if shape & 8 == 0 {
                    format!("iadd %i, {step}u8")
                } else {
                    format!("isub %i, {}u8", step.wrapping_neg())
                };
                let arms = if leaves_when { "{ exit ^l }" } else { "{ exit } else { exit ^l }" };
                let source = format!(
                    "spirl 1\nfunc @f(%start: u8, %bound: u8) {{ loop ^l (%i = %start) {{\n%next = {update}\n\
                     %c = {name} {operands}\nif %c {arms}\ncontinue %next }} }}"
                );
                let mut module = text::parse(&source).unwrap();
                dce.run(&mut module).unwrap();
                let func = &module[module.funcs()[0]];
                if func.ops().all(|op| func[op].kind != OpKind::Loop) {
                    let leaves =
                        |i: u8| leaves_when == if is_first { holds(i, bound) } else { holds(bound, i) };
                    let ends = |start: u8| {
                        (0..=255u8).any(|trip| leaves(start.wrapping_add(step.wrapping_mul(trip))))
                    };
                    assert!((0..=255).all(ends), "{source}");
                    gone += 1;
                }
            }
        }
        assert!(gone > 1600, "only {gone} loops went");
    }
}
