//! Unrolls a loop that can't be counted, in the hope that folding ends it.
//!
//! ```text
//! loop { A }    =>    loop (%n = 0) { if (%n >= N) { overrun; exit }; scope { A }; continue %n + 1 }
//! ```
//!
//! That loop can be counted. Its copies stand for the first one only if no way to the overrun is left.

use crate::support::Synth;
use spirl_ir::{At, Context, Function, Op, OpData, OpKind, Operands, Type, Value};

/// Gives a loop that form. The overrun is a store to `marker`.
pub(super) fn bound(func: &mut Function, cx: &mut Context, op: Op, trips: u32, marker: Value) -> Option<()> {
    let (body, continuing) = (func.arm(op, 0), func.arm(op, 1));
    let (first, last, repeat) = (func[body].first()?, func[body].last()?, func[continuing].last()?);
    let is_own = |it: Op| func[it].kind == OpKind::Continue && func.target(it) == Some(op);
    let continues: Vec<Op> = func.ops().filter(|&it| is_own(it)).collect();
    continues.first()?;

    // The body becomes a scope, which each `continue` leaves. What `continuing` did comes after that.
    let scope = func.insert(At::Before(first), OpData::new(OpKind::Scope, &[]));
    let inside = func.add_body(scope);
    func.move_ops(first, last, At::End(inside));
    continues.into_iter().for_each(|it| func.retarget(it, scope));
    func.take_params(continuing).into_iter().for_each(|sent| func.attach_result(scope, sent));
    func.move_block_ops(continuing, At::End(body));

    let (old, carried) = (func[repeat].clone(), func[body].params().len());
    let (next, results) = old.operands[usize::from(old.chooser().is_some())..].split_at(carried);
    let unknown: Operands = func[op].results().iter().map(|&it| cx.undef(func[it].ty)).collect();
    func.operands_mut(op).push(cx.u32(0));
    let counter = func.add_param(body, Type::U32);
    let s = Synth::before(func, cx, repeat);
    s.at(At::Before(scope), || {
        let is_over = s.compare_to(OpKind::UGreaterThanEqual, counter, trips.into());
        s.when(is_over, || s.effect(OpKind::Store, &[marker, counter], &[]));
        s.exit_if(is_over, op, &unknown);
    });
    if let Some(own) = old.chooser() {
        s.exit_if(
            if old.kind == OpKind::RepeatIf { s.same(OpKind::LogicalNot, &[own]) } else { own },
            op,
            results,
        );
    }
    let sent = [next, &[s.with_int(OpKind::IAdd, counter, 1)]].concat();
    func.erase(repeat);
    func.insert(At::End(body), OpData::jump(OpKind::Continue, op, &sent));
    let params: Operands = sent.iter().map(|&it| func.add_param(continuing, func.type_of(cx, it))).collect();
    func.insert(At::End(continuing), OpData::jump(OpKind::Repeat, op, &params));
    Some(())
}
