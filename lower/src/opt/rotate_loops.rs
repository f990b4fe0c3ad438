//! Moves a loop's test to its end, if the first iteration is sure to pass it.
//!
//! ```text
//! loop(%i = 0) { if %i >= 8 { exit }; A; continue %i + 1 }    =>    loop(%i = 0) { A; repeat_unless %i + 1 >= 8 }
//! ```
//!
//! A loop with no other control flow is then one block of SPIR-V. This is for size only, since drivers
//! count iterations most surely in the usual form. `dce` erases the old comparison.

use crate::sink::fold::{can_fold, evaluate};
use crate::support::loops::test_of;
use crate::{Changed, FuncContext};
use spirl_ir::{At, Decorations, Def, Effects, Flags, Op, OpData, OpKind, Operands, Type, Value};

pub fn rotate_loops(cx: &mut FuncContext) -> Changed {
    let loops: Vec<Op> = cx.func.constructs(|kind| kind == OpKind::Loop).map(|(op, _)| op).collect();
    loops.into_iter().fold(false, |changed, op| rotate(cx, op).is_some() | changed)
}

fn rotate(cx: &mut FuncContext, op: Op) -> Option<()> {
    let func = &*cx.func;
    let (body, continuing, (test, guard)) = (func.arm(op, 0), func.arm(op, 1), test_of(func, op)?);
    let compare = func[body].first().filter(|&first| func[first].next() == Some(test))?;
    let condition = func[compare].result().filter(|&it| func[test].chooser() == Some(it))?;
    let repeat = func[continuing].last().filter(|&last| func[last].kind == OpKind::Repeat)?;
    let is_fit = func
        .block_ops(body)
        .chain(func.block_ops(continuing))
        .all(|inner| inner == test || !func[inner].kind.is_structured())
        && cx.effects(compare) == Effects::PURE
        && can_fold(cx, compare)
        && !func[guard.jump].operands.contains(&condition)
        && func[body].params().iter().all(|&param| func[param].decorations == Decorations::NONE);
    is_fit.then_some(())?;

    let with_params = |user: Op, sender: Op| -> Operands {
        let sent = |value: Value| match func.get(value).map(|data| data.def()) {
            Some(Def::Param(block, index)) if block == body => func[sender].operands[index as usize],
            _ => value,
        };
        func[user].operands.iter().copied().map(sent).collect()
    };
    let (first, next, results) =
        (with_params(compare, op), with_params(compare, repeat), with_params(guard.jump, repeat));
    let (kind, literals, when) = (func[compare].kind, func[compare].literals(), guard.when);
    let passes = evaluate(cx, kind, &first, literals, Type::BOOL, Flags::NONE)?;
    (cx.cx.as_bool(passes)? != when).then_some(())?;

    let copy = cx.func.insert_copy(At::Before(repeat), compare);
    *cx.func.operands_mut(copy) = next;
    let values = cx.func[repeat].operands.iter().chain(&results).copied();
    let operands: Operands = cx.func[copy].result().into_iter().chain(values).collect();
    let kind = if when { OpKind::RepeatUnless } else { OpKind::RepeatIf };
    cx.func.overwrite(repeat, OpData::jump(kind, op, &operands));
    cx.func.erase(test);
    Some(())
}
